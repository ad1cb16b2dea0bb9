"""Reading and rewriting source code by its syntax. Pure functions on bytes."""
