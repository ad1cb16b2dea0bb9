"""May this change go there? One verdict, with no side effects."""
