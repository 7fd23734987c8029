"""Imports point one way and form no cycle, as docs/architecture.md says."""

import ast
import graphlib
import re
from importlib.util import resolve_name

import pytest

from tests.support import ROOT

LAYERS = "cli sklearn interop workflow device report fitting data codegen model signals solver".split()  # noqa: SIM905


def module_name(path):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    return name if name.startswith("svmkit") else f"svmkit.{name}"


FILES = {module_name(path): path for folder in ("svmkit", "codegen") for path in (ROOT / folder).rglob("*.py")}


def imports(source, package):
    """Every module of svmkit's that the source names: at the top, in a function, for typing alone, or in a call."""
    named = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            named += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            named += [f"{base}.{alias.name}" if f"{base}.{alias.name}" in FILES else base for alias in node.names]
        elif isinstance(node, ast.Call) and re.search("import_module|__import__", ast.unparse(node.func)):
            named += [argument.value for argument in node.args if isinstance(argument, ast.Constant)]
    return {name for name in named if name in FILES and name != "svmkit"}


GRAPH = {
    name: imports(path.read_text(encoding="utf-8"), module_name(path.with_name("__init__.py")))
    for name, path in FILES.items()
    if name not in ("svmkit", "svmkit.__main__")
}


def layer(module):
    name = module.split(".")[1]
    return LAYERS.index(name) if name in LAYERS else len(LAYERS)


@pytest.mark.parametrize(
    "source",
    [
        "import svmkit.report.page",
        "from svmkit.report import page",
        "from ..report.page import report_page",
        "def late():\n    from svmkit.report.page import report_page",
        "importlib.import_module('svmkit.report.page')",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert imports(source, "svmkit.fitting") == {"svmkit.report.page"}


def test_no_module_imports_from_a_layer_above_it():
    assert len(GRAPH) > 100
    assert not [(module, other) for module in GRAPH for other in GRAPH[module] if layer(other) < layer(module)]


def test_there_is_no_cycle():
    graphlib.TopologicalSorter(GRAPH).prepare()


@pytest.mark.parametrize(("user", "unused"), [("device", "report"), ("fitting.full_model", "fitting.shrinking")])
def test_neighbours_stay_apart(user, unused):
    used = {other for module in GRAPH if module.startswith(f"svmkit.{user}") for other in GRAPH[module]}
    assert used and not [other for other in used if other.startswith(f"svmkit.{unused}")]


def test_nothing_inside_goes_through_the_public_names():
    inner = (path.read_text(encoding="utf-8") for name, path in FILES.items() if name != "svmkit")
    taken = {
        name for text in inner for line in re.findall(r"from svmkit import (.*)", text) for name in line.split(", ")
    }
    assert {name for name in taken if f"svmkit.{name}" not in FILES} == {"__version__"}


def test_the_page_names_only_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    files = [path.as_posix() for top in ("svmkit", "codegen", "tests") for path in (ROOT / top).rglob("*")]
    named = re.findall(r"`([\w/]+\.(?:py|json|h\.jinja))`", page)
    assert len(named) > 20 and not [name for name in named if not any(file.endswith(f"/{name}") for file in files)]
