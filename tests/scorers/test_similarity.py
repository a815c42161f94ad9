"""Zero-shot scores, alone and beside a scorer that learns."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline, make_union

from sklearn_thresh import AutoThresholder, MultiLabelThresholdClassifier, SCut
from sklearn_thresh.scorers import KernelRidgeScorer, SimilarityScorer

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 200, 6))
X[0] = 0
# The last vector points at the wrong feature, which only true labels can show.
VECTORS = np.eye(6)[[0, 1, 5]] * [[1], [2], [3]]
Y, TRUTH = X[:, :3] > 0.5, NEW[:, :3] > 0.5
NAMED = pd.DataFrame(VECTORS, list("abc"), list("uvwxyz"))


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_scores_are_cosines_with_or_without_labels(form):
    scorer, expected = SimilarityScorer(form(VECTORS)), cosine_similarity(X, VECTORS)
    assert_allclose(scorer.fit_transform(form(X)), expected, atol=1e-6)
    assert_allclose(scorer.fit(NEW, ~TRUTH).transform(X), expected, atol=1e-6)


def test_labels_and_features_go_by_name():
    features = pd.DataFrame(X, columns=list("uvwxyz")).iloc[:, ::-1]
    y, expected = pd.DataFrame(Y, columns=list("cab")), cosine_similarity(X, VECTORS)
    with config_context(transform_output="pandas"):
        assert list(SimilarityScorer(NAMED).fit_transform(features)) == list("abc")
        found = SimilarityScorer(NAMED).fit_transform(features, y)
    assert list(found) == list("cab")
    assert_allclose(found[list("abc")], expected, atol=1e-6)


def test_the_classifier_scores_a_label_that_no_row_has():
    y = pd.DataFrame(np.where([0, 0, 1], np.nan, Y), columns=list("abc"))[list("cab")]
    model = MultiLabelThresholdClassifier(SimilarityScorer(NAMED), SCut(), cv=2)
    expected = cosine_similarity(NEW, VECTORS[[2, 0, 1]])
    assert_allclose(model.fit(X, y).predict_scores(NEW), expected, atol=1e-6)


@pytest.mark.usefixtures("brief_training")
def test_both_ways_of_adding_the_embeddings():
    union = make_union(SimilarityScorer(VECTORS), KernelRidgeScorer())
    pipeline = make_pipeline(union, AutoThresholder(random_state=0)).fit(X, Y)
    scores, new = (cosine_similarity(each, VECTORS).astype("f4") for each in (X, NEW))
    probe = KernelRidgeScorer()
    model = AutoThresholder(random_state=0).fit([scores, probe.fit_transform(X, Y)], Y)
    assert_array_equal(
        model.predict([new, probe.transform(NEW)]), pipeline.predict(NEW)
    )
    assert pipeline.score(NEW, TRUTH) > SCut().fit(scores, Y).score(new, TRUTH) + 0.1


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        (VECTORS[:2], "2 rows, and y has 3 labels"),
        (VECTORS[:, :4], "4 columns, and X has 6"),
        (list("abc"), "row of numbers"),
        (VECTORS * np.nan, "NaN"),
        (NAMED.rename({"a": "other"}), r"missing \['a'\]"),
        (NAMED.set_axis(list("def")), "no name in common"),
    ],
)
def test_bad_label_features(vectors, message):
    with pytest.raises(ValueError, match=message):
        SimilarityScorer(vectors).fit(X, pd.DataFrame(Y, columns=list("abc")))
