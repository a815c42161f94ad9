"""Checks of what every thresholder promises, for the authors of new ones.

The package's own thresholders pass the same checks. They need no test framework.
"""

import pickle
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from unittest.mock import patch

import numpy as np
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score

from ._core.names import with_names
from ._core.params import is_option
from ._core.typing import Array
from .base import BaseThresholder
from .cuts import BayesCut
from .metrics import NAMED_METRICS, UnmetTargetWarning

__all__ = ["check_thresholder", "thresholder_checks"]

_CHECKS: list[Callable[[Any], None]] = []


def thresholder_checks() -> list[Callable[[Any], None]]:
    """List the checks, so that a test framework can run each as a test.

    Returns
    -------
    list of callables
        Each takes an unfitted thresholder, leaves it as it is, and raises if the
        thresholder breaks the promise that the check is named after.

    Examples
    --------
    >>> from sklearn_thresh.estimator_checks import thresholder_checks
    >>> thresholder_checks()[0].__name__
    'check_it_beats_guessing_on_new_rows'
    """
    return _CHECKS.copy()


def check_thresholder(thresholder: BaseThresholder) -> None:
    """Run all of :func:`thresholder_checks`.

    Parameters
    ----------
    thresholder : thresholder
        An unfitted instance, with its `random_state` set if it has one.

    Raises
    ------
    ExceptionGroup
        Of the failures, each with its check's name as a note.

    Examples
    --------
    >>> from sklearn_thresh import SCut
    >>> from sklearn_thresh.estimator_checks import check_thresholder
    >>> check_thresholder(SCut())
    """
    failures = []
    for check in _CHECKS:
        try:
            check(thresholder)
        except Exception as error:
            error.add_note(check.__name__)
            failures.append(error)
    if failures:
        raise ExceptionGroup(f"{thresholder!r} failed {len(failures)} checks", failures)


def _check(function: Callable[[Any, Array, Array], None]) -> None:
    """Register a check, which gets a clone, and scores and labels of its own."""

    def check(thresholder: Any) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The labels .* have many high scores")
            warnings.filterwarnings("ignore", category=UnmetTargetWarning)
            function(clone(thresholder), *_make_rows(80))

    check.__name__ = function.__name__
    _CHECKS.append(check)


def _make_rows(n_rows: int, seed: int = 0) -> tuple[Array, Array]:
    """Return scores that are fair probabilities too, a tenth of them 0, and labels."""
    rng = np.random.default_rng(seed)
    y = (rng.random((n_rows, 5)) < [0.5, 0.3, 0.3, 0.2, 0.1]).astype(int)
    scores = np.where(y, rng.beta(5, 1.5, y.shape), rng.beta(1, 5, y.shape))
    return np.where(scores < 0.03, 0, scores).astype(np.float32), y


@contextmanager
def _refusal(words: str, kind: type[Exception] = ValueError) -> Iterator[None]:
    try:
        yield
    except kind as error:
        if not re.search(words, str(error)):
            raise AssertionError(f"{error!r} does not say {words!r}.") from error
    else:
        raise AssertionError(f"Expected a {kind.__name__} that says {words!r}.")


@_check
def check_it_beats_guessing_on_new_rows(model: Any, X: Array, y: Array) -> None:
    new, truth = _make_rows(300, seed=1)
    predicted = model.fit(*_make_rows(300)).predict(new)
    assert_array_equal(np.unique(predicted), [0, 1])
    assert_array_equal(model.transform(new), predicted)
    # Guessing reaches 0.5 at best, by knowing which labels are frequent.
    assert f1_score(truth, predicted, average="micro") > 0.6
    if is_option(model.metric, ["f1_micro_macro"]):
        both = [f1_score(truth, predicted, average=a) for a in ("micro", "macro")]
        assert_allclose(model.score(new, truth), np.mean(both))


@_check
def check_it_beats_guessing_by_every_metric(model: Any, X: Array, y: Array) -> None:
    new, truth = _make_rows(300, seed=1)
    for name, metric in NAMED_METRICS.items():
        predicted = model.set_params(metric=name).fit(X, y).predict(new)
        # The same predictions, given to the wrong rows.
        by_luck = metric(truth, np.roll(predicted, 1, axis=0))
        assert model.score(new, truth) > by_luck + 0.08, name


@_check
def check_clone_pickle_and_seed_reproduce(model: Any, X: Array, y: Array) -> None:
    params, state = repr(model), pickle.dumps(np.random.get_state())  # noqa: NPY002
    expected = model.fit(X, y).predict(X)
    assert repr(model) == params
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
    # Only the state goes through pickle, which cannot find a class in a function.
    restored = object.__new__(type(model))
    restored.__setstate__(pickle.loads(pickle.dumps(model.__getstate__())))
    assert_array_equal(restored.predict(X), expected)
    assert_array_equal(clone(model).fit(X, y).predict(X), expected)


@_check
def check_sparse_equals_dense(model: Any, X: Array, y: Array) -> None:
    expected = model.fit(X, y).predict(X)
    for form in sp.csr_matrix, sp.csc_array, sp.coo_array:
        predicted = model.fit(form(X), form(y)).predict(form(X))
        assert_array_equal(predicted.toarray(), expected)
        assert_array_equal(model.predict(X).toarray(), expected)


@_check
def check_inputs_are_untouched(model: Any, X: Array, y: Array) -> None:
    # Unsorted indices and stored zeros invite clean-ups in place.
    columns, starts = np.tile(np.arange(5)[::-1], 80), np.arange(81) * 5
    messy = [sp.csr_array((m[:, ::-1].ravel(), columns, starts)) for m in (X, y)]
    weight = np.linspace(0, 2, 80)
    parts = [getattr(m, name) for m in messy for name in ("data", "indices", "indptr")]
    arrays = [X, y, weight, *parts]
    copies = [array.copy() for array in arrays]
    for array in arrays:
        array.flags.writeable = False
    dense = model.fit(X, y, sample_weight=weight).predict(X)
    sparse = model.fit(*messy, sample_weight=weight).predict(messy[0])
    assert_array_equal(sparse.toarray(), dense)
    for array, copy in zip(arrays, copies, strict=True):
        assert_array_equal(array, copy)


@_check
def check_zero_weight_equals_a_dropped_row(model: Any, X: Array, y: Array) -> None:
    weight = np.tile([1.0, 2.0, 0.0, 1.0], 20)
    kept = weight > 0
    expected = model.fit(X[kept], y[kept], sample_weight=weight[kept]).predict(X)
    assert_array_equal(model.fit(X, y, sample_weight=weight).predict(X), expected)


@_check
def check_rows_are_independent(model: Any, X: Array, y: Array) -> None:
    whole = model.fit(X, y).predict(X)
    if not model._description.needs_whole_batch:
        assert_array_equal(np.vstack([model.predict(row[None]) for row in X]), whole)


@_check
def check_columns_are_aligned_by_name(model: Any, X: Array, y: Array) -> None:
    names, expected = list("dacbe"), model.fit(X, y).predict(X)
    X_back, y_back = (with_names(m[:, ::-1], names[::-1]) for m in (X, y))
    model.fit(with_names(X, names), y_back)
    assert list(model.classes_) == list(model.get_feature_names_out()) == names
    assert_array_equal(model.predict(X_back), expected)
    with _refusal(r"missing \['d'\]"):
        model.predict(with_names(X[:, 1:], names[1:]))


@_check
def check_row_limits(model: Any, X: Array, y: Array) -> None:
    if "min_labels" not in model.get_params():
        return
    X = X.clip(min=0.01) if isinstance(model, BayesCut) else X - 0.3
    counts = model.set_params(min_labels=1, max_labels=2).fit(X, y).predict(X).sum(1)
    assert set(counts) <= {1, 2}


@_check
def check_unusual_but_ordinary_input(model: Any, X: Array, y: Array) -> None:
    cases = {
        "one row": (X[:1], y[:1]),
        "two rows": (X[:2], y[:2]),
        "one label": (X[:, :1], y[:, :1]),
        "1-d y": (X[:, :1], y[:, 0]),
        "no positives": (X, 0 * y),
        "no negatives": (X, 0 * y + 1),
        "a label without positives": (X, y * [1, 1, 0, 1, 1]),
        "a label without scores": (X * [1, 0, 1, 1, 1], y),
        "empty rows": (X * (np.arange(80) % 2)[:, None], y),
        "no scores": (sp.csr_array(X.shape), y),
        "constant scores": (0 * X + 0.5, y),
        "float16": (X.astype(np.float16), y.astype(bool)),
    }
    if not isinstance(model, BayesCut):
        cases["log-probabilities"] = np.log(X / X.max() + 1e-9).clip(max=0), y
        cases["huge scores"] = X * 1e30, y
        cases["integer votes"] = (X * 5).astype(int).tolist(), y.tolist()
    for name, (scores, truth) in cases.items():
        assert model.fit(scores, truth).predict(scores).shape == np.shape(scores), name
        assert np.isfinite(model.score(scores, truth)), name


@_check
def check_bad_input_is_refused(model: Any, X: Array, y: Array) -> None:
    cases = {
        "NaN": (np.where(y, np.nan, X), y),
        "infinity": (sp.csr_array(np.where(y, np.inf, X)), y),
        "inconsistent numbers of samples": (X[1:], y),
        "one score for each label": (X[:, 1:], y),
        "holds 2": (X, 2 * y),
        "holds -1": (X, 2 * y - 1),
        "swapped": (y, X),
        "lists of tags": (X[:2], [["a"], ["a", "b"]]),
        "0 sample": (X[:0], y[:0]),
        "must not be negative": (X, y, -np.ones(80)),
        "one weight for each row": (X, y, np.ones(3)),
        "one group for each row": (X, y, None, [1, 2]),
    }
    for words, arguments in cases.items():
        with _refusal(words):
            model.fit(*arguments)
        with _refusal("not fitted", NotFittedError):
            model.predict(X)


@_check
def check_every_parameter_is_checked(model: Any, X: Array, y: Array) -> None:
    unchecked = {"n_jobs", "verbose", "random_state"}
    for name in set(model.get_params(deep=False)) - unchecked:
        with _refusal("nonsense"):
            clone(model).set_params(**{name: "nonsense"}).fit(X, y)


@_check
def check_an_interrupted_fit_changes_nothing(model: Any, X: Array, y: Array) -> None:
    expected, fit = model.fit(X, y).predict(X), type(model)._fit

    def interrupted(*arguments: Any) -> None:
        fit(*arguments)
        raise KeyboardInterrupt

    with patch.object(type(model), "_fit", interrupted), suppress(KeyboardInterrupt):
        model.fit(X[:, :2] / 2, y[:, :2])
    assert_array_equal(model.predict(X), expected)
