"""Whether a program that was written for one JSON Schema still works with another."""

_UPPER_LIMITS = ("maximum", "maxLength", "maxItems")
_LOWER_LIMITS = ("minimum", "minLength", "minItems")
_UNLIMITED = float("inf")


def breaks(old, new, *, sent):
    """What `new` breaks, a line each. `sent` is for what callers send, and not what they read."""
    return list(_Comparison(old, new, sent).of(old, new, ""))


def _choices(schema, definitions):
    """The schema's alternatives, with references followed."""
    if "$ref" in schema:
        return _choices(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return [one for part in schema["anyOf"] for one in _choices(part, definitions)]
    if "enum" in schema:
        return [{"type": "string", **schema}]
    return [schema]


class _Comparison:
    def __init__(self, old, new, sent):
        self.old_definitions = old.get("$defs", {})
        self.new_definitions = new.get("$defs", {})
        self.sent = sent
        self.seen = set()

    def of(self, old, new, where):
        pair = (id(old), id(new))
        if pair in self.seen:  # A type may contain itself.
            return
        self.seen.add(pair)
        if "default" in old and self.sent and old["default"] != new.get("default"):
            yield f"{where} has another default"

        before = {one.get("type"): one for one in _choices(old, self.old_definitions)}
        after = {one.get("type"): one for one in _choices(new, self.new_definitions)}
        for kind, one in before.items():
            if kind in after:
                yield from self._of_one_type(one, after[kind], where)
            else:
                yield f"{where} is no longer {kind}"
        if not self.sent:
            yield from (f"{where} may now be {kind}" for kind in after.keys() - before.keys())

    def _of_one_type(self, old, new, where):
        for value in old.get("enum", []):
            if value not in new.get("enum", [value]):
                yield f"{where} is no longer {value}"
        for name, field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.of(field, new["properties"][name], f"{where}.{name}")
            else:
                yield f"{where}.{name} is gone"
        for key in ("items", "additionalProperties"):
            if isinstance(old.get(key), dict):
                yield from self.of(old[key], new.get(key) or {}, f"{where}[]")

        required_before = set(old.get("required", []))
        required_now = set(new.get("required", []))
        if self.sent:
            yield from (f"{where}.{name} is required" for name in required_now - required_before)
            yield from _narrowed(old, new, where)
        else:
            yield from (f"{where}.{name} is optional" for name in required_before - required_now)


def _narrowed(old, new, where):
    if "enum" in new and "enum" not in old:
        yield f"{where} takes only some values"
    for limit in _UPPER_LIMITS:
        if new.get(limit, _UNLIMITED) < old.get(limit, _UNLIMITED):
            yield f"{where} has a lower {limit}"
    for limit in _LOWER_LIMITS:
        if new.get(limit, -_UNLIMITED) > old.get(limit, -_UNLIMITED):
            yield f"{where} has a higher {limit}"
