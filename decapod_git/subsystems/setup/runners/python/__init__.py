"""Python projects: the environment that they declare, and the runner of their tests."""
