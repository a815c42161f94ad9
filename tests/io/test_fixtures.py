"""What earlier releases stored must open, and answer as it did."""

import pickle
import subprocess
import sys
import tarfile
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from sklearn_thresh._core.stored import FORMAT_VERSION as VERSION
from sklearn_thresh.io import load_thresholder, save_thresholder

FOLDER = Path(__file__).parent / "fixtures"
NAMED = sorted(set(FOLDER.glob("*/*.npz")) - set(FOLDER.glob("*/*.expected.npz")))


@cache
def archived():
    """Map "v1/SCut-signed.npz" and the like to the file's content."""
    files = {}
    for path in sorted(FOLDER.glob("*/*.tar.xz")):
        with tarfile.open(path) as archive:
            for member in archive:
                name = f"{path.parent.name}/{member.name}"
                files[name] = archive.extractfile(member).read()
    return files


def stems(suffix):
    return [n.partition(".")[0] for n in archived() if n.partition(".")[2] == suffix]


def expected_of(stem):
    return dict(np.load(BytesIO(archived()[f"{stem}.expected.npz"])))


def assert_answers(model, expected):
    X = sp.csr_array(expected["X"]) if expected.get("is_sparse") else expected["X"]
    for method in {"predict", "predict_proba", "transform", "triage"} & set(expected):
        given = {key: expected[key] for key in {"segments"} & set(expected)}
        answer = getattr(model, method)(X, **given)
        answer = answer[1] if method == "triage" else answer
        answer = answer.toarray() if sp.issparse(answer) else answer
        assert_allclose(answer, expected[method], atol=1e-5, err_msg=method)


def test_every_estimator_has_a_fixture(estimator_class):
    prefix = f"v{VERSION}/{estimator_class.__name__}-"
    assert any(name.startswith(prefix) for name in archived()), "run make_fixtures.py"


@pytest.mark.parametrize("stem", stems("npz"))
def test_a_file_answers_as_it_did_and_can_be_saved_again(stem, tmp_path):
    path = tmp_path / "model.npz"
    path.write_bytes(archived()[f"{stem}.npz"])
    model = load_thresholder(path)
    assert_answers(model, expected_of(stem))
    save_thresholder(model, path)
    assert_answers(load_thresholder(path), expected_of(stem))


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 2 made these pickles")
@pytest.mark.parametrize("stem", stems("pickle"))
def test_a_pickle_answers_as_it_did_and_can_be_cloned(stem):
    expected = expected_of(stem)
    if stem.endswith("-features") and expected["sklearn"] != sklearn.__version__:
        pytest.skip("it may hold models of another scikit-learn")
    model = pickle.loads(archived()[f"{stem}.pickle"])
    assert_answers(model, expected)
    assert_answers(pickle.loads(pickle.dumps(model)), expected)
    assert repr(clone(model)) == repr(model)


@pytest.mark.parametrize("path", NAMED, ids=lambda path: path.stem)
def test_a_file_keeps_its_label_names(path):
    model = load_thresholder(path)
    assert type(model).__name__ == path.stem
    assert_array_equal(model.classes_, ["news", "café", "<b>", "=1+1"])
    assert_answers(model, dict(np.load(path.with_suffix(".expected.npz"))))


def test_loading_and_predicting_need_no_torch_and_no_pickle():
    script = """
import sys
from sklearn_thresh.io import load_thresholder
# Numba keeps its own compiled code in pickles.
from sklearn_thresh.calibration._kernels import neighbors
events = []
sys.addaudithook(lambda event, _: event == "pickle.find_class" and events.append(event))
for path in sys.argv[1:]:
    load_thresholder(path).predict([[0.9, 0.1, 0.0, 0.4]] * 10)
print(events, {"torch", "skorch", "matplotlib"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script, *NAMED], text=True)
    assert printed.strip() == "[] set()"
