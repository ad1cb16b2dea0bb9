"""The registry of operations, and the envelope that each answers with."""
