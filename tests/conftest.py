import pkgutil
from importlib import import_module
from inspect import isabstract, signature
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier

import sklearn_thresh
from sklearn_thresh import BaseThresholder, CSCut, SCut, SegmentThresholder
from sklearn_thresh.calibration import _training, _whole_row


@pytest.fixture(scope="session")
def shared():
    """The folder of real datasets beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


def public_objects():
    """Map the dotted name of everything public to the object."""
    modules = [sklearn_thresh] + [
        import_module(f"sklearn_thresh.{module.name}")
        for module in pkgutil.iter_modules(sklearn_thresh.__path__)
        if not module.name.startswith("_")
    ]
    return {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in modules
        for name in module.__all__
    }


def public_estimators(base):
    classes = {
        each
        for each in public_objects().values()
        if isinstance(each, type) and issubclass(each, base) and hasattr(each, "fit")
    }
    concrete = (each for each in classes if not isabstract(each))
    return sorted(concrete, key=lambda each: each.__name__)


def quick_instance(cls, **params):
    """Build any public estimator, seeded and small enough for tiny data."""
    is_multilabel_method = cls.__module__.startswith("sklearn_thresh.multilabel")
    model = LogisticRegression()
    quick = {
        "estimator": model if is_multilabel_method else OneVsRestClassifier(model),
        "thresholder": CSCut(shrinkage=0),
        "thresholders": [SCut(), CSCut(shrinkage=0)],
        "cv": 2,
        "embedding_dim": 8,
        "max_iter": 3,
        "n_components": 2,
        "n_estimators": 3,
        "n_neighbors": 3,
        "frequencies": 0.3,
        "propensity": 0.9,
        "precision": 0.9,
        "random_state": 0,
    }
    if cls.__name__ == "ProbabilisticRegressorChain":
        quick |= {"estimator": Ridge(), "n_draws": 10}
    if cls.__name__ in ("NeuralScorer", "TwoTowerScorer"):
        quick |= {"hidden_dim": 8, "max_iter": 1, "batch_size": 32}
    if cls.__name__ == "SimilarityScorer":
        quick["label_features"] = np.eye(5)
    if cls.__name__ == "TransferFeatures":
        source = Ridge().fit([[0, 1], [1, 0], [1, 1]], [1, 2, 4])
        quick["estimator"] = FrozenEstimator(source)
    accepted = signature(cls).parameters
    return cls(
        **{key: value for key, value in quick.items() if key in accepted} | params
    )


@pytest.fixture(scope="session")
def public():
    return public_objects()


@pytest.fixture(scope="session")
def make():
    return quick_instance


@pytest.fixture
def brief_training(monkeypatch):
    """Cut the context model's training short, for tests that do not judge it.

    A test for leaks or overfitting must not use this: a brief training hides both.
    """

    for name in "_HALF_TRAINING", "_FINAL_TRAINING":
        monkeypatch.setattr(_training, name, (2, 10))
    monkeypatch.setattr(_whole_row, "_N_FEATURES", 64)


def pytest_generate_tests(metafunc):
    """Run a test that asks for it on every public class, new ones included."""
    bases = {"thresholder_class": BaseThresholder, "estimator_class": BaseEstimator}
    for name, base in bases.items():
        if name in metafunc.fixturenames:
            # That one's methods take segments, so it has tests of its own.
            classes = set(public_estimators(base)) - {SegmentThresholder}
            metafunc.parametrize(name, sorted(classes, key=lambda c: c.__name__))
