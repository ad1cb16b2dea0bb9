"""The documents that ship with the tool, and the gates that enforce their binding clauses."""
