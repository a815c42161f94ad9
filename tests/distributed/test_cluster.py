"""On worker processes, results equal the local ones, even if a worker is lost."""

import os

import numpy as np
import pytest
import scipy.sparse as sp
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from sklearn_thresh import (
    CSCut,
    EnsembleThresholder,
    HybridThresholder,
    OnlineCut,
    RCut,
    SCut,
)
from sklearn_thresh.distributed import (
    fit_partitioned,
    predict_partitioned,
    score_partitioned,
    write_predictions,
)
from sklearn_thresh.model_selection import (
    MultiLabelStratifiedKFold,
    compare_thresholders,
)
from sklearn_thresh.scorers import LEMLScorer

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

PARALLEL = {"cv": 3, "n_jobs": -1, "random_state": 0}


def test_the_cluster_listens_on_loopback_only(client):
    psutil = pytest.importorskip("psutil")
    pids = {os.getpid(), *client.run(os.getpid).values()}
    assert len(pids) == 3
    sockets = [each for pid in pids for each in psutil.Process(pid).net_connections()]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


@pytest.mark.slow
def test_arrays(client, data):
    X, y, weight = data
    lazy_X, lazy_y, lazy_weight = (da.from_array(each, chunks=130) for each in data)
    local = OnlineCut(n_bins=32).fit(X, y, weight)
    model = fit_partitioned(clone(local), lazy_X, lazy_y, sample_weight=lazy_weight)
    assert_array_equal(model.thresholds_, local.thresholds_)
    assert_array_equal(predict_partitioned(model, lazy_X).compute(), local.predict(X))
    assert score_partitioned(model, lazy_X, lazy_y) == local.score(X, y)


def test_futures(client, data):
    X, y, _ = data
    futures = (client.scatter(np.array_split(each, 3)) for each in (X, y))
    model = fit_partitioned(OnlineCut(), *futures)
    assert_array_equal(model.thresholds_, OnlineCut().fit(X, y).thresholds_)


def test_an_error_on_a_worker_names_the_shard(client, tmp_path):
    (tmp_path / "broken.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(ValueError, match=r"broken\.npz.*damaged"):
        fit_partitioned(OnlineCut(), tmp_path, tmp_path)


@pytest.mark.parametrize(
    "model",
    [
        EnsembleThresholder(CSCut(), **PARALLEL),
        HybridThresholder([SCut(), RCut()], **PARALLEL),
        GridSearchCV(
            CSCut(),
            {"scaling": [None, "max"], "shrinkage": [0, 10]},
            cv=MultiLabelStratifiedKFold(2, random_state=0),
            n_jobs=-1,
        ),
    ],
    ids=lambda model: type(model).__name__,
)
def test_ensembles_and_searches_through_joblib(client, data, model):
    X, y, _ = data
    expected = clone(model).set_params(n_jobs=1).fit(X, y).predict(X)
    assert_array_equal(on_workers(client, clone(model).fit, X, y).predict(X), expected)


def test_folds_through_joblib(client, data):
    X, y, _ = data
    scorer = LEMLScorer(n_components=2, **PARALLEL)
    expected = clone(scorer).set_params(n_jobs=1).fit_transform(X, y)
    found = on_workers(client, scorer.fit_transform, X, y)
    assert abs(found - expected).max() < 1e-6

    local = compare_thresholders([SCut(), RCut()], X, y, **PARALLEL | {"n_jobs": 1})
    table = on_workers(client, compare_thresholders, [SCut(), RCut()], X, y, **PARALLEL)
    assert_array_equal(table["score"], local["score"])


def on_workers(client, work, *args, **kwargs):
    """Do some work through joblib, and make sure that the workers took part."""

    def n_tasks_run():
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        return sum(counts.values())

    before = n_tasks_run()
    with parallel_config(backend="dask"):
        result = work(*args, **kwargs)
    assert n_tasks_run() > before
    return result


def test_a_worker_is_lost_while_fitting(data, crash_once):
    X, y, _ = data
    scores, labels = (
        [dask.delayed(part) for part in np.array_split(each, 8)] for each in (X, y)
    )
    scores[5] = dask.delayed(crash_once)(scores[5])
    model = fit_partitioned(OnlineCut(n_bins=32), scores, labels)
    assert model.n_samples_seen_ == len(X)
    assert_array_equal(model.thresholds_, clone(model).fit(X, y).thresholds_)


@pytest.mark.slow
def test_a_worker_is_lost_while_predicting(data, crash_once, tmp_path):
    X, y, _ = data
    scores = [dask.delayed(part) for part in np.array_split(X, 8)]
    scores[5] = dask.delayed(crash_once)(scores[5])
    model = CSCut().fit(X, y)
    paths = write_predictions(model, scores, tmp_path / "out")
    predicted = sp.vstack([sp.load_npz(path) for path in paths]).toarray()
    assert_array_equal(predicted, model.predict(X))


@pytest.mark.slow
def test_a_worker_is_lost_among_the_folds(data, crash_once):
    class Fragile(CSCut):
        def _fit(self, data, objective):
            crash_once()
            super()._fit(data, objective)

    X, y, _ = data
    options = PARALLEL | {"cv": 6}
    expected = EnsembleThresholder(CSCut(), **options | {"n_jobs": 1}).fit(X, y)
    with parallel_config(backend="dask"):
        model = EnsembleThresholder(Fragile(), **options).fit(X, y)
    assert_array_equal(model.predict(X), expected.predict(X))
