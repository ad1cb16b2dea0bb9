"""One file for each real client."""

import importlib
import pkgutil

import pytest

from agents.client import Client


def find():
    found = []
    for entry in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{entry.name}")
        for value in vars(module).values():
            is_client = isinstance(value, type) and issubclass(value, Client)
            if is_client and value.__module__ == module.__name__:
                found.append(value)
    return found


def only(kind):
    """The mark by which a test gets this client, and not each in turn."""
    return pytest.mark.parametrize("installed", [kind], ids=[kind.name()], indirect=True)
