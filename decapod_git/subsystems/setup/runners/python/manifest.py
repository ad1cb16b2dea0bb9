"""What a project's pyproject.toml, setup.cfg and setup.py say of the package. Nothing is run."""

import ast
import configparser
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from decapod_git.subsystems.setup.runners.project import Project, strings, table
from decapod_git.subsystems.syntax import python_ast

_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*($|[\[<>=!~;@(#\\])")
_MAKES_A_VERSION = r"setuptools[-_]scm|scm_version|hatch-vcs|versioningit|\bpbr\b|source = .scm"
_COMPILES = r"ext[-_]modules|cythonize|rust_extensions|setuptools-rust|cffi_modules|maturin"
_COMPILES += r"|mesonpy|scikit[-_]build"
NATIVE_FILE = r"\.(c|cc|cpp|cxx|pyx|rs)$"


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def names_in(requirements: Iterable[str]) -> set[str]:
    """The packages that those lines name. Options and paths name none."""
    return {normal(found[1]) for line in requirements if (found := _NAME.match(line))}


def read_ini(text: str) -> dict[str, dict[str, str]]:
    """Empty if it does not parse."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def read_python(text: str) -> ast.Module:
    """Empty if it does not parse."""
    return python_ast.parse(text) or ast.Module([], [])


def texts_in(node: ast.AST) -> list[str]:
    return strings([one.value for one in ast.walk(node) if isinstance(one, ast.Constant)])


class Manifest:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.pyproject = project.toml("pyproject.toml")
        self._cfg = read_ini(project.text("setup.cfg"))
        self._script = read_python(project.text("setup.py"))

    def tool(self, *keys: str) -> dict[str, Any]:
        return table(self.pyproject, "tool", *keys)

    def _argument(self, name: str) -> ast.AST | None:
        """What setup.py gives to `setup()`, through one variable at most."""
        nodes = list(ast.walk(self._script))
        calls = [one for one in nodes if isinstance(one, ast.Call)]
        calls = [call for call in calls if ast.unparse(call.func).endswith(("setup", "dict"))]
        given = [one.value for call in calls for one in call.keywords if one.arg == name]
        if not given:
            return None
        variable = ast.unparse(given[0])
        for node in nodes:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == variable:
                return node.value
        return given[0]

    def _texts_of(self, argument: str) -> list[str]:
        node = self._argument(argument)
        return texts_in(node) if node else []

    @cached_property
    def name(self) -> str | None:
        holders = [
            table(self.pyproject, "project"),
            self.tool("poetry"),
            table(self._cfg, "metadata"),
        ]
        names = strings([holder.get("name") for holder in holders]) + self._texts_of("name")
        return normal(names[0]) if names else None

    @cached_property
    def dependencies(self) -> set[str]:
        lines = strings(table(self.pyproject, "project").get("dependencies"))
        lines += self.tool("poetry", "dependencies").keys() - {"python"}
        lines += table(self._cfg, "options").get("install_requires", "").splitlines()
        return names_in(lines + self._texts_of("install_requires"))

    @cached_property
    def extras(self) -> dict[str, set[str]]:
        listed = table(self.pyproject, "project", "optional-dependencies") | self.tool(
            "poetry", "extras"
        )
        extras = {name: names_in(strings(lines)) for name, lines in listed.items()}
        for name in self.tool("setuptools", "dynamic", "optional-dependencies"):
            extras[name] = set()
        for name, text in table(self._cfg, "options.extras_require").items():
            extras[name] = names_in(text.splitlines())
        node = self._argument("extras_require")
        if isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and re.fullmatch(r"[\w.-]+", str(key.value)):
                    extras[str(key.value)] = names_in(texts_in(value))
        return extras

    @cached_property
    def groups(self) -> dict[str, set[str]]:
        """The standard dependency groups."""
        listed = table(self.pyproject, "dependency-groups")
        return {name: names_in(strings(lines)) for name, lines in listed.items()}

    @cached_property
    def tests_require(self) -> list[str]:
        """No installer reads these any more, so they have to be named to it."""
        lines = table(self._cfg, "options").get("tests_require", "").splitlines()
        return [
            line.strip() for line in lines + self._texts_of("tests_require") if names_in([line])
        ]

    @cached_property
    def is_package(self) -> bool:
        """Whether it is meant to be built. An application may only list what it needs."""
        if (
            self.tool("uv").get("package") is False
            or self.tool("poetry").get("package-mode") is False
        ):
            return False
        if self.tool("pdm").get("distribution") is False:
            return False
        if "setup" in self.project.text("setup.py") and "import" in self.project.text("setup.py"):
            return bool(re.search("setuptools|distutils|skbuild", self.project.text("setup.py")))
        is_built = "build-system" in self.pyproject or bool(self.tool("setuptools"))
        return self.name is not None and (is_built or self._has_entry_points)

    @property
    def _has_entry_points(self) -> bool:
        keys = table(self.pyproject, "project").keys() | self.tool("poetry").keys()
        if keys & {"scripts", "entry-points", "plugins"} or "options.entry_points" in self._cfg:
            return True
        return self._argument("entry_points") is not None

    @cached_property
    def build_text(self) -> str:
        return "\n".join(map(self.project.text, ("pyproject.toml", "setup.py", "setup.cfg")))

    @property
    def compiles(self) -> bool:
        is_told_to = re.search(_COMPILES, self.build_text) is not None
        return self.is_package and is_told_to and bool(self.project.matching(NATIVE_FILE))

    @property
    def needs_installing(self) -> bool:
        """Whether its source alone would not do: it needs others' code, or what a build makes."""
        dynamic = strings(table(self.pyproject, "project").get("dynamic"))
        if self.dependencies or "dependencies" in dynamic:
            return True
        if not self.is_package:
            return False
        if self.compiles or self._has_entry_points or self.tool("hatch", "build", "hooks"):
            return True
        if re.search(_MAKES_A_VERSION, self.build_text):
            return True
        computed = self._argument("install_requires")
        if computed and ast.unparse(computed) not in ("[]", "()"):
            return True
        texts = self.project.texts(self.project.matching(r"(__init__|version_*)\.py$"))
        return any(
            re.search(r"importlib[._]metadata|importlib import metadata", one) for one in texts
        )
