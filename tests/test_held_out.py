"""Spies on who learns from which rows. A leak here voids a guarantee, or a choice."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklearn_thresh as st
from sklearn_thresh._core.inputs import check_training_set
from sklearn_thresh._search import guarantee
from sklearn_thresh.calibration import ContextCalibrator, ScoreCalibrator, _training
from sklearn_thresh.metrics import PerLabel, PrecisionAtRecall, RecallAtPrecision

pytestmark = pytest.mark.usefixtures("brief_training")
N_ROWS = 480
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N_ROWS, 4))
Y = (RNG.random(X.shape) < expit(5 * X - 1)).astype(int)
GROUPS = RNG.permutation(N_ROWS) // 3
SURE = {"confidence": 0.8}
TARGET = PrecisionAtRecall(0.7, **SURE)


def stages(decision):
    return make_pipeline(ScoreCalibrator(random_state=0), decision)


@pytest.fixture
def seen(monkeypatch):
    """Record the rows that each calibrator learns from, and that each test uses."""
    found = {"learned": [], "certified": []}

    def spy(owner, name, kind, place):
        def record(*args, original=getattr(owner, name), **kwargs):  # noqa: B008
            rows = args[place].positions
            found[kind].append(np.arange(N_ROWS) if rows is None else rows)
            return original(*args, **kwargs)

        monkeypatch.setattr(owner, name, record)

    for cls in ContextCalibrator, ScoreCalibrator:
        spy(cls, "_remember_input", "learned", 1)
    spy(guarantee, "_trials", "certified", 0)
    return found


@pytest.mark.parametrize(
    "model",
    [
        st.ContextCut(metric=TARGET),
        st.ContextCut(metric=RecallAtPrecision(0.6, average="samples", **SURE)),
        st.ContextCut(metric=PerLabel({(0, 1, 2, 3): TARGET}, default="f1_macro")),
        st.BatchCut(metric=TARGET),
        st.AutoThresholder([st.ContextCut()], metric=TARGET),
        st.AutoThresholder([stages(st.SCut())], metric=TARGET),
        st.TriageThresholder(min_precision=0.6, min_recall=0.7, **SURE),
        st.TriageThresholder(stages(st.SCut()), min_precision=0.6, **SURE),
    ],
    ids=range(8),
)
def test_the_certifying_groups_train_nothing(model, seen):
    model.set_params(random_state=0).fit(X, Y, groups=GROUPS)
    learned, certified = (GROUPS[np.concatenate(rows)] for rows in seen.values())
    assert len(set(learned)) > 50 < len(set(certified))
    assert not set(learned) & set(certified)


def test_a_segment_is_certified_on_its_own_rows(seen):
    segments = np.arange(N_ROWS) // 400
    model = st.SegmentThresholder(st.SCut(), metric=TARGET, random_state=0)
    model.fit(X, Y, segments=segments)
    pooled, *own = seen["certified"]
    assert len(pooled) == N_ROWS
    assert [segments[rows].tolist() for rows in own] == [[0] * 400, [1] * 80]


def test_the_certifying_rows_are_drawn_blind_to_their_labels(seen):
    for y in Y, Y * [1, 1, 0, 0]:
        st.ContextCut(metric=TARGET, random_state=0).fit(
            X * [1, 1, 0, 0], y, groups=GROUPS
        )
    assert_array_equal(*seen["certified"])


def test_candidates_share_the_risk():
    model = st.AutoThresholder([st.SCut(), st.SCut(scaling="sigmoid")], metric=TARGET)
    assert model.fit(X, Y).best_thresholder_.metric.confidence == pytest.approx(0.9)


@pytest.mark.parametrize(
    "model",
    [
        stages(st.SCut(metric=TARGET)),
        st.EnsembleThresholder(st.SCut(metric=TARGET)),
        st.HybridThresholder([st.SCut(metric=TARGET), st.CSCut()]),
        st.RuleThresholder(st.SCut(metric=TARGET), never=[0]),
        st.SCut(metric=TARGET, max_labels=1),
        st.RCut(metric=TARGET),
    ],
    ids=range(6),
)
def test_what_would_void_a_confidence_level_is_refused(model):
    with pytest.raises(ValueError, match="confidence level"):
        model.fit(X, Y)


def test_a_refitted_scorer_cannot_be_certified_on_its_folds():
    scorer = st.LabelScorer(Recorder(), cv=2)
    with pytest.raises(ValueError, match="MultiLabelThresholdClassifier"):
        make_pipeline(scorer, st.SCut(metric=TARGET)).fit(X, Y)


class Recorder(ClassifierMixin, BaseEstimator):
    """Notes each fit, and scores a row by its features."""

    fits: list = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None, groups=None):
        rows = np.flatnonzero(np.isin(globals()["X"][:, 0], X[:, 0]))
        self.fits.append((rows, sample_weight, groups))
        self.classes_ = np.arange(4)
        return self

    def decision_function(self, X):
        return X

    def predict(self, X):
        return (X > 0).astype(int)


def test_a_classifier_certifies_on_groups_that_its_model_never_saw(monkeypatch):
    monkeypatch.setattr(Recorder, "fits", [])
    original, tested = guarantee._trials, []

    def record(data, objective):
        tested.extend(np.flatnonzero(np.isin(X[:, 0], data.scores.matrix[:, 0])))
        return original(data, objective)

    monkeypatch.setattr(guarantee, "_trials", record)
    model = st.MultiLabelThresholdClassifier(Recorder(), st.SCut(metric=TARGET))
    model.fit(X, Y, groups=GROUPS)
    learned = np.concatenate([rows for rows, *_ in Recorder.fits])
    assert len(tested) > 50
    assert not set(GROUPS[learned]) & set(GROUPS[tested])


@pytest.mark.parametrize(
    "member", [Recorder(), make_pipeline(FunctionTransformer(), Recorder())]
)
def test_weights_and_groups_reach_an_outside_member(member, monkeypatch):
    monkeypatch.setattr(Recorder, "fits", [])
    weight = 1 + np.arange(N_ROWS) % 5
    st.AutoThresholder([member], cv=2, early_stopping=False).fit(X, Y, weight, GROUPS)
    assert len(Recorder.fits) == 3
    for rows, given_weight, given_groups in Recorder.fits:
        assert_array_equal(given_weight, weight[rows])
        assert_array_equal(given_groups, GROUPS[rows])
        assert set(np.bincount(given_groups)) <= {0, 3}


@pytest.mark.parametrize("n_neighbors", [0, 8])
def test_no_evidence_has_seen_the_labels_of_its_own_group(n_neighbors, monkeypatch):
    """Change one group's labels, and leave the small first stage as it was."""
    y = Y * (np.arange(4) < 3)
    y[np.isin(GROUPS, range(1, 5)), 3] = 1  # One group short of being shown.
    changed = np.where((GROUPS == 0)[:, None], 1 - y, y)
    stage, fit = [], _training.FirstStage.fit

    def fit_once(self, data, rng):
        stage.append(fit(self, data, np.random.default_rng(0)))
        return stage[0]

    def evidence(y):
        data, rng = check_training_set(X, y, None, GROUPS), np.random.default_rng(0)
        settings = {"n_neighbors": n_neighbors, "n_proposals": 0}
        trainer = _training.Trainer(data, 100, settings, rng)
        trainer.fit_tables(5)
        columns = [
            np.array([*c.candidates.columns.values()]) for _, c in trainer.described
        ]
        rows = np.concatenate([c.rows for _, c in trainer.described])
        return np.hstack(columns), GROUPS[rows].repeat(4) == 0

    monkeypatch.setattr(_training.FirstStage, "fit", fit_once)
    (before, is_own), (after, _) = evidence(y), evidence(changed)
    assert_allclose(after[:, is_own], before[:, is_own], atol=1e-5)
    assert np.abs(after - before)[:, ~is_own].max() > 0.1


def test_each_half_is_judged_by_the_other_halfs_network(monkeypatch):
    trained, fit = {}, _training.fit_network

    def record(examples, *rest):
        network = fit(examples, *rest)
        trained[id(network)] = set(examples.weight.tolist())
        return network

    def check(network, candidates, weigh=_training.weigh):
        rows = next(c.rows for _, c in trainer.described if c.candidates is candidates)
        own = set(trainer.data.weight[rows].astype("f4").tolist())
        assert len(trained[id(network)]) > 100
        assert not own & trained[id(network)]
        return weigh(network, candidates)

    monkeypatch.setattr(_training, "fit_network", record)
    monkeypatch.setattr(_training, "weigh", check)
    # Each row is known by its weight.
    data = check_training_set(X, Y, np.linspace(1, 2, N_ROWS), GROUPS)
    settings = {"n_neighbors": 0}
    trainer = _training.Trainer(data, 100, settings, np.random.default_rng(0))
    trainer.fit_tables(5)
    assert len(trainer.hold_out()) == 5
