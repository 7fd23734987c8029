"""Imports point one way, as docs/architecture.md says."""

import ast

from tests.support import ROOT

LAYERS = ["cli", "sklearn", "interop", "device", "fitting", "report", "data", "codegen", "model", "solver", "base"]
BASE = {"errors", "types", "files", "kernel", "alphas"}


def layer(module):
    name = module.split(".")[1]
    return LAYERS.index(name if name in LAYERS else "base" if name in BASE else "model")


def test_no_module_imports_from_a_layer_above_it():
    files = [path for folder in ("svmkit", "codegen") for path in (ROOT / folder).rglob("*.py")]
    upward = []
    for path in files:
        module = "svmkit." + ".".join(path.relative_to(ROOT).with_suffix("").parts).removeprefix("svmkit.")
        if module in ("svmkit.__init__", "svmkit.__main__"):
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            imported = node.module if isinstance(node, ast.ImportFrom) else ""
            if imported.startswith("svmkit.") and layer(imported) < layer(module):
                upward.append(f"{module} imports {imported}")
    assert len(files) > 100
    assert not upward
