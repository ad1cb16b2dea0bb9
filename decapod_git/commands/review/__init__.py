"""Reading finished work and answering it: `review` and `reject`."""
