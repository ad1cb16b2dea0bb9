"""Long documents, distilled into small artifacts that an agent can mount into its capsules."""
