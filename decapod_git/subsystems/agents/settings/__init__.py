"""Reading and editing agents' settings files."""
