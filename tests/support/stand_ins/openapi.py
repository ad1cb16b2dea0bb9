"""Holding requests and replies to an OpenAPI 3.0 description."""

import json
import re
from functools import cache

import jsonschema

from support import programs

_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}


def _type_or_null(validator, kind, instance, schema):
    if instance is not None or not schema.get("nullable"):
        yield from jsonschema.Draft4Validator.VALIDATORS["type"](validator, kind, instance, schema)


_Validator = jsonschema.validators.extend(jsonschema.Draft4Validator, {"type": _type_or_null})


def _inlined(node, whole):
    """With each reference replaced by what it names."""
    if isinstance(node, list):
        return [_inlined(one, whole) for one in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        return _inlined(whole["components"][section][name], whole)
    return {key: _inlined(value, whole) for key, value in node.items() if key != "examples"}


@cache
def load(file, templates):
    """Only those paths are kept, since every forked command carries this memory."""
    if not file.exists():
        programs.lacking(f"{file.name} is not installed")
    whole = json.loads(file.read_bytes())
    return {template: _inlined(whole["paths"][template], whole) for template in templates}


def _completed(value, schema):
    """With a blank for each required field that it lacks. A field that is not described fails."""
    if isinstance(value, list):
        return [_completed(one, schema["items"]) for one in value]
    if not isinstance(value, dict):
        return value
    described = schema.get("properties", {})
    fields = {name: _blank(described[name]) for name in schema.get("required", ())}
    return {name: _completed(one, described[name]) for name, one in {**fields, **value}.items()}


def _blank(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("nullable"):
        return None
    return _BLANKS[schema["type"]]


def _schema_of(part):
    return part["content"]["application/json"]["schema"]


class Operation:
    """The one that a call is for. `arguments` are those in its path."""

    def __init__(self, paths, call, path):
        for template, methods in paths.items():
            if found := re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template), path):
                self.template = template
                self.arguments = found.groupdict()
                self._described = methods[call.method.lower()]
                self._check(call)
                return
        raise AssertionError(f"{path} is not described")

    def _check(self, call):
        schemas = {one["name"]: one["schema"] for one in self._described["parameters"]}
        for name, value in {**self.arguments, **call.query}.items():
            if schemas[name]["type"] == "integer":
                value = int(value)
            _Validator(schemas[name]).validate(value)
        if call.body:
            assert call.headers["Content-Type"] == "application/json"
            schema = _schema_of(self._described["requestBody"])
            assert call.fields.keys() <= schema["properties"].keys()
            _Validator(schema).validate(call.fields)

    def reply(self, answer):
        schema = _schema_of(self._described["responses"][str(answer.status)])
        body = _completed(answer.body, schema)
        _Validator(schema).validate(body)
        return answer._replace(body=body)
