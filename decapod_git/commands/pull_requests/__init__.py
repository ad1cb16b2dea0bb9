"""Opening a task's pull request, and learning what became of it."""
