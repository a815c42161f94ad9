"""scikit-learn's common checks, over every public estimator."""

from unittest import SkipTest

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from sklearn_thresh import BayesCut
from sklearn_thresh._core.estimator import ScoreEstimator
from sklearn_thresh._core.targets import check_truth
from sklearn_thresh.scorers import SimilarityScorer
from sklearn_thresh.scorers._base import BaseScorer
from sklearn_thresh.supervision import LabelImputer

SPLITS_ROWS = "Rows are split at random, and a repeated row may land on both sides."
WEIGHTS = [
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
]
BATCH = ["check_methods_sample_order_invariance", "check_methods_subset_invariance"]
TRANSFORMS = ["check_transformer_general", "check_transformer_data_not_an_array"]
OUT_OF_FOLD = "fit_transform is out of fold, so it differs from transform."

# These pass or fail by the processor: BLAS may round a float32 product by the row's
# place, and they ask for 1e-7. The networks' own tests ask for 1e-5.
NOT_RUN = {"BaseNet": BATCH, "BaseNeuralScorer": BATCH}
# These pass or fail by the candidate that wins on its random folds.
NOT_RUN["AutoThresholder"] = WEIGHTS

# Keyed by the name of a class or of any of its bases. Each of these must fail.
EXPECTED_FAILURES = {
    "BaseThresholder": dict.fromkeys(
        ["check_estimator_sparse_array", "check_estimator_sparse_matrix"],
        "They expect one prediction a row. Our contract tests cover sparse input.",
    ),
    "PCut": dict.fromkeys(WEIGHTS, "Repeated rows make a larger batch."),
    "BaseContextCut": dict.fromkeys(WEIGHTS, SPLITS_ROWS),
    "BaseCalibrator": dict.fromkeys(WEIGHTS, SPLITS_ROWS)
    | dict.fromkeys(TRANSFORMS, OUT_OF_FOLD),
    "EmbeddingNet": dict.fromkeys(WEIGHTS, SPLITS_ROWS),
    "BaseScorer": dict.fromkeys(TRANSFORMS, OUT_OF_FOLD),
    "KNeighborsScorer": dict.fromkeys(
        WEIGHTS, "A weight scales a vote; a repeated row takes several of the k places."
    ),
    "BaseNeuralScorer": dict.fromkeys(WEIGHTS, "Repeated rows make other batches."),
    "KernelRidgeScorer": dict.fromkeys(
        WEIGHTS, "A row that is left out takes its whole weight, but not its copies."
    ),
    "LEMLScorer": dict.fromkeys(
        WEIGHTS, "An iteration in float32 that stops at tol cannot agree to 1e-7."
    ),
}
if sklearn.__version__.startswith("1.6."):
    EXPECTED_FAILURES["ClassifierMixin"] = dict.fromkeys(
        WEIGHTS, "There the check turns its two copies of y into different classes."
    )


class AdaptsTarget:
    """The checks pass class numbers as y; turn them into an indicator of X's shape."""

    def _check_training_set(self, X, y, *rest):
        return super()._check_training_set(X, as_indicator(X, y), *rest)

    @available_if(lambda model: hasattr(model, "predict"))
    def score(self, X, y, sample_weight=None):
        self._description.check(X)
        return super().score(X, as_indicator(X, y), sample_weight)


class TakesAnyScores:
    """The checks pass features as X; make probabilities of them."""

    _needs_probabilities = False

    def _choose_scaling(self, scores):
        return "sigmoid"


class AdaptsScorerTarget:
    """The same for a scorer, whose y may have any width."""

    def _check_examples(self, X, y, *rest):
        return super()._check_examples(X, as_indicator(np.empty((1, 3)), y), *rest)


class FitsAnyWidth:
    """The checks vary the width of X; give each width its label vectors."""

    def _keep_directions(self, labels):
        given, self.label_features = self.label_features, np.eye(3, self.n_features_in_)
        super()._keep_directions(labels)
        self.label_features = given


class TakesAnyTable:
    """The checks pass features as X; make a binary table of them."""

    def _check_table(self, X, *, reset):
        X = validate_data(
            self, X, accept_sparse="csr", ensure_all_finite="allow-nan", reset=reset
        )
        return check_truth(X > 0.5)


def as_indicator(X, y):
    shape = X.shape if sp.issparse(X) else np.asarray(X).shape
    if y is None or len(shape) != 2 or 0 in shape:
        return y
    y = np.asarray(y)
    if y.size == 0:
        return y
    classes = (y if y.ndim == 1 else y[:, 0]).real.astype(float)
    if not np.isfinite(classes).all():
        return y
    return classes.astype(int)[:, None] % shape[1] == np.arange(shape[1])


def adapted(cls):
    if not issubclass(cls, ScoreEstimator | BaseScorer | LabelImputer):
        return cls
    mixin = AdaptsScorerTarget if issubclass(cls, BaseScorer) else AdaptsTarget
    mixins = (TakesAnyScores, mixin) if cls is BayesCut else (mixin,)
    mixins = (TakesAnyTable,) if cls is LabelImputer else mixins
    mixins = (FitsAnyWidth, mixin) if cls is SimilarityScorer else mixins
    subclass = type(cls.__name__, (*mixins, cls), {"__module__": __name__})
    # Pickle looks a class up by its name.
    globals()[cls.__name__] = subclass
    return subclass


@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("brief_training")
@pytest.mark.slow(
    "AutoThresholder",
    "BatchCut",
    "CSNet",
    "ChainEnsembleClassifier",
    "ContextCalibrator",
    "DependencyNetworkClassifier",
    "HybridThresholder",
    "LabelImputer",
    "MultiLabelThresholdClassifier",
    "OnlineCut",
    "PartialLabelClassifier",
    "PercentileSelfTrainingClassifier",
    "ProbabilisticRegressorChain",
    "ThresNet",
    "ThresNetCSS",
    "TriageThresholder",
    "WeakLabelClassifier",
)
def test_common_checks(estimator_class, make, monkeypatch):
    # The checks' X is no score of their y, and may well run against it.
    monkeypatch.setattr("sklearn_thresh._core.admission._is_reversed", lambda _: False)
    bases = [base.__name__ for base in estimator_class.__mro__]
    expected = {name for base in bases for name in EXPECTED_FAILURES.get(base, ())}
    if estimator_class is SimilarityScorer:
        expected = set()  # It holds no row out.
    failures, passed, failed = [], [], set()
    model = make(adapted(estimator_class))
    if isinstance(getattr(model, "estimator", None), OneVsRestClassifier):
        # OneVsRestClassifier takes no weights without routing.
        exact = LogisticRegression(solver="newton-cholesky", tol=1e-12)
        model.set_params(estimator=MultiOutputClassifier(exact))
    for estimator, check in estimator_checks_generator(model):
        name = check.func.__name__
        if any(name in NOT_RUN.get(base, ()) for base in bases):
            continue
        try:
            check(estimator)
            passed.append(name)
        except SkipTest:
            continue
        except Exception as error:
            failed.add(name)
            if name not in expected:
                error.add_note(name)
                failures.append(error)
    if failures:
        raise ExceptionGroup(f"{len(failures)} checks failed", failures)
    assert len(passed) > 30
    assert (expected - failed) & set(passed) == set(), "these were expected to fail"
