"""What Codex needs beyond our hooks and our server."""
