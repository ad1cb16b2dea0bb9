"""Seeing that the arguments of `git`, or of `git decapod`, would go round the gates."""

import re
from collections.abc import Sequence
from itertools import pairwise

from decapod_git.command_line import PREFIXES, WITH_A_VALUE
from decapod_git.subsystems.agents import objections

# The keys of git's config that can switch our hooks off.
HOOK_SETTING = r"(?i)core\.hookspath|hook\.(decapod|pre-).*"
_FORBIDDEN_COMMANDS = {"approve": objections.APPROVE, "uninstall": objections.HOOKS}
# Words that may stand before the one that says what is to be done.
_LEADING_WORDS = (*PREFIXES, "agents", "rpc")
_GLOBAL_OPTIONS_WITH_A_VALUE = ("-c", "-C", "--git-dir", "--work-tree", "--config-env")
_LONG_OPTIONS_WITH_A_VALUE = {
    "--message",
    "--file",
    "--author",
    "--date",
    "--trailer",
    "--template",
    "--push-option",
    "--exec",
    "--fixup",
    "--squash",
}
_VERBS_WITH_HOOKS = ("commit", "push", "merge", "pull", "rebase", "am")


def objection_to_decapod(args: Sequence[str]) -> str | None:
    """Why an agent may not run our own command with these arguments."""
    if "-h" in args or "--help" in args:
        return None
    for before, arg in pairwise(["", *args]):
        word = arg.lower().removeprefix("--op=").removeprefix("agents.")
        if before in WITH_A_VALUE or word.startswith("-") or word in _LEADING_WORDS:
            continue
        return _FORBIDDEN_COMMANDS.get(word)
    return None


def objection_to_git(args: Sequence[str], statement: str) -> str | None:
    """Why an agent may not run git with these arguments.

    `statement` is the whole pipeline, which shows what git would read from stdin.
    """
    keys, command = _split_global_options(args)
    if any(re.fullmatch(HOOK_SETTING, key) for key in keys):
        return objections.HOOKS
    if not command:
        return None
    verb, *rest = command
    if verb == "decapod":
        return objection_to_decapod(rest)
    if verb == "config" and _changes_hook_setting(rest):
        return objections.HOOKS
    if verb in ("update-ref", "symbolic-ref") and _writes_our_refs(verb, rest, statement):
        return objections.REFS
    if verb in ("push", "fetch", "pull") and _transfers_onto_our_refs(verb, rest):
        return objections.REFS
    if verb in _VERBS_WITH_HOOKS and _skips_hooks(verb, rest):
        return objections.NO_VERIFY
    return None


def _split_global_options(args: Sequence[str]) -> tuple[list[str], list[str]]:
    """The config keys that the options before the verb set, and the verb with its arguments."""
    settings = []
    rest = list(args)
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        if option.startswith("--config-env="):
            settings.append(option.removeprefix("--config-env="))
        elif option in _GLOBAL_OPTIONS_WITH_A_VALUE and rest:
            value = rest.pop(0)
            if option in ("-c", "--config-env"):
                settings.append(value)
    keys = [setting.partition("=")[0] for setting in settings]
    return keys, rest


def _operands(args: Sequence[str]) -> list[str]:
    return [arg for arg in args if not arg.startswith("-")]


def _changes_hook_setting(args: Sequence[str]) -> bool:
    if any(re.match("(--)?get", arg) for arg in args):
        return False
    unsets = any(re.match("(--)?(unset|remove)", arg) for arg in args)
    operands = _operands(args)
    if not unsets:
        operands = operands[:-1]  # a key with no value after it is only read
    return any(re.fullmatch(HOOK_SETTING, operand) for operand in operands)


def _writes_our_refs(verb: str, args: Sequence[str], statement: str) -> bool:
    operands = _operands(args)
    if verb == "symbolic-ref" and len(operands) < 2:
        return False
    if "--stdin" in args or not operands:  # the names come through a pipe, or from xargs
        return "refs/decapod" in statement
    return any(operand.startswith("refs/decapod") for operand in operands)


def _transfers_onto_our_refs(verb: str, args: Sequence[str]) -> bool:
    if "--mirror" in args:
        return True
    for refspec in _operands(args):
        if verb != "push" and ":" not in refspec:  # this fills only FETCH_HEAD
            continue
        destination = refspec.lstrip("+").rpartition(":")[2]
        if destination.startswith(("refs/decapod", "refs/*")):
            return True
    return False


def _skips_hooks(verb: str, args: Sequence[str]) -> bool:
    remaining = iter(args)
    for arg in remaining:
        if arg == "--":
            break
        if _is_no_verify(verb, arg):
            return True
        if _takes_next_argument(verb, arg):
            next(remaining, None)
    return False


def _is_no_verify(verb: str, arg: str) -> bool:
    """Git takes a long option by any unique beginning, and short ones in a cluster."""
    if arg.startswith("--no-veri") and "--no-verify".startswith(arg):
        return True
    return verb == "commit" and bool(re.match("-[aeiopqsvz]*n", arg))


def _takes_next_argument(verb: str, arg: str) -> bool:
    if arg in _LONG_OPTIONS_WITH_A_VALUE:
        return True
    if verb in ("commit", "merge"):
        return bool(re.fullmatch("-[aeinopqsvz]*[mFCct]", arg))
    return arg == "-o"
