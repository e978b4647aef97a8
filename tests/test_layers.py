"""Imports point one way. Those inside functions count, and those made only for types."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import gpuimg_cli

PACKAGE = Path(gpuimg_cli.__file__).parent

#: From the top. A module belongs to the longest name that fits it, and imports only from its row and below.
LAYERS = [
    "__main__",
    "cli",
    "batch.cluster",
    "batch.processes",
    "batch",
    "api",
    "engine",
    "chain",
    "render",
    "settings",
    "formats",
    "ops",
    "operation",
    "formula",
    "traverse",
    "backends",
    "lengths",
    "params",
    "model",
    "arrays",
    "cores",
    "timing",
    "errors",
]


def imports(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def depth(name):
    """The package's own names are those of `api`."""
    fitting = [layer for layer in LAYERS if f"{name}.".startswith(f"gpuimg_cli.{layer}.")]
    return LAYERS.index(max(fitting, key=len, default="api"))


def upward(module, source):
    ours = {name for name in imports(source, module.rpartition(".")[0]) if name.split(".")[0] == "gpuimg_cli"}
    return sorted(name for name in ours - {"gpuimg_cli.__version__"} if depth(name) < depth(module))


def test_every_module_has_a_layer():
    found = {path.stem for path in PACKAGE.iterdir() if path.suffix == ".py" or any(path.glob("*.py"))}
    assert found - {"__init__"} == {layer.split(".")[0] for layer in LAYERS}


def test_imports_point_down():
    modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }
    faults = {module: upward(module, path.read_text("utf-8")) for module, path in modules.items()}
    assert {module: names for module, names in faults.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n from ... import formats",
        "from ...cli.console import error",
        "import gpuimg_cli",
        "from ... import read",
    ],
)
def test_an_import_from_above_is_found(source):
    assert upward("gpuimg_cli.ops.median.cuda", source)
