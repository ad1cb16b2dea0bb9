"""DSSE signatures, made and checked by `ssh-keygen -Y`."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from decapod_git.errors import BadInput, Fault
from decapod_git.git.process import text_of
from decapod_git.ledger.events import canonical
from decapod_git.subsystems.policy.model import Signer
from decapod_git.subsystems.proof.model import Envelope, Signature
from decapod_git.subsystems.proof.stream import PAYLOAD_TYPE
from decapod_git.text import one_line

NAMESPACE = "git-decapod"
_ERROR_WIDTH = 600


def _signed_bytes(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _ssh_keygen(payload: bytes, *args: str | Path) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(
            ["ssh-keygen", "-n", NAMESPACE, "-Y", *args],
            input=_signed_bytes(payload),
            capture_output=True,
        )
    except FileNotFoundError:
        raise Fault(
            "ssh_keygen_missing", "Signatures need ssh-keygen, from OpenSSH, and it is not on PATH."
        ) from None


def sign(key: Path, statement: object) -> str:
    """The key's signature of the statement, as ssh-keygen prints it."""
    done = _ssh_keygen(canonical(statement), "sign", "-f", key)
    if done.returncode:
        reason = one_line(text_of(done.stderr), _ERROR_WIDTH)
        raise BadInput("bad_key", f"Cannot sign with {key}: {reason}")
    return done.stdout.decode()


def signer_of(envelope: Envelope, signers: Sequence[Signer]) -> Signer | None:
    """The listed signer whose key made the envelope's signature."""
    from tempfile import TemporaryDirectory

    if not signers or not envelope.signatures or envelope.payload_type != PAYLOAD_TYPE:
        return None
    with TemporaryDirectory() as folder:
        allowed = Path(folder, "allowed")
        signature = Path(folder, "signature")
        signature.write_bytes(envelope.signatures[0].sig)
        for signer in signers:
            allowed.write_text(f"signer {signer.public_key}\n")
            verified = _ssh_keygen(
                envelope.payload, "verify", "-f", allowed, "-I", "signer", "-s", signature
            )
            if verified.returncode == 0:
                return signer
    return None


def holder_of(key: Path, signers: Sequence[Signer]) -> Signer | None:
    """The listed signer whose key this is. It signs once, so a bad key is found before any run."""
    signature = Signature(sign(key, None).encode())
    return signer_of(Envelope(canonical(None), PAYLOAD_TYPE, [signature]), signers)
