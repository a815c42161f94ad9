import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV

from sklearn_thresh import ContextCut, CSCut, EnsembleThresholder, PCut, SCut, ThresNet
from sklearn_thresh.datasets import make_label_scores
from sklearn_thresh.model_selection import MultiLabelStratifiedKFold

X, Y = make_label_scores(120, 8, 6, 0.6, noise=0.5, random_state=0)
CUT = CSCut(shrinkage=0)


class Probabilistic(SCut):
    def predict_proba(self, X):
        return expit(4 * (sp.csr_array(X).toarray() - self.threshold_))


def fold_models(thresholder, n_folds):
    return [clone(thresholder).fit(X[a], Y[a]) for a, _ in KFold(n_folds).split(X)]


@pytest.mark.parametrize("thresholder", [CUT, PCut()])
@pytest.mark.parametrize(
    ("n_folds", "threshold", "needed"),
    [(4, "auto", 2), (5, "auto", 3), (25, 0.28, 7), (3, 1, 3)],
)
def test_hard_vote_equals_counting(thresholder, n_folds, threshold, needed):
    votes = sum(model.predict(X) for model in fold_models(thresholder, n_folds))
    ensemble = EnsembleThresholder(thresholder, cv=KFold(n_folds), threshold=threshold)
    assert_array_equal(ensemble.fit(X, Y).predict(X), votes >= needed)
    assert ensemble._description.needs_whole_batch == isinstance(thresholder, PCut)


def test_validation_scores_are_held_out():
    pairs = zip(fold_models(CUT, 3), KFold(3).split(X), strict=True)
    expected = [model.score(X[test], Y[test]) for model, (_, test) in pairs]
    ensemble = EnsembleThresholder(CUT, cv=KFold(3)).fit(X, Y)
    assert_allclose(ensemble.validation_scores_, expected)


def test_row_limits_go_by_votes_and_then_by_score():
    votes = sum(model.predict(X) for model in fold_models(CUT, 4))
    ensemble = EnsembleThresholder(CUT, cv=KFold(4), min_labels=1, max_labels=1)
    best = np.argmax(votes + X / 100, axis=1)
    assert_array_equal(ensemble.fit(X, Y).predict(X), np.eye(8)[best])


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_soft_vote_cuts_the_mean_probability(form):
    models = fold_models(Probabilistic(), 3)
    mean = np.mean([model.predict_proba(X) for model in models], axis=0)
    ensemble = EnsembleThresholder(Probabilistic(), cv=KFold(3), voting="soft")
    fixed = clone(ensemble).set_params(threshold=0.3).fit(form(X), Y)
    assert_array_equal(fixed.predict(form(X)), mean >= 0.3)
    pairs = zip(models, KFold(3).split(X), strict=True)
    held_out = np.vstack([model.predict_proba(X[test]) for model, (_, test) in pairs])
    expected = CSCut().fit(held_out, Y).predict(mean)
    assert_array_equal(ensemble.fit(form(X), Y).predict(form(X)), expected)


def test_soft_vote_needs_probabilities():
    with pytest.raises(ValueError, match="needs predict_proba"):
        EnsembleThresholder(CUT, voting="soft").fit(X, Y)


def test_a_search_runs_in_each_fold_and_only_its_winner_is_kept():
    search = GridSearchCV(SCut(), {"threshold": np.linspace(0.3, 0.7, 9)}, cv=2)
    ensemble = EnsembleThresholder(search, cv=KFold(3)).fit(X, Y)
    assert [type(model) for model in ensemble.thresholders_] == [SCut] * 3
    assert [model.threshold for model in ensemble.thresholders_] == [
        fitted.best_params_["threshold"] for fitted in fold_models(search, 3)
    ]
    assert not ensemble.thresholders_[0].sparse_output_
    with pytest.raises(ValueError, match="refit=False"):
        ensemble.set_params(thresholder__refit=False).fit(X, Y)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_and_groups_reach_a_search(routing):
    weight, groups = np.linspace(0.1, 9, 120), np.arange(120) // 10
    seen = []

    class Recording(MultiLabelStratifiedKFold):
        def split(self, X, y=None, groups=None):
            seen.append(groups)
            return super().split(X, y, groups)

    search = GridSearchCV(CUT, {"scaling": [None]}, cv=Recording(2))
    train, test = np.arange(90), np.arange(90, 120)
    with config_context(enable_metadata_routing=routing):
        ensemble = EnsembleThresholder(search, cv=[(train, test)])
        ensemble.fit(X, Y, weight, groups)
    expected = clone(CUT).fit(X[train], Y[train], weight[train])
    assert_array_equal(ensemble.thresholders_[0].thresholds_, expected.thresholds_)
    assert_array_equal(seen, [groups[train]])


def test_the_seed_fixes_a_random_search_for_any_n_jobs():
    grid = {"threshold": np.linspace(0.1, 0.9, 50)}
    search = RandomizedSearchCV(SCut(), grid, n_iter=1, cv=2)
    results = [
        EnsembleThresholder(search, cv=4, n_jobs=n_jobs, random_state=0).fit(X, Y)
        for n_jobs in (1, 2)
    ]
    first, second = ([m.threshold for m in each.thresholders_] for each in results)
    assert first == second
    assert len(set(first)) > 1
    assert search.random_state is None


def test_metric_reaches_only_a_member_that_left_its_own():
    for given, expected in [("f1_micro_macro", "hamming"), ("f1_macro", "f1_macro")]:
        ensemble = EnsembleThresholder(SCut(metric=given), cv=2, metric="hamming")
        assert ensemble.fit(X, Y).thresholders_[0].metric == expected


def test_a_search_with_an_integer_cv_keeps_groups_together():
    groups, seen = np.arange(120) // 10, []
    numbered = X.copy()
    numbered[:, 0] = groups + 1

    class Recording(SCut):
        def _fit(self, data, objective):
            sizes = np.unique(data.scores.matrix[:, 0], return_counts=True)[1]
            seen.append((sizes, data.groups))
            super()._fit(data, objective)

    search = GridSearchCV(Recording(), {"threshold": [0.5]}, cv=7)
    folds = [(np.arange(90), np.arange(90, 120))]
    EnsembleThresholder(search, cv=folds).fit(numbered, Y, groups=groups)
    assert len(seen) == 7 + 1
    assert all((sizes == 10).all() for sizes, _ in seen)
    assert_array_equal(seen[-1][1], groups[:90])


def test_listed_folds_count_rows_of_zero_weight():
    weight = np.arange(120) % 4
    folds = list(KFold(3).split(X))
    ensemble = EnsembleThresholder(CUT, cv=folds).fit(X, Y, weight)
    for model, (train, _) in zip(ensemble.thresholders_, folds, strict=True):
        expected = clone(CUT).fit(X[train], Y[train], weight[train])
        assert_array_equal(model.thresholds_, expected.thresholds_)


def test_folds_may_come_from_a_generator():
    ensemble = EnsembleThresholder(CUT, cv=KFold(3).split(X)).fit(X, Y)
    expected = EnsembleThresholder(CUT, cv=KFold(3)).fit(X, Y)
    assert_array_equal(ensemble.validation_scores_, expected.validation_scores_)


@pytest.mark.parametrize("member", [ContextCut(), ThresNet(8, max_iter=2)])
@pytest.mark.usefixtures("brief_training")
def test_soft_vote_of_real_members(member):
    ensemble = EnsembleThresholder(member, cv=2, voting="soft", threshold=0.4)
    ensemble.set_params(random_state=0).fit(X, Y)
    each = [sp.csr_array(m.predict_proba(X)).toarray() for m in ensemble.thresholders_]
    assert_array_equal(ensemble.predict(X), np.mean(each, axis=0) >= 0.4)
