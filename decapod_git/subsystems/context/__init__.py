"""The few paragraphs that bear on the caller's next step."""
