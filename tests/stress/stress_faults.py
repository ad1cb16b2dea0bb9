"""The faults of tests/test_faults.py, in many more rounds, and a disk that is really full."""

import shutil

import pytest

from support import Project, faults


@pytest.mark.parametrize(
    ("fault", "rounds"),
    [("kill_writes", 60), ("kill_proofs", 20), ("kill_landings", 20), ("kill_syncs", 20)],
)
def test_kill(any_kind, request, fault, rounds):
    if fault == "kill_syncs":
        any_kind.ok("sync")
    killed = getattr(faults, fault)(any_kind, rounds)
    print(
        f"\n{request.node.name}: {killed} of {rounds} runs killed before they answered; "
        "nothing lost"
    )
    assert killed


def test_writers_beside_gc(any_kind, request):
    collections = faults.write_beside_gc(any_kind, 16, 25)
    print(
        f"\n{request.node.name}: 16 writers, 400 writes, {collections} runs of git gc; nothing lost"
    )
    assert collections


def test_a_full_disk(plain, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if (mounted := plain.run("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk)).status:
        pytest.skip(f"cannot mount a small disk here: {mounted.stderr.strip()}")
    try:
        project = Project.create(disk / "project").adopt()
        acknowledged = []
        refused = 0
        for pages in range(40):
            (disk / "filler").write_bytes(b"x" * (shutil.disk_usage(disk).free - pages * 4096))
            result = project.call("todo", "add", f"With {pages} pages")
            assert result.status in (0, 3)
            if result.status == 0:
                acknowledged.append(f"With {pages} pages")
            else:
                refused += 1
            assert set(acknowledged) <= set(faults.titles(project))
            (disk / "filler").unlink()
            project.add(f"After {pages}")
        project.ok("fsck")
        print(
            f"\nfull disk: {refused} of 40 writes refused, {len(acknowledged)} acknowledged; "
            "nothing lost"
        )
        assert refused and acknowledged
    finally:
        plain.run("umount", disk)
