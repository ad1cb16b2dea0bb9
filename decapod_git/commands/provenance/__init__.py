"""The standing of the commits of the trunk, and the task that brought each."""
