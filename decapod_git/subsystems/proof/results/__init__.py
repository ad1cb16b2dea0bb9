"""What became of each test in a run, read from the report or the output of its runner."""
