import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from sklearn_thresh.supervision import LabelImputer
from sklearn_thresh.supervision._mixture import BernoulliMixture


def hide(y, share, rng):
    is_unknown = rng.random(y.shape) < share
    return np.where(is_unknown, np.nan, y), is_unknown


def test_the_mixture_leaves_a_cell_out_of_its_own_evidence():
    rng = np.random.default_rng(0)
    shares, rates = np.array([0.2, 0.3, 0.5]), rng.uniform(0.1, 0.9, (3, 4))
    row = np.array([1, 0, np.nan, 1])
    found = BernoulliMixture(np.log(shares), rates).predict(
        1.0 * (row == 1)[None], 1.0 * (row == 0)[None]
    )
    for label in range(4):
        others = np.where(row == 1, rates, np.where(row == 0, 1 - rates, 1))
        weights = shares * np.delete(others, label, axis=1).prod(axis=1)
        assert found[0, label] == pytest.approx(
            weights @ rates[:, label] / weights.sum()
        )


def test_it_learns_exclusive_or_and_keeps_the_uncertainty():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 2000)) < 0.5
    holes, is_unknown = hide(y := np.c_[a, b, a ^ b], 0.25, rng)
    filled = LabelImputer(random_state=0).fit_transform(holes)
    assert_array_equal(filled[~is_unknown], y[~is_unknown])
    n_unknown = is_unknown.sum(axis=1, keepdims=True)
    assert np.abs(filled - y)[is_unknown & (n_unknown == 1)].mean() < 0.1
    assert np.abs(filled - 0.5)[is_unknown & (n_unknown > 1)].mean() < 0.15


def test_labels_never_known_together_say_nothing_of_each_other():
    rng = np.random.default_rng(0)
    y = np.repeat(rng.random((1200, 2)) < 0.3, 3, axis=1).astype(float)
    y[:600, 3:] = y[600:, :3] = np.nan
    filled = LabelImputer(random_state=0).fit_transform(y)
    assert np.ptp(filled[:600, 3:], axis=0).max() < 1e-5


@pytest.mark.parametrize("kind", ["scores", "features", "estimator"])
def test_scores_and_features_give_the_true_probabilities(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 4))
    true = expit(3 * X - 1)
    holes, is_unknown = hide(rng.random(X.shape) < true, 0.4, rng)
    model = OneVsRestClassifier(LogisticRegression()) if kind == "estimator" else None
    imputer = LabelImputer(4, estimator=model, random_state=0)
    given = {"scores" if kind == "scores" else "features": X}
    for filled in (
        imputer.fit_transform(holes, **given),
        imputer.transform(holes, **given),
    ):
        assert np.abs(filled - true)[is_unknown].mean() < 0.07
    with pytest.raises(ValueError, match="both fit and transform"):
        imputer.transform(holes)


def test_draws_keep_a_rare_label_as_frequent_as_it_is():
    rng = np.random.default_rng(0)
    holes, is_unknown = hide(rng.random((3000, 3)) < 0.1, 0.5, rng)
    imputer = LabelImputer(4, sample_posterior=True, random_state=0)
    drawn = imputer.fit_transform(holes)
    assert set(np.unique(drawn)) == {0, 1}
    assert drawn[is_unknown].mean() == pytest.approx(0.1, abs=0.03)
    assert_allclose(imputer.fit_transform(sp.csr_array(holes)).toarray(), drawn)


def test_binary_features_with_gaps_in_a_pipeline():
    rng = np.random.default_rng(0)
    target = rng.random(600) < 0.5
    holes, _ = hide(target[:, None] ^ (rng.random((600, 6)) < 0.05), 0.4, rng)
    X = pd.DataFrame(holes, columns=list("abcdef")).astype("Float32")
    pipe = make_pipeline(LabelImputer(random_state=0), LogisticRegression())
    pipe.set_output(transform="pandas").fit(X[:400], target[:400])
    assert pipe.score(X[400:], target[400:]) > 0.9
    assert list(pipe[0].transform(X)) == list(X)
