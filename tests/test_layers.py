"""Imports point one way, and a plain identification loads no heavy library."""

import ast
import subprocess
import sys
from pathlib import Path

import networkx

import idme_asp

ROOT = Path(__file__).parent.parent
LAYERS = [
    "errors",
    "progress",
    "problem",
    "expression",
    "printing",
    "numeric",
    "export",
    "formula",
    "models",
    "kernel",
    "refutation",
    "search",
    "explanation",
    "result",
    "counterfactuals",
    "identification",
    "drawing",
    "listing",
    "suggestion",
    "adjustment",
    "data",
    "learning",
    "inference",
    "bounding",
    "checks",
    "estimation",
    "batch",
    "experiments",
    "cli",
]


def test_each_package_imports_only_from_those_before_it():
    upward = []
    for path in (ROOT / "idme_asp").rglob("*.py"):
        layer = path.relative_to(ROOT / "idme_asp").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if layer in LAYERS else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("idme_asp."):
                used = node.module.split(".")[1]
                upward += [(path.name, used)] * (LAYERS.index(used) > LAYERS.index(layer))
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for type checkers, count too."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.glob("idme_asp/**/*.py")
    }
    imports = networkx.DiGraph()
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                named = {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
                imports.add_edges_from((module, other) for other in named & paths.keys())
    assert len(imports) > 100 and next(networkx.simple_cycles(imports), None) is None


def test_every_public_name_can_be_imported():
    names = {name: getattr(idme_asp, name) for name in idme_asp.__all__}
    assert {"Problem", "bounds", "check", "estimate", "identify", "run_batch", "verify"} <= names.keys()


def test_two_proxies_need_no_numerical_library():
    script = (
        "import sys; from idme_asp.cli.main import main; main(['identify', 'instances/paper/fig1c.toml']);"
        "sys.exit(any(name in sys.modules for name in ('numpy', 'sympy', 'networkx', 'pandas', 'flint')))"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True)
    assert run.returncode == 0 and b"identified-if" in run.stdout
