"""Whether a change was shown to do something: some test fails without it, and passes with it."""
