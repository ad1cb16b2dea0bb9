"""Running gates, attesting the results, and judging a commit by them."""
