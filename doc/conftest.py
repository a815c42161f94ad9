"""Settings for the code in the manual."""

import pytest

# tests/test_manual.py runs these, with room for their figures to vary.
collect_ignore = ["recipes"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
