"""Changing a stream with plain git, as a newer release, a broken tool or a cheat would."""

import json

from blake3 import blake3


def rewrite_stream(place, stream, files, *, amend=False):
    """Commit these files on the stream, or in place of its last commit. Gives the commit."""
    ref = f"refs/decapod/{stream}"
    index = {"GIT_INDEX_FILE": str(place.path.parent / "forged-index")}
    place.git("read-tree", ref, **index)
    for name, content in files.items():
        blob = place.run("git", "hash-object", "-w", "--stdin", stdin=content).stdout.strip()
        place.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{name}", **index)
    parents = place.git("rev-parse", f"{ref}^@" if amend else ref).split()
    options = [word for parent in parents for word in ("-p", parent)]
    commit = place.git("commit-tree", place.git("write-tree", **index), *options, "-m", "Forged")
    place.git("update-ref", ref, commit)
    return commit


def events_of(place, stream):
    """The stream's log, oldest first, read with stock git."""
    commits = place.git("rev-list", "--first-parent", "--reverse", f"refs/decapod/{stream}").split()
    shown = place.git("show", *(f"{commit}:events.jsonl" for commit in commits))
    return [json.loads(line) for line in shown.split("\n") if line]


def append_event(place, stream_name, body):
    """Append a made-up event, with the right id and state: a forgery that fsck accepts."""
    import msgspec

    from decapod_git.git.repo import Repo
    from decapod_git.ledger.store import Ledger
    from decapod_git.subsystems.streams import STREAMS

    stream = next(one for one in STREAMS if one.name == stream_name)
    kind = next(one for one in stream.grammar().events if one.__struct_config__.tag == body["type"])
    repo = Repo(place.path)
    try:
        Ledger(repo).append(stream, "forger", msgspec.convert(body, kind))
    finally:
        repo.close()


def forge_pass(place, like):
    """Claim that the run in the event `like` passed on HEAD. Any signature comes along."""
    commit, tree = place.rev(), place.rev("HEAD^{tree}")
    run = like["run"] | {
        "commit": commit,
        "tree": tree,
        "tested": tree,
        "outcome": "passed",
        "log": blake3().hexdigest(),
    }
    append_event(
        place, "proofs", {"type": "attested", "run": run, "signature": like.get("signature")}
    )


def last_run(place):
    return [event for event in events_of(place, "proofs") if event["type"] == "attested"][-1]
