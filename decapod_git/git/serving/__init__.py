"""Repositories that stay open between the calls of RPC, MCP or the Python API."""
