"""The architecture decision records (ADRs) of the interview's answers."""
