"""The types of the operations' results and of their parts. Written by `make generate`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Advisory",
    "Agent",
    "Applied",
    "Approver",
    "Artifacts",
    "Asked",
    "Attempt",
    "Attestation",
    "Audit",
    "Audited",
    "Blocker",
    "Brief",
    "Briefing",
    "Brought",
    "Capabilities",
    "Capsule",
    "Caused",
    "ChangeRequest",
    "Changed",
    "CheckedHealth",
    "CheckedLedger",
    "CiJob",
    "Citation",
    "Claim",
    "ClaimResult",
    "Closing",
    "Comment",
    "Committed",
    "Conflict",
    "Counts",
    "DescribedDocument",
    "DescribedOperation",
    "Diagnosis",
    "Edge",
    "Ensured",
    "Envelope",
    "Error",
    "Evaluation",
    "Evidence",
    "Exported",
    "File",
    "Finding",
    "Finished",
    "Fired",
    "Found",
    "Fragment",
    "Gate",
    "GateResult",
    "Gates",
    "Generated",
    "Graded",
    "Graph",
    "Handover",
    "HealthEvidence",
    "Heartbeat",
    "Initialised",
    "Interlock",
    "KeptFile",
    "KeptWorkspace",
    "Lander",
    "Landing",
    "LineComment",
    "Link",
    "Listed",
    "Log",
    "NextOp",
    "Node",
    "Nodes",
    "Obligation",
    "Obstacle",
    "OneArtifact",
    "OneClaim",
    "OneNode",
    "OneReflex",
    "OneRun",
    "OneTask",
    "Origin",
    "Part",
    "Pin",
    "Progress",
    "Proven",
    "Published",
    "PullRequest",
    "PullRequestText",
    "Purged",
    "Ran",
    "Rebuilt",
    "Receipt",
    "Reconciliations",
    "Reflex",
    "Reflexes",
    "Removed",
    "Reopening",
    "Replayed",
    "Resolved",
    "Results",
    "Retirement",
    "Returned",
    "Revert",
    "Review",
    "Run",
    "Schemas",
    "SeenArtifact",
    "SeenClaim",
    "SeenNode",
    "SetAside",
    "ShownDocument",
    "ShownNode",
    "ShownTask",
    "StackedOn",
    "Standards",
    "Start",
    "Status",
    "Summary",
    "Synced",
    "Task",
    "TaskGate",
    "Tasks",
    "TrunkAudit",
    "Uninstalled",
    "Unshown",
    "Validation",
    "VerificationPlan",
    "Wait",
    "Why",
    "Work",
    "Worked",
    "WorkerRuns",
    "Workspace",
    "WorkspaceStatus",
    "Workspaces",
    "Written",
]

_DECLARED_AS = {
    "Advisory": "operations.envelope.Advisory",
    "Agent": "commands.status.model.Agent",
    "Applied": "subsystems.interview.asking.Applied",
    "Approver": "commands.tracing.model.Approver",
    "Artifacts": "subsystems.internalize.operations.Artifacts",
    "Asked": "subsystems.interview.asking.Asked",
    "Attempt": "subsystems.todo.model.Attempt",
    "Attestation": "operations.envelope.Attestation",
    "Audit": "commands.audit.Audit",
    "Audited": "commands.provenance.standings.Audited",
    "Blocker": "operations.envelope.Blocker",
    "Brief": "commands.status.model.Brief",
    "Briefing": "commands.status.status.Briefing",
    "Brought": "commands.transfer.operations.Brought",
    "Capabilities": "operations.describe.Capabilities",
    "Capsule": "operations.envelope.Capsule",
    "Caused": "subsystems.reflex.stream.Caused",
    "ChangeRequest": "subsystems.todo.model.ChangeRequest",
    "Changed": "subsystems.agents.operations.Changed",
    "CheckedHealth": "subsystems.health.operations.Checked",
    "CheckedLedger": "commands.setup.fsck.Checked",
    "CiJob": "commands.setup.init_ci.CiJob",
    "Citation": "subsystems.todo.model.Citation",
    "Claim": "subsystems.todo.model.Claim",
    "ClaimResult": "subsystems.todo.holding.ClaimResult",
    "Closing": "subsystems.todo.closing.Closing",
    "Comment": "subsystems.todo.model.Comment",
    "Committed": "subsystems.workspace.committing.Committed",
    "Conflict": "ledger.combine.Conflict",
    "Counts": "subsystems.proof.model.Counts",
    "DescribedDocument": "subsystems.context.docs.Described",
    "DescribedOperation": "operations.describe.Described",
    "Diagnosis": "commands.setup.doctor.Diagnosis",
    "Edge": "subsystems.federation.model.Edge",
    "Ensured": "subsystems.workspace.operations.Ensured",
    "Envelope": "operations.envelope.Envelope",
    "Error": "operations.envelope.Error",
    "Evaluation": "commands.proving.assurance.Evaluation",
    "Evidence": "subsystems.todo.model.Evidence",
    "Exported": "commands.transfer.operations.Exported",
    "File": "commands.review.files.File",
    "Finding": "commands.setup.checks.finding.Finding",
    "Finished": "commands.tasks.verifying.Finished",
    "Fired": "commands.reflexes.firing.Fired",
    "Found": "subsystems.context.docs.Found",
    "Fragment": "reports.Fragment",
    "Gate": "subsystems.policy.model.Gate",
    "GateResult": "subsystems.proof.model.GateResult",
    "Gates": "subsystems.proof.model.Gates",
    "Generated": "subsystems.interview.generating.Generated",
    "Graded": "commands.proving.evidence.Graded",
    "Graph": "subsystems.federation.graph.Graph",
    "Handover": "subsystems.todo.model.Handover",
    "HealthEvidence": "subsystems.health.standing.Evidence",
    "Heartbeat": "commands.status.heartbeat.Heartbeat",
    "Initialised": "commands.setup.init.Initialised",
    "Interlock": "operations.envelope.Interlock",
    "KeptFile": "subsystems.interview.generating.Kept",
    "KeptWorkspace": "subsystems.workspace.removing.Kept",
    "Lander": "commands.status.model.Lander",
    "Landing": "commands.landing.land.Landing",
    "LineComment": "subsystems.todo.model.LineComment",
    "Link": "subsystems.federation.render.Link",
    "Listed": "subsystems.context.docs.Listed",
    "Log": "subsystems.todo.reading.Log",
    "NextOp": "operations.envelope.NextOp",
    "Node": "subsystems.federation.model.Node",
    "Nodes": "subsystems.federation.reading.Nodes",
    "Obligation": "reports.Obligation",
    "Obstacle": "commands.review.model.Obstacle",
    "OneArtifact": "subsystems.internalize.operations.OneArtifact",
    "OneClaim": "subsystems.health.operations.OneClaim",
    "OneNode": "subsystems.federation.render.OneNode",
    "OneReflex": "subsystems.reflex.operations.OneReflex",
    "OneRun": "commands.runs.waiting.OneRun",
    "OneTask": "subsystems.todo.render.OneTask",
    "Origin": "subsystems.standards.operations.Origin",
    "Part": "subsystems.internalize.stream.Part",
    "Pin": "subsystems.federation.model.Pin",
    "Progress": "subsystems.interview.asking.Progress",
    "Proven": "commands.proving.operations.Proven",
    "Published": "commands.landing.publishing.Published",
    "PullRequest": "subsystems.todo.model.PullRequest",
    "PullRequestText": "commands.pull_requests.text.PullRequest",
    "Purged": "commands.setup.purging.Purged",
    "Ran": "subsystems.workspace.contained.Ran",
    "Rebuilt": "commands.setup.fsck.Rebuilt",
    "Receipt": "operations.envelope.Receipt",
    "Reconciliations": "operations.envelope.Reconciliations",
    "Reflex": "subsystems.reflex.stream.Reflex",
    "Reflexes": "subsystems.reflex.operations.Reflexes",
    "Removed": "subsystems.workspace.removing.Removed",
    "Reopening": "subsystems.todo.model.Reopening",
    "Replayed": "subsystems.internalize.operations.Replayed",
    "Resolved": "subsystems.context.operations.Resolved",
    "Results": "commands.reflexes.run.Results",
    "Retirement": "subsystems.federation.model.Retirement",
    "Returned": "commands.landing.returning.Returned",
    "Revert": "subsystems.todo.model.Revert",
    "Review": "commands.review.operations.Review",
    "Run": "commands.runs.records.Run",
    "Schemas": "operations.describe.Schemas",
    "SeenArtifact": "subsystems.internalize.operations.SeenArtifact",
    "SeenClaim": "subsystems.health.standing.SeenClaim",
    "SeenNode": "subsystems.federation.render.SeenNode",
    "SetAside": "commands.landing.set_aside.SetAside",
    "ShownDocument": "subsystems.context.docs.Shown",
    "ShownNode": "subsystems.federation.reading.Shown",
    "ShownTask": "subsystems.todo.reading.Shown",
    "StackedOn": "subsystems.todo.model.StackedOn",
    "Standards": "subsystems.standards.operations.Standards",
    "Start": "commands.tasks.start.Start",
    "Status": "commands.status.model.Status",
    "Summary": "subsystems.health.operations.Summary",
    "Synced": "commands.sync.Synced",
    "Task": "subsystems.todo.model.Task",
    "TaskGate": "subsystems.todo.model.TaskGate",
    "Tasks": "subsystems.todo.render.Tasks",
    "TrunkAudit": "commands.tracing.trunk_audit.TrunkAudit",
    "Uninstalled": "commands.setup.uninstall.Uninstalled",
    "Unshown": "subsystems.todo.model.Unshown",
    "Validation": "commands.proving.validate.Validation",
    "VerificationPlan": "operations.envelope.VerificationPlan",
    "Wait": "commands.review.desk.Wait",
    "Why": "commands.tracing.model.Why",
    "Work": "subsystems.todo.model.Work",
    "Worked": "commands.worker.job.Worked",
    "WorkerRuns": "commands.worker.operations.Work",
    "Workspace": "subsystems.workspace.worktrees.Workspace",
    "WorkspaceStatus": "subsystems.workspace.operations.WorkspaceStatus",
    "Workspaces": "subsystems.workspace.operations.Workspaces",
    "Written": "commands.report.operations.Written",
}

if TYPE_CHECKING:
    from decapod_git.commands.audit import Audit
    from decapod_git.commands.landing.land import Landing
    from decapod_git.commands.landing.publishing import Published
    from decapod_git.commands.landing.returning import Returned
    from decapod_git.commands.landing.set_aside import SetAside
    from decapod_git.commands.provenance.standings import Audited
    from decapod_git.commands.proving.assurance import Evaluation
    from decapod_git.commands.proving.evidence import Graded
    from decapod_git.commands.proving.operations import Proven
    from decapod_git.commands.proving.validate import Validation
    from decapod_git.commands.pull_requests.text import PullRequest as PullRequestText
    from decapod_git.commands.reflexes.firing import Fired
    from decapod_git.commands.reflexes.run import Results
    from decapod_git.commands.report.operations import Written
    from decapod_git.commands.review.desk import Wait
    from decapod_git.commands.review.files import File
    from decapod_git.commands.review.model import Obstacle
    from decapod_git.commands.review.operations import Review
    from decapod_git.commands.runs.records import Run
    from decapod_git.commands.runs.waiting import OneRun
    from decapod_git.commands.setup.checks.finding import Finding
    from decapod_git.commands.setup.doctor import Diagnosis
    from decapod_git.commands.setup.fsck import Checked as CheckedLedger
    from decapod_git.commands.setup.fsck import Rebuilt
    from decapod_git.commands.setup.init import Initialised
    from decapod_git.commands.setup.init_ci import CiJob
    from decapod_git.commands.setup.purging import Purged
    from decapod_git.commands.setup.uninstall import Uninstalled
    from decapod_git.commands.status.heartbeat import Heartbeat
    from decapod_git.commands.status.model import Agent, Brief, Lander, Status
    from decapod_git.commands.status.status import Briefing
    from decapod_git.commands.sync import Synced
    from decapod_git.commands.tasks.start import Start
    from decapod_git.commands.tasks.verifying import Finished
    from decapod_git.commands.tracing.model import Approver, Why
    from decapod_git.commands.tracing.trunk_audit import TrunkAudit
    from decapod_git.commands.transfer.operations import Brought, Exported
    from decapod_git.commands.worker.job import Worked
    from decapod_git.commands.worker.operations import Work as WorkerRuns
    from decapod_git.ledger.combine import Conflict
    from decapod_git.operations.describe import Capabilities, Schemas
    from decapod_git.operations.describe import Described as DescribedOperation
    from decapod_git.operations.envelope import (
        Advisory,
        Attestation,
        Blocker,
        Capsule,
        Envelope,
        Error,
        Interlock,
        NextOp,
        Receipt,
        Reconciliations,
        VerificationPlan,
    )
    from decapod_git.reports import Fragment, Obligation
    from decapod_git.subsystems.agents.operations import Changed
    from decapod_git.subsystems.context.docs import Described as DescribedDocument
    from decapod_git.subsystems.context.docs import Found, Listed
    from decapod_git.subsystems.context.docs import Shown as ShownDocument
    from decapod_git.subsystems.context.operations import Resolved
    from decapod_git.subsystems.federation.graph import Graph
    from decapod_git.subsystems.federation.model import Edge, Node, Pin, Retirement
    from decapod_git.subsystems.federation.reading import Nodes
    from decapod_git.subsystems.federation.reading import Shown as ShownNode
    from decapod_git.subsystems.federation.render import Link, OneNode, SeenNode
    from decapod_git.subsystems.health.operations import Checked as CheckedHealth
    from decapod_git.subsystems.health.operations import OneClaim, Summary
    from decapod_git.subsystems.health.standing import Evidence as HealthEvidence
    from decapod_git.subsystems.health.standing import SeenClaim
    from decapod_git.subsystems.internalize.operations import (
        Artifacts,
        OneArtifact,
        Replayed,
        SeenArtifact,
    )
    from decapod_git.subsystems.internalize.stream import Part
    from decapod_git.subsystems.interview.asking import Applied, Asked, Progress
    from decapod_git.subsystems.interview.generating import Generated
    from decapod_git.subsystems.interview.generating import Kept as KeptFile
    from decapod_git.subsystems.policy.model import Gate
    from decapod_git.subsystems.proof.model import Counts, GateResult, Gates
    from decapod_git.subsystems.reflex.operations import OneReflex, Reflexes
    from decapod_git.subsystems.reflex.stream import Caused, Reflex
    from decapod_git.subsystems.standards.operations import Origin, Standards
    from decapod_git.subsystems.todo.closing import Closing
    from decapod_git.subsystems.todo.holding import ClaimResult
    from decapod_git.subsystems.todo.model import (
        Attempt,
        ChangeRequest,
        Citation,
        Claim,
        Comment,
        Evidence,
        Handover,
        LineComment,
        PullRequest,
        Reopening,
        Revert,
        StackedOn,
        Task,
        TaskGate,
        Unshown,
        Work,
    )
    from decapod_git.subsystems.todo.reading import Log
    from decapod_git.subsystems.todo.reading import Shown as ShownTask
    from decapod_git.subsystems.todo.render import OneTask, Tasks
    from decapod_git.subsystems.workspace.committing import Committed
    from decapod_git.subsystems.workspace.contained import Ran
    from decapod_git.subsystems.workspace.operations import Ensured, Workspaces, WorkspaceStatus
    from decapod_git.subsystems.workspace.removing import Kept as KeptWorkspace
    from decapod_git.subsystems.workspace.removing import Removed
    from decapod_git.subsystems.workspace.worktrees import Workspace
else:

    def __getattr__(name: str) -> type:
        """Import a type when it is first used: all of them would bring in the whole tool."""
        if name not in _DECLARED_AS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, _, attribute = _DECLARED_AS[name].rpartition(".")
        return getattr(import_module(f"decapod_git.{module}"), attribute)
