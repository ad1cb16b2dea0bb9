"""The policy, and the trunk that it is read from."""
