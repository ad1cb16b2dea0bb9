"""Front ends: each parses a request, calls one operation and renders the answer."""
