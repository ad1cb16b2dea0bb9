"""What in a Cargo.toml can switch tests off. The rest, such as dependencies, is free to change."""

from typing import Any

from decapod_git.subsystems.policy import limits

_SWITCHES = (
    ("package", "autotests"),
    ("package", "autobins"),
    ("package", "autolib"),
    ("lib", "test"),
    ("lib", "doctest"),
    ("lib", "harness"),
    ("workspace", "exclude"),
    ("workspace", "default-members"),
)
# Lists that test less only if something is taken out of them.
_GROWING = (("workspace", "members"), ("features", "default"))
_TARGET_SWITCHES = ("test", "harness", "required-features")


def _read(text: str) -> dict[str, Any]:
    import tomllib

    limits.check(text)
    return tomllib.loads(text)


def _table(manifest: dict[str, Any], name: str) -> dict[str, Any]:
    table = manifest.get(name, {})
    if not isinstance(table, dict):
        raise ValueError(f"{name} is not a table")
    return table


def _list(table: dict[str, Any], key: str) -> list[Any]:
    items = table.get(key, [])
    if not isinstance(items, list):
        raise ValueError(f"{key} is not a list")
    return items


def _switched_programs(manifest: dict[str, Any]) -> list[Any]:
    programs = [one for one in _list(manifest, "bin") if isinstance(one, dict)]
    return [one for one in programs if any(key in one for key in _TARGET_SWITCHES)]


def _with_old_switches(before: str, after: str) -> dict[str, Any]:
    old = _read(before)
    new = _read(after)
    for name, key in _SWITCHES:
        _table(new, name).pop(key, None)
        if key in _table(old, name):
            new.setdefault(name, {})[key] = old[name][key]
    for name, key in _GROWING:
        now = _list(_table(new, name), key)
        if dropped := [item for item in _list(_table(old, name), key) if item not in now]:
            new.setdefault(name, {})[key] = [*now, *dropped]
    # A `[[test]]` can point an old test's name at another file.
    if _list(new, "test") != _list(old, "test"):
        new["test"] = _list(old, "test")
    if _switched_programs(new) != _switched_programs(old):
        new["bin"] = _list(old, "bin")
    return new


class Manifest:
    def differ(self, before: str, after: str) -> bool:
        """They do if either file cannot be read."""
        try:
            return _with_old_switches(before, after) != _read(after)
        except (ValueError, RecursionError):
            return True

    def restored(self, before: str, after: str) -> str | None:
        """None where the old file has to serve."""
        import tomlkit

        try:
            return tomlkit.dumps(_with_old_switches(before, after))
        except (ValueError, RecursionError):
            return None
