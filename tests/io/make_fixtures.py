"""Store fitted estimators with their answers, for later releases to be held to.

Run ``python tests/io/make_fixtures.py NAME``. It writes NAME.tar.xz into the folder of
the current format version, with every case that has no fixture there yet. An archive
that has been released is never made again.
"""

import argparse
import pickle
import runpy
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import scipy.sparse as sp
import sklearn
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline

import sklearn_thresh as st
from sklearn_thresh._core.estimator import ScoreEstimator
from sklearn_thresh._core.stored import FORMAT_VERSION as VERSION
from sklearn_thresh.calibration import ScoreCalibrator, _context, _neighbors, _whole_row
from sklearn_thresh.metrics import (
    PerLabel,
    PrecisionAtRecall,
    RecallAtPrecision,
    RecallAtSpecificity,
)
from sklearn_thresh.scorers import NeuralScorer, TwoTowerScorer
from sklearn_thresh.scorers._neural import HEADS
from sklearn_thresh.supervision import LabelImputer

HERE = Path(__file__).resolve().parent
METHODS = "predict", "predict_proba", "transform", "triage"
# More labels, neighbours and co-occurring labels than any model keeps of them.
N_LABELS, N_ROWS, N_NEW = 72, 90, 12


def make_scores(kind):
    """Return scores in half precision, which compresses well, and their labels."""
    rng = np.random.default_rng(0)
    patterns = rng.random((30, N_LABELS)) < np.linspace(0.5, 0.1, N_LABELS)
    y = patterns[rng.integers(30, size=N_ROWS + N_NEW)]
    margins = (2 * y + rng.normal(-1.2, 1, y.shape)).astype(np.float16)
    if kind == "signed":
        return margins.astype(np.float32), y.astype(np.int8)
    if kind == "probabilities":
        return expit(margins).astype(np.float16).astype(np.float32), y.astype(np.int8)
    votes = (margins + 0.5).clip(min=0).astype(np.float32)
    if kind == "three":
        noise = rng.normal(size=(2, *y.shape)).astype(np.float16)
        return np.hstack([1.2 * y + noise[0], margins, 3 * y + noise[1]], dtype="f4"), y
    if kind == "two":
        votes = np.hstack([votes, np.roll(margins, 1, axis=0) + 2 * y]).astype("f4")
    return sp.csr_array(votes), sp.csr_array(y.astype(np.int8))


def cases():
    """Yield a name, an estimator and a kind of data."""
    helpers = runpy.run_path(str(HERE.parent / "conftest.py"))
    make = helpers["quick_instance"]
    for cls in helpers["public_estimators"](BaseEstimator):
        kinds = (
            ["sparse", "signed"] if issubclass(cls, ScoreEstimator) else ["features"]
        )
        kinds = {st.BayesCut: ["probabilities"], LabelImputer: ["table"]}.get(
            cls, kinds
        )
        for kind in kinds:
            params = {"n_bins": 8} if cls is st.OnlineCut else {}
            if cls.__name__ == "SimilarityScorer":
                params = {"label_features": np.eye(4, 8)}
            if cls is st.SegmentThresholder:
                params = {"handle_unknown": "pooled"}
            yield f"{cls.__name__}-{kind}", make(cls, **params), kind
    context = make(st.ContextCut)
    variants = {
        "ContextCut-by-row": make(st.ContextCut, metric="f1_samples", max_labels=20),
        "ContextCut-exact-match": make(st.ContextCut, metric="subset_accuracy"),
        "ContextCut-certified": make(
            st.ContextCut, metric=RecallAtPrecision(0.5, confidence=0.8)
        ),
        "ContextCut-no-neighbors": make(st.ContextCut, n_neighbors=0),
        "ContextCut-clusters": make(st.ContextCut, top_k=10),
        "AutoThresholder-context": make(st.AutoThresholder, candidates=[context]),
        "EnsembleThresholder-soft": make(
            st.EnsembleThresholder, thresholder=make(st.ThresNet), voting="soft"
        ),
        "ThresNetCSS-learned": make(st.ThresNetCSS, early_stopping=False),
        "ThresNetCSS-margins": make(st.ThresNetCSS, residual_gain=4.0),
        "ThresNetCSS-candidates": make(st.ThresNetCSS, n_negatives=4, threshold=0.5),
        "RuleThresholder-rules": make(
            st.RuleThresholder,
            hierarchy={1: 0, 2: 0},
            exclusive=[[3, 4], [4, 5]],
            exactly_one=[[6, 7, 8]],
            never=[9],
            always=[10],
        ),
        "TriageThresholder-context": make(st.TriageThresholder, thresholder=None),
        "CSNet-narrow": make(st.CSNet, hidden_dim=4),
        "CSNet-links": make(st.CSNet, n_links=3),
        "RCut-per-row": st.RCut("per_row"),
        "DSCut-per-label": st.DSCut(per_label=True),
        "CSNet-dense": make(st.CSNet, dense=True),
    }
    for name, model in variants.items():
        yield name, model, "sparse"
    yield "ThresNetCSS-two", make(st.ThresNetCSS, early_stopping=False), "two"
    yield "ContextCut-two", make(st.ContextCut, top_k=10), "two"
    yield "ScoreCalibrator-two", make(ScoreCalibrator), "two"
    yield "ThresNetCSS-new-labels", make(st.ThresNetCSS), "new labels"
    trained = {"max_iter": 5, "learning_rate": 0.1}
    for head in HEADS:
        yield (
            f"NeuralScorer-{head}",
            make(NeuralScorer, head=head, **trained),
            "features",
        )
    scorer = make(NeuralScorer, learn_thresholds=True, **trained)
    yield "NeuralScorer-thresholds", scorer, "features"
    scorer = make(TwoTowerScorer, label_features=np.eye(4, 8), **trained)
    yield "TwoTowerScorer-described", scorer, "features"
    yield "BayesCut-by-row", make(st.BayesCut, metric="f1_samples"), "probabilities"
    yield "ContextCut-three", make(st.ContextCut, top_k=10, n_neighbors=0), "three"
    yield from nestings(make)


def nestings(make):
    """Yield the cases in which one model's answer depends on how it reads another."""
    rules = {"hierarchy": {1: 0}, "exactly_one": [[2, 3], [3, 4]], "never": [5]}
    small = make(st.ContextCut, top_k=30, n_neighbors=0)
    members = {
        "limits": st.CSCut(min_labels=30, max_labels=32),
        "triage": make(st.TriageThresholder),
        "context-triage": make(st.TriageThresholder, thresholder=small),
        "following-net": make(st.ThresNetCSS, max_iter=0, min_labels=25),
        "net": make(st.ThresNet, max_labels=20),
        "layer": st.CSNet(min_labels=25),
        "vote": make(st.EnsembleThresholder, cv=3),
        "auto": make(st.AutoThresholder, candidates=[st.SCut()], min_labels=25),
        "rules": make(st.RuleThresholder, exclusive=[[0, 2]]),
        "ranks": st.DSCut(30),
        "best-set": clone(small).set_params(metric="f1_samples"),
    }
    for name, member in members.items():
        model = make(st.RuleThresholder, thresholder=member, **rules)
        yield f"RuleThresholder-round-{name}", model, "sparse"
    yield "ThresNetCSS-following", make(st.ThresNetCSS, max_iter=0), "two"
    stages = make_pipeline(make(ScoreCalibrator), st.BayesCut())
    yield "Pipeline-stages", stages, "signed"
    yield "ContextCut-default", make(st.ContextCut, n_neighbors=0), "signed"
    yield (
        "QuantileCut-count",
        st.QuantileCut(labels_per_row=9, scaling="center"),
        "signed",
    )
    sure = {"confidence": 0.8}
    targets = {
        tuple(range(20)): RecallAtPrecision(0.5, **sure),
        20: RecallAtSpecificity(0.8),
        (21, 22): PrecisionAtRecall(0.5, average="samples", confidence="expected"),
    }
    for cls in st.CSCut, st.ContextCut, st.AutoThresholder:
        model = make(cls, metric=PerLabel(targets, default="f1_macro"))
        yield f"{cls.__name__}-per-label", model, "signed"
    yield "SCut-row-cap", st.SCut(metric=RecallAtPrecision(0.5, **sure)), "signed"


def segments_for(model, X):
    is_split = isinstance(model, st.SegmentThresholder)
    return {"segments": np.arange(X.shape[0]) % 2} if is_split else {}


def answers(model, X):
    given = segments_for(model, X)
    found = {m: getattr(model, m)(X, **given) for m in METHODS if hasattr(model, m)}
    if "triage" in found:
        found["triage"] = found["triage"][1]
    return {m: a.toarray() if sp.issparse(a) else a for m, a in found.items()}


def even_blend(steps, *_):
    return dict.fromkeys(steps, 1 / len(steps))


def store(model, kind, stem):
    X, y = make_scores("signed" if kind == "features" else kind)
    if kind == "features":
        X, y = X[:, :8], y[:, :4]
    if kind in ("table", "new labels"):
        y = np.where(np.arange(N_LABELS) % 9 == 0, np.nan, y.toarray())
        X = y[:, :12] if kind == "table" else X
    # An index of several clusters would otherwise take thousands of rows.
    size = 8 if stem.name.endswith("clusters") else _neighbors._CLUSTER_ROWS
    with (
        patch.object(_neighbors, "_CLUSTER_ROWS", size),
        # Every step is stored, whatever so few rows confirm, and in small tables.
        patch.object(_context, "fit_blend", even_blend),
        patch.object(_whole_row, "_N_FEATURES", 16),
    ):
        model.fit(X[:N_ROWS], y[:N_ROWS], **segments_for(model, X[:N_ROWS]))
    new = X[N_ROWS:]
    stem.with_suffix(".pickle").write_bytes(pickle.dumps(model, protocol=4))
    if isinstance(model, ScoreEstimator | Pipeline):
        st.save_thresholder(model, stem.with_suffix(".npz"))
    np.savez(
        stem.with_suffix(".expected.npz"),
        X=new.toarray() if sp.issparse(new) else new,
        is_sparse=sp.issparse(new),
        sklearn=sklearn.__version__,
        **segments_for(model, new),
        **answers(model, new),
    )


def stored_names(folder):
    names = set()
    for path in folder.glob("*.tar.xz"):
        with tarfile.open(path) as archive:
            names |= {name.partition(".")[0] for name in archive.getnames()}
    return names


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of the new archive")
    folder = HERE / "fixtures" / f"v{VERSION}"
    folder.mkdir(exist_ok=True)
    path, known = folder / f"{parser.parse_args().name}.tar.xz", stored_names(folder)
    with (
        TemporaryDirectory() as scratch,
        tarfile.open(path, "x:xz", preset=9) as archive,
    ):
        for name, model, kind in cases():
            if name not in known:
                store(model, kind, Path(scratch, name))
        for file in sorted(Path(scratch).iterdir()):
            archive.add(file, file.name)
    print(f"wrote {path} ({path.stat().st_size:,} bytes)")


if __name__ == "__main__":
    main()
