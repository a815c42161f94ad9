"""A thresholder for each segment, where one site's scores run lower."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, KFold

from sklearn_thresh import CSCut, RuleThresholder, SCut, SegmentThresholder
from sklearn_thresh.metrics import PrecisionAtRecall, UnmetTargetWarning


def draw(n_north, n_south, seed):
    rng = np.random.default_rng(seed)
    sites = rng.permutation(["north"] * n_north + ["south"] * n_south)
    margins = rng.normal(-1, 2.5, (len(sites), 8))
    y = (rng.random(margins.shape) < expit(margins)).astype(int)
    return margins - 2 * (sites == "south")[:, None], y, sites


(X, Y, SITES), (NEW, TRUTH, NEW_SITES) = draw(400, 400, 0), draw(1500, 1500, 1)


def recalls(predicted):
    masks = (site == NEW_SITES for site in ("north", "south"))
    return [recall_score(TRUTH[m], predicted[m], average="micro") for m in masks]


@pytest.mark.parametrize("confidence", [None, 0.9])
def test_each_site_meets_the_target(confidence):
    metric = PrecisionAtRecall(0.9, confidence=confidence)
    model = SegmentThresholder(SCut(), metric=metric).fit(X, Y, segments=SITES)
    assert recalls(model.predict(NEW, NEW_SITES)) == pytest.approx([0.9] * 2, abs=0.04)
    assert recalls(model.pooled_.predict(NEW))[1] < 0.86


def test_a_small_segment_borrows_and_beats_both_extremes():
    scores, y, sites = draw(600, 25, 2)
    is_south, is_new = sites == "south", NEW_SITES == "south"
    new, truth, cut = NEW[is_new], TRUTH[is_new], CSCut(shrinkage=0)
    model = SegmentThresholder(cut, random_state=0).fit(scores, y, segments=sites)
    found = model.score(new, truth, segments=NEW_SITES[is_new])
    assert found > model.pooled_.score(new, truth) + 0.05
    assert found >= cut.fit(scores[is_south], y[is_south]).score(new, truth)


def test_a_segment_too_small_to_certify_is_listed_and_on_the_safe_side():
    scores, y, sites = draw(400, 3, 2)
    model = SegmentThresholder(SCut(), metric=PrecisionAtRecall(0.9, confidence=0.9))
    with pytest.warns(UnmetTargetWarning, match="south"):
        model.fit(scores, y, segments=sites)
    assert model.unmet_segments_.tolist() == ["south"]
    assert recalls(model.predict(NEW, NEW_SITES))[1] == 1


def test_an_unseen_segment_is_refused_unless_the_pooled_model_is_asked_for():
    model = SegmentThresholder(SCut(), random_state=0).fit(X, Y, segments=SITES)
    with pytest.raises(ValueError, match="'west'"):
        model.predict(NEW, ["west"] * 3000)
    found = model.set_params(handle_unknown="pooled").predict(NEW, ["west"] * 3000)
    assert_array_equal(found, model.pooled_.predict(NEW))


def test_segments_are_routed_through_a_search():
    model = SegmentThresholder(SCut(), random_state=0)
    search = GridSearchCV(model, {"thresholder__threshold": [9, "auto"]}, cv=KFold(2))
    with sklearn.config_context(enable_metadata_routing=True):
        search.fit(X, Y, segments=SITES)
    assert search.best_score_ > SCut().fit(X, Y).score(X, Y) + 0.01


@pytest.mark.parametrize(
    ("segments", "words"),
    [(None, "segments"), (SITES[1:], "each row"), ([None, *SITES[1:]], "missing")],
)
def test_bad_segments_are_refused(segments, words):
    with pytest.raises(ValueError, match=words):
        SegmentThresholder(SCut()).fit(X, Y, segments=segments)


def test_segments_in_another_order_and_inside_a_wrapper_are_refused():
    ids = [f"row {i}" for i in range(800)]
    scores, sites = pd.DataFrame(X, index=ids), pd.Series(SITES, index=ids)
    with pytest.raises(ValueError, match="align_scores"):
        SegmentThresholder(SCut()).fit(scores, Y, segments=sites[::-1])
    with pytest.raises(ValueError, match="outermost"):
        RuleThresholder(SegmentThresholder(SCut())).fit(X, Y)
