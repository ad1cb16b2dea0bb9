"""Every stream of this release, in the order of pushing: the cited before the citing."""

from decapod_git.subsystems.audit.stream import AUDIT
from decapod_git.subsystems.evidence.stream import EVIDENCE
from decapod_git.subsystems.federation.stream import FEDERATION
from decapod_git.subsystems.health.stream import HEALTH
from decapod_git.subsystems.internalize.stream import INTERNALIZE
from decapod_git.subsystems.interview.stream import INTERVIEW
from decapod_git.subsystems.proof.stream import PROOFS
from decapod_git.subsystems.reflex.stream import REFLEX
from decapod_git.subsystems.todo.stream import TODO

STREAMS = (PROOFS, EVIDENCE, AUDIT, INTERNALIZE, INTERVIEW, FEDERATION, HEALTH, REFLEX, TODO)
