"""What may stand among a command's words. The router and the agents' shell hook both skip these."""

# Users of DecapodLabs' Rust decapod type these before some commands.
PREFIXES = ("auto", "govern", "data")
WITH_A_VALUE = ("--agent", "--cwd", "--format")
