"""Imports point one way only, and enter a package through its ``__init__``."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import sklearn_thresh

ROOT = Path(sklearn_thresh.__file__).parent
LAYERS = [
    "_version _core",
    "metrics datasets",
    "_decision",
    "_description",
    "model_selection",
    "_search",
    "base",
    "_torch",
    "calibration",
    "cuts scorers multilabel",
    "neural context",
    "meta",
    "inspection supervision",
    "io plot estimator_checks",
    "cli distributed",
    "__init__ __main__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
SOURCES = sorted(path.relative_to(ROOT) for path in ROOT.rglob("*.py"))


def imported_modules(source):
    package = ".".join(["sklearn_thresh", *source.parent.parts])
    for node in ast.walk(ast.parse((ROOT / source).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("source", SOURCES, ids=str)
def test_imports(source):
    own = source.parts[0].removesuffix(".py")
    for top, *rest in imported_modules(source):
        if top == "sklearn_thresh" and rest[0] != own:
            assert LEVEL[rest[0]] < LEVEL[own], rest
            # The readers of tables need pandas, so their parent does not import them.
            depth = 3 if rest[:2] == ["datasets", "_tables"] else 2
            assert rest[0] == "_core" or len(rest) <= depth, rest
        if top in ("torch", "skorch"):
            assert "_torch" in source.parts
        # _safe_indexing is documented as public, despite its name.
        if top == "sklearn" and rest[-1:] != ["_safe_indexing"]:
            assert not any(part.startswith("_") for part in rest), rest


def test_importing_needs_no_more_than_predicting_does():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['arff', 'tqdm', 'onnx']));"
        "import sklearn_thresh as st; print(st.SCut(0.5).fit([[1]]).predict([[1]]))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True).strip()
        == "[[1]]"
    )
