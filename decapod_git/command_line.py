"""What may stand among a command's words. The router skips these, so the agents' shell hook has to skip the same."""

# Users of DecapodLabs' Rust decapod type these before some commands.
PREFIXES = ("auto", "govern", "data")
WITH_A_VALUE = ("--agent", "--cwd", "--format")
