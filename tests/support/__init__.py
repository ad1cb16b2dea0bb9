"""Real repositories for the tests, and the tool as their users meet it."""

from support.place import Place, Project
from support.tool import Result

__all__ = ["Place", "Project", "Result"]
