"""Who is calling, and where they stand."""
