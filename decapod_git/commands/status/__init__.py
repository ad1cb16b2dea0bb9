"""Telling a person or an agent where things stand."""
