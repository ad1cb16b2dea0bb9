"""The operations of `git decapod` as Python methods. See docs/api.md."""

from decapod_git.api.client import Decapod
from decapod_git.api.errors import BadInput, Error, Fault, Refused

__all__ = ["BadInput", "Decapod", "Error", "Fault", "Refused"]
