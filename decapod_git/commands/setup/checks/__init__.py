"""What `doctor` looks at, a subject to a file."""
