"""Where Codex keeps a project's settings."""

HOOKS = ".codex/hooks.json"
CONFIG = ".codex/config.toml"
WRITABLE_ROOTS = ("sandbox_workspace_write", "writable_roots")
