"""Checking an operation's parameters, the same for every front end."""

import pytest

from decapod_git.errors import BadInput
from decapod_git.operations import catalog, params, registry

REFLEX = {"name": "r", "trigger_type": "cron", "action_type": "todo.health.remediate"}


def read(op, /, **given):
    return params.read(registry.find(op), given)


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("priority", " HIGH ", "high"),
        ("tags", "a, b,,c", ["a", "b", "c"]),
        ("tags", ["a,b", "c"], ["a", "b", "c"]),
        ("gate", "echo a, b", ["echo a, b"]),
        ("description", "Two\n\tlines", "Two\n\tlines"),
    ],
)
def test_a_value_is_taken_as_it_was_meant(name, typed, meant):
    assert read("todo.add", title="A task", **{name: typed})[name] == meant


def test_text_becomes_a_number_or_an_object():
    assert read("context", budget="12")["budget"] == 12
    values = read("reflex.add", **REFLEX, trigger_config='\ufeff{"a": 1}')
    assert values["trigger_config"] == {"a": 1}


def test_null_counts_as_not_given():
    assert read("context", budget=None) == read("context")


def test_a_parameter_answers_to_its_other_name():
    assert read("context", touched_paths=["src"])["paths"] == ["src"]


@pytest.mark.parametrize(
    ("op", "given", "cause"),
    [
        ("todo.add", {}, "todo.add needs `title`. "),
        ("todo.add", {"title": None}, "todo.add needs `title`. "),
        ("federation.add", {"title": "A"}, "needs `type` (--type)"),
        ("todo.add", {"titel": "A"}, "no parameter `titel`. Did you mean `title`?"),
        ("todo.add", {"title": "A\0"}, "`title` is not UTF-8 text"),
        ("todo.add", {"title": "A", "tags": ["\udcff"]}, "`tags` is not UTF-8 text"),
        ("todo.add", {"title": "A" * 1001}, "`title`: over the limit of 1,000 characters"),
        ("todo.add", {"title": "A", "tags": ["t"] * 101}, "`tags`: over the limit of 100 items"),
        ("todo.add", {"title": "A", "priority": "soon"}, "low, medium; not `soon`"),
        ("context", {"budget": "many"}, "`budget`: Expected `int`"),
        ("context", {"op": 3}, "`op`: Expected `str"),
        ("reflex.add", {**REFLEX, "trigger_config": "[]"}, "`trigger_config` is not a JSON object"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(op, given, cause):
    with pytest.raises(BadInput) as raised:
        read(op, **given)
    assert raised.value.code == "bad_params"
    assert cause in raised.value.message


def test_every_operation_can_be_asked_about_by_its_name_or_its_command():
    for name in catalog.NAMES:
        assert read("context", op=name)["op"] == name
        assert read("context", op=catalog.words_of(name).upper())["op"] == name


@pytest.mark.parametrize("word", ["todo", "edit", "commit", "push"])
def test_so_can_a_group_or_an_act_outside_the_tool(word):
    assert read("context", op=word)["op"] == word


@pytest.mark.parametrize(
    "typed", ["todo.nothing", "commit.all", "todo.", " ", pytest.param("x" * 100_000, id="long")]
)
def test_nothing_else_is_an_operation(typed):
    with pytest.raises(BadInput, match="There is no operation") as raised:
        read("context", op=typed)
    assert len(raised.value.message) < 500


def test_a_persons_act_is_never_suggested():
    with pytest.raises(BadInput) as raised:
        read("context", op="aprove")
    assert "approve" not in raised.value.message
