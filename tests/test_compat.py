"""`make test-oldest` tries the very versions that the project claims."""

import re
import tomllib
from pathlib import Path

from packaging.version import Version

ROOT = Path(__file__).resolve().parents[1]


def test_every_lower_bound_is_pinned():
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    project = pyproject["project"]
    claimed = project["dependencies"].copy()
    for extra in "plot", "cli", "dask", "onnx":
        claimed += project["optional-dependencies"][extra]
    bounds = re.findall(r"^([\w-]+)(?:\[.*\])?>=([\d.]+)", "\n".join(claimed), re.M)
    pins = (ROOT / "tests/compat/oldest.txt").read_text(encoding="utf-8")
    pinned = re.findall(r"^([\w-]+)==([\d.]*\d)", pins, re.M)
    assert as_versions(pinned) == as_versions(bounds)


def as_versions(pairs):
    return {name: Version(number) for name, number in pairs}
