"""The graph of decisions and other things worth remembering, and how it binds later work."""
