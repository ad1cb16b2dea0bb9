"""The way from a ready task to the trunk, which joins tasks, workspaces and proofs."""
