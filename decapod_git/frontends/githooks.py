"""What the hook scripts call. It does without click, since it runs in every commit."""

from collections.abc import Sequence

from decapod_git.frontends import output, startup


def run(args: Sequence[str]) -> int:
    """Run the hook that the first argument names."""
    startup.import_msgspec()
    from decapod_git.frontends import githook_checks

    startup.resume_garbage_collection()
    return githook_checks.run(args)


if __name__ == "__main__":
    startup.pause_garbage_collection()
    output.run_and_exit(run)
