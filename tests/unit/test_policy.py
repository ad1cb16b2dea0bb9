"""Reading the policy file."""

import time

import pytest

from decapod_git.errors import BadInput
from decapod_git.subsystems.policy.model import Gate, Policy, parse

GATE = '[[gate]]\nname = "a"\nrun = "b"\n'
LONG = 200_000
AWKWARD = "a.b.c.d.e.f.g.h.i.j " + "[{" * 9 + "9" * 2000
ENORMOUS = {
    "dotted key": ("a" + ".a" * LONG + " = 1", "limit of 8 parts"),
    "quoted parts": ('"a"' + ' . "=,"' * 50_000 + " = 1", "limit of 8 parts"),
    "header": ("[a" + ".a" * LONG + "]", "limit of 8 parts"),
    "inline": ("x = {a" + ".a" * LONG + " = 1}", "limit of 8 parts"),
    "after strings": ('x = """"a""""\ny = \'"\' # "\na' + ".a" * LONG + "=1", "limit of 8 parts"),
    "many keys": ("".join(f"a{n}{'.a' * 900} = 1\n" for n in range(200)), "limit of 8 parts"),
    "arrays": ("guarded = " + "[" * LONG, "limit of 8 levels"),
    "tables": ("x = " + "{a = " * 5000, "limit of 8 levels"),
    "integer": ("lease = " + "9" * LONG, "limit of 1,000 characters"),
    "key": ("leas" * LONG + " = 1", "limit of 1,000 characters"),
    "quoted key": (f'"{"leas" * 20_000}" = 1', "unknown key"),
    "lease": (f'lease = "{"9" * LONG}s"', "limit of 4 digits"),
    "blank lease": (f'lease = "{" " * LONG}"', "not a duration"),
    "timeout": (GATE + 'timeout = "10000d"', "limit of 4 digits"),
    "witnesses": (GATE + "witnesses = " + "9" * 99, "<= 1000"),
    "keyword": (f'land = "{"a" * LONG}"', "at `land`"),
    "NUL": (f'protected = ["{"a" * LONG}\\u0000\\u0000"]', "malformed"),
    "gates": ("".join(GATE.replace('"a"', f'"{n}"') for n in [*range(5000), 7]), "named '7'"),
}


def read(text):
    return parse(text.encode(), "config.toml")


def refusal(text):
    with pytest.raises(BadInput) as raised:
        read(text)
    assert raised.value.code == "bad_config"
    return raised.value.message


@pytest.mark.parametrize(("text", "says"), ENORMOUS.values(), ids=ENORMOUS)
def test_an_enormous_policy_gets_a_quick_and_short_refusal(text, says):
    began = time.process_time()
    message = refusal(text)
    assert time.process_time() - began < 2
    assert says in message and len(message) < 600


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (f'"{AWKWARD}"', AWKWARD),
        (f"'{AWKWARD}'", AWKWARD),
        (f'"\\"{AWKWARD}\\\\"', f'"{AWKWARD}\\'),
        (f'"""\n""\\\n{AWKWARD}\n\\""""""', f'""{AWKWARD}\n"""'),
        (f"'''\n''\n{AWKWARD}\\'''", f"''\n{AWKWARD}\\"),
        (f"'a\\' # it's {AWKWARD}", "a\\"),
    ],
    ids=range(6),
)
def test_the_limits_do_not_apply_to_strings_and_comments(written, meant):
    policy = read(f'[[gate]]\nrun = {written}\nname = "{AWKWARD}"')
    assert policy.gate == [Gate(AWKWARD, meant)]


def test_dotted_keys_and_inline_tables_are_read():
    policy = read('workspace.setup = "x"\ngate = [{name = "a", run = "b", env.TZ = "UTC"}]')
    assert policy.workspace.setup == "x"
    assert policy.gate == [Gate("a", "b", env={"TZ": "UTC"})]


def test_an_empty_file_gives_the_defaults():
    assert read("") == Policy()


def test_a_leading_dot_is_taken_off_paths():
    assert read('guarded = ["./a/**"]').guarded == ["a/**"]


@pytest.mark.parametrize("path", ["/a", "!a", "a\\b", "a/../b", ".git/config", "./"])
def test_a_path_must_be_inside_the_repository(path):
    assert "inside the repository" in refusal(f"{GATE}junit = '{path}'")


def test_a_key_may_be_given_only_once_in_any_case():
    assert "given twice" in refusal('land = "pr"\nLand = "pr"')


def test_an_unknown_key_with_no_neighbour_lists_the_keys():
    assert refusal("[workspace]\nzzz = 1").endswith("The keys are setup, copy, keep, root.")


def test_only_required_gates_are_in_the_plan():
    policy = read(GATE + GATE.replace('"a"', '"c"') + "required = false")
    assert [gate.name for gate in policy.required_gates] == ["a"]


def test_a_signer_has_roles_and_a_key_without_its_comment():
    policy = read('[[signer]]\nname = "ci"\nkey = "ssh-ed25519 AAAA ci"\nroles = ["Approver"]')
    assert policy.signers("witness") == []
    assert [signer.public_key for signer in policy.signers("approver")] == ["ssh-ed25519 AAAA"]
