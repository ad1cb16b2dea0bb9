"""What the git hooks decide."""
