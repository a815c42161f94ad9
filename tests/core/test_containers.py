"""Containers in which a label has a field, or a column for each class."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from sklearn_thresh import CSCut
from sklearn_thresh._core.inputs import check_training_set
from sklearn_thresh.datasets import align_scores


def rows(n_labels):
    rng = np.random.default_rng(0)
    p = pd.DataFrame(rng.random((40, n_labels)), columns=list("cab")[:n_labels])
    return p, (p > rng.random(p.shape)).astype(int)


def class_frames(p):
    return {name: pd.DataFrame({1: p[name], 0: 1 - p[name]}) for name in p}


def struct(p):
    return pl.DataFrame(p.to_dict("list")).select(scores=pl.struct(pl.all()))


FORMS = {
    "dict": class_frames,
    "arrays": lambda p: {name: np.c_[1 - p[name], p[name]] for name in p},
    "side by side": lambda p: pd.concat(class_frames(p), axis=1),
    "struct": struct,
    "series": lambda p: struct(p)["scores"],
}


@pytest.mark.parametrize("n_labels", [2, 3])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_is_the_plain_frame(form, n_labels):
    p, y = rows(n_labels)
    assert_array_equal(check_training_set(form(p), struct(y)).scores.matrix, p)
    model, expected = CSCut().fit(form(p), y[sorted(y)]), CSCut().fit(p, y).predict(p)
    assert list(model.classes_) == list(p)
    assert_array_equal(model.predict(form(p[sorted(p)])), expected)


def test_scorers_of_two_labels_stay_scorers():
    p, y = rows(2)
    arrays = FORMS["arrays"](p)
    for X in arrays, arrays | {"third": arrays["a"]}:
        for truth in y.to_numpy(), y.to_numpy().tolist(), y.add_prefix("is "):
            assert check_training_set(X, truth).scorer_names == tuple(X)
    each = [FORMS["side by side"](p), struct(p / 2)]
    assert_array_equal(check_training_set(each, y).scores.matrix, np.c_[p, p / 2])


def test_logits_and_two_readings_are_refused():
    p, y = rows(3)
    with pytest.raises(ValueError, match="not the probabilities of 0 and 1"):
        CSCut().fit(FORMS["side by side"](p) * 3, y)
    p, y = rows(2)
    with pytest.raises(ValueError, match="could be two scorers"):
        check_training_set(class_frames(p), y.to_numpy())


@pytest.mark.parametrize("form", [sp.dok_array, sp.dok_matrix])
def test_a_dok_matrix_is_no_dict_of_scorers(form):
    rng = np.random.default_rng(0)
    y = 1 * (rng.random((60, 3)) < 0.4)
    X = (y + rng.random(y.shape)) * (rng.random(y.shape) < 0.8)
    model, plain = (CSCut().fit(each(X), each(y)) for each in (form, sp.csr_array))
    assert check_training_set(form(X), y).scorer_names is None
    assert_array_equal(model.thresholds_, plain.thresholds_)
    assert_array_equal(model.predict(form(X)).toarray(), plain.predict(X).toarray())
    aligned = align_scores(form(X), form(y))
    assert_array_equal(sp.csr_array(aligned.target).toarray(), y)
