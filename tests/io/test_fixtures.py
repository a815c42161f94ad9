"""Files that earlier releases saved must open, and predict as they did."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_thresh.io import load_thresholder
from sklearn_thresh.io._saving import VERSION

FOLDER = Path(__file__).parent / "fixtures"
MODELS = sorted(set(FOLDER.glob("*/*.npz")) - set(FOLDER.glob("*/*.expected.npz")))


def test_every_thresholder_has_a_fixture(thresholder_class):
    path = FOLDER / f"v{VERSION}" / f"{thresholder_class.__name__}.npz"
    assert path in MODELS, "run: python tests/io/make_fixtures.py"


@pytest.mark.parametrize("path", MODELS, ids=lambda p: f"{p.parent.name}-{p.stem}")
def test_fixture_predicts_as_it_did(path):
    model = load_thresholder(path)
    assert type(model).__name__ == path.stem
    assert list(model.classes_) == ["news", "café", "<b>", "=1+1"]
    with np.load(path.with_suffix(".expected.npz")) as expected:
        assert_array_equal(model.predict(expected["X"]), expected["predict"])
        if "predict_proba" in expected:
            probabilities = model.predict_proba(expected["X"])
            assert_allclose(probabilities, expected["predict_proba"], atol=1e-5)


def test_loading_and_predicting_need_no_torch_and_no_pickle():
    script = """
import sys
from sklearn_thresh.io import load_thresholder
events = []
sys.addaudithook(lambda event, _: event == "pickle.find_class" and events.append(event))
for path in sys.argv[1:]:
    load_thresholder(path).predict([[0.9, 0.1, 0.0, 0.4]])
print(events, {"torch", "skorch", "matplotlib"} & set(sys.modules))
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script, *MODELS], text=True
    )
    assert printed.strip() == "[] set()"
