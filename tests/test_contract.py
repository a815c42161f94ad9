"""What every thresholder promises."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score

from sklearn_thresh.metrics._named import NAMED_METRICS

NAMES = ["d", "a", "c", "b", "e"]


@pytest.fixture
def model(thresholder_class, make):
    return make(thresholder_class)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    y = (rng.random((80, 5)) < [0.5, 0.3, 0.3, 0.2, 0.1]).astype(int)
    scores = np.maximum(0.5 * y + rng.normal(0.1, 0.2, y.shape), 0)
    return scores.astype(np.float32), y


def test_learns_something(model, data):
    X, y = data
    predicted = model.fit(X, y).predict(X)
    assert predicted.shape == y.shape
    assert set(np.unique(predicted)) <= {0, 1}
    assert_array_equal(model.transform(X), predicted)
    mean = np.mean([f1_score(y, predicted, average=a) for a in ("micro", "macro")])
    assert model.score(X, y) == pytest.approx(mean)
    assert mean > f1_score(
        y, np.zeros_like(y) + np.eye(5, dtype=int)[4], average="micro"
    )


def test_clone_pickle_and_seed_reproduce(model, data):
    X, y = data
    params, global_state = repr(model), np.random.get_state()[1].copy()  # noqa: NPY002
    expected = model.fit(X, y).predict(X)
    assert repr(model) == params
    assert_array_equal(np.random.get_state()[1], global_state)  # noqa: NPY002
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), expected)
    assert_array_equal(clone(model).fit(X, y).predict(X), expected)


@pytest.mark.parametrize("form", [sp.csr_matrix, sp.csc_array, sp.coo_array])
def test_sparse_equals_dense(model, data, form):
    X, y = data
    expected = clone(model).fit(X, y).predict(X)
    predicted = model.fit(form(X), form(y)).predict(form(X))
    assert sp.issparse(predicted)
    assert_array_equal(predicted.toarray(), expected)
    assert_array_equal(model.predict(X).toarray(), expected)


def test_inputs_are_untouched(model, data):
    X, y = data
    # Unsorted indices and stored zeros invite clean-ups in place.
    columns, starts = np.tile(np.arange(5)[::-1], 80), np.arange(81) * 5
    messy = [sp.csr_array((m[:, ::-1].ravel(), columns, starts)) for m in data]
    weight = np.linspace(0, 2, 80)
    parts = [getattr(m, name) for m in messy for name in ("data", "indices", "indptr")]
    arrays = [X, y, weight, *parts]
    copies = [array.copy() for array in arrays]
    for array in arrays:
        array.flags.writeable = False
    dense = clone(model).fit(X, y, sample_weight=weight).predict(X)
    sparse = model.fit(*messy, sample_weight=weight).predict(messy[0])
    assert_array_equal(sparse.toarray(), dense)
    for array, copy in zip(arrays, copies, strict=True):
        assert_array_equal(array, copy)


def test_zero_weight_equals_a_dropped_row(model, data):
    X, y = data
    weight = np.tile([1.0, 2.0, 0.0, 1.0], 20)
    kept = weight > 0
    expected = clone(model).fit(X[kept], y[kept], sample_weight=weight[kept]).predict(X)
    assert_array_equal(model.fit(X, y, sample_weight=weight).predict(X), expected)


def test_rows_are_independent_unless_the_docs_say_otherwise(model, data):
    X, y = data
    whole = model.fit(X, y).predict(X)
    if model._needs_whole_batch:
        assert "other rows" in model.__doc__
    else:
        assert_array_equal(np.vstack([model.predict(row[None]) for row in X]), whole)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_are_aligned_by_name(model, data, frame):
    X, y = data
    scores, truth = (frame(dict(zip(NAMES, m.T, strict=True))) for m in data)
    expected = clone(model).fit(X, y)
    model.fit(scores, truth[sorted(NAMES)])
    assert list(model.classes_) == list(model.get_feature_names_out()) == NAMES
    assert_array_equal(model.predict(scores[sorted(NAMES)]), expected.predict(X))
    assert model.score(scores, truth[NAMES[::-1]]) == expected.score(X, y)
    assert list(model.set_output(transform="pandas").transform(scores)) == NAMES
    assert isinstance(model.predict(scores), np.ndarray)
    with pytest.raises(ValueError, match=r"missing \['d'\]"):
        model.predict(scores[NAMES[1:]])


def test_row_limits(model, data):
    X, y = data
    signed = X - 0.3
    counts = model.set_params(min_labels=1, max_labels=2).fit(signed, y).predict(signed)
    assert set(counts.sum(axis=1)) <= {1, 2}


@pytest.mark.parametrize("metric", NAMED_METRICS)
def test_every_named_metric(model, data, metric):
    X, y = data
    model.set_params(metric=metric).fit(X, y)
    assert model.score(X, y) > NAMED_METRICS[metric](y, 1 - y)


ORDINARY = {
    "one row": lambda X, y: (X[:1], y[:1]),
    "two rows": lambda X, y: (X[:2], y[:2]),
    "one label": lambda X, y: (X[:, :1], y[:, :1]),
    "1-d y": lambda X, y: (X[:, :1], y[:, 0]),
    "no positives": lambda X, y: (X, 0 * y),
    "no negatives": lambda X, y: (X, 0 * y + 1),
    "a label without positives": lambda X, y: (X, y * [1, 1, 0, 1, 1]),
    "a label without scores": lambda X, y: (X * [1, 0, 1, 1, 1], y),
    "empty rows": lambda X, y: (X * (np.arange(80) % 2)[:, None], y),
    "no scores": lambda X, y: (sp.csr_array(X.shape), y),
    "constant scores": lambda X, y: (0 * X + 0.5, y),
    "log-probabilities": lambda X, y: (np.log(X / X.max() + 1e-9).clip(max=0), y),
    "huge scores": lambda X, y: (X * 1e30, y),
    "float16": lambda X, y: (X.astype(np.float16), y.astype(bool)),
    "integer votes": lambda X, y: ((X * 5).astype(int).tolist(), y.tolist()),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_unusual_but_ordinary_input(model, data, case):
    X, y = ORDINARY[case](*data)
    assert model.fit(X, y).predict(X).shape == np.shape(X)
    assert 0 <= model.score(X, y) <= 1


BAD_INPUT = {
    "NaN": lambda X, y: (np.where(y, np.nan, X), y),
    "infinity": lambda X, y: (sp.csr_array(np.where(y, np.inf, X)), y),
    "inconsistent numbers of samples": lambda X, y: (X[1:], y),
    "one score for each label": lambda X, y: (X[:, 1:], y),
    "holds 2": lambda X, y: (X, 2 * y),
    "holds -1": lambda X, y: (X, 2 * y - 1),
    "swapped": lambda X, y: (y, X),
    "lists of tags": lambda X, y: (X[:2], [["a"], ["a", "b"]]),
    "0 sample": lambda X, y: (X[:0], y[:0]),
    "must not be negative": lambda X, y: (X, y, -np.ones(80)),
    "one weight for each row": lambda X, y: (X, y, np.ones(3)),
    "one group for each row": lambda X, y: (X, y, None, [1, 2]),
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input(model, data, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*BAD_INPUT[message](*data))
    with pytest.raises(NotFittedError):
        model.predict(data[0])


def test_every_parameter_is_checked(model, data):
    unchecked = {"n_jobs", "verbose", "random_state"}
    for name in set(model.get_params(deep=False)) - unchecked:
        with pytest.raises(ValueError, match="nonsense"):
            clone(model).set_params(**{name: "nonsense"}).fit(*data)


def test_an_interrupted_fit_keeps_the_earlier_model(model, data, monkeypatch):
    X, y = data
    expected = model.fit(X, y).predict(X)
    fit = type(model)._fit

    def interrupted(self, *args):
        fit(self, *args)
        raise KeyboardInterrupt

    monkeypatch.setattr(type(model), "_fit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:, :2], 1 - y[:, :2])
    assert_array_equal(model.predict(X), expected)


def test_unpickling_and_predicting_import_no_torch(public, make, data, tmp_path):
    X, y = data
    base = public["sklearn_thresh.BaseThresholder"]
    classes = {c for c in public.values() if isinstance(c, type) and base in c.__mro__}
    models = [make(cls).fit(X, y) for cls in classes - {base}]
    (tmp_path / "models").write_bytes(pickle.dumps((X, models)))
    program = (
        "import pickle, sys; X, models = pickle.load(open(sys.argv[1], 'rb'));"
        "[model.predict(X) for model in models]; print('torch' in sys.modules)"
    )
    command = [sys.executable, "-c", program, tmp_path / "models"]
    assert subprocess.check_output(command, text=True).strip() == "False"
