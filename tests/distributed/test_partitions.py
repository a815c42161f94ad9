"""Every way to hold partitioned rows, on Dask's scheduler for one thread."""

import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from sklearn_thresh import CSCut, OnlineCut, PCut, SCut
from sklearn_thresh.distributed import (
    fit_partitioned,
    predict_partitioned,
    score_partitioned,
    write_predictions,
)
from sklearn_thresh.metrics import RecallAtPrecision, UnmetTargetWarning
from sklearn_thresh.metrics._named import NAMED_METRICS

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

NAMES = list("dacbfe")


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def delayed_parts(matrix, bounds=(100, 100, 350)):
    """Divide rows unevenly; the second partition is empty."""
    return [dask.delayed(part) for part in np.split(matrix, bounds)]


def save_shards(folder, matrix, suffix, n_shards=12):
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for index, part in enumerate(np.array_split(matrix, n_shards)):
        path = folder / f"day-{index}{suffix}"
        if suffix == ".npy":
            np.save(path, part)
        elif suffix == ".npz":
            sp.save_npz(path, sp.csr_array(part))
        else:
            frame = pd.DataFrame(part, columns=NAMES)
            frame[np.roll(NAMES, index)].to_parquet(path)
    return folder


def as_frame(matrix, _):
    frames = pytest.importorskip("dask.dataframe")
    return frames.from_pandas(pd.DataFrame(matrix, columns=NAMES), npartitions=3)


FORMS = {
    "array": lambda matrix, _: da.from_array(matrix, chunks=(250, 4)),
    "sparse array": lambda matrix, _: da.from_array(
        matrix, chunks=(250, -1)
    ).map_blocks(sp.csr_matrix),
    "frame": as_frame,
    "delayed": lambda matrix, _: delayed_parts(matrix),
    "npy": lambda matrix, folder: save_shards(folder, matrix, ".npy"),
    "npz": lambda matrix, folder: str(save_shards(folder, matrix, ".npz")),
    "parquet": lambda matrix, folder: save_shards(folder, matrix, ".parquet"),
    "one file": lambda matrix, to: save_shards(to, matrix, ".npy", 1) / "day-0.npy",
}


@pytest.mark.parametrize("form", FORMS)
def test_equals_the_local_result(data, form, tmp_path):
    X, y, _ = data
    scores, labels = FORMS[form](X, tmp_path / "X"), FORMS[form](y, tmp_path / "y")
    local = OnlineCut(n_bins=32, min_labels=1).fit(X, y)
    model = clone(local)
    assert fit_partitioned(model, scores, labels) is model
    assert_array_equal(model.thresholds_, local.thresholds_)
    assert score_partitioned(model, scores, labels) == local.score(X, y)

    predicted = predict_partitioned(model, scores).compute()
    assert sp.issparse(predicted) == (form in ("sparse array", "npz"))
    assert_array_equal(sp.csr_array(predicted).toarray(), local.predict(X))
    paths = write_predictions(model, scores, tmp_path / "out")
    assert_array_equal(
        sp.vstack([*map(sp.load_npz, paths)]).toarray(), local.predict(X)
    )


def test_arrays_may_be_chunked_differently(data):
    X, y, weight = data
    scores, labels, weights = map(da.from_array, data, (250, 70, 600))
    model = fit_partitioned(OnlineCut(), scores, labels, sample_weight=weights)
    assert_array_equal(model.thresholds_, OnlineCut().fit(X, y, weight).thresholds_)
    assert predict_partitioned(model, scores).chunks == ((250, 250, 100), (6,))


def test_filtered_arrays_have_unknown_and_empty_chunks(data):
    X, y, _ = data
    kept = (np.arange(600) > 250) & y.any(axis=1)
    scores, labels = (
        da.from_array(each, chunks=(200, -1))[da.from_array(kept, 200)]
        for each in (X, y)
    )
    model = fit_partitioned(OnlineCut(), scores, labels)
    assert_array_equal(model.thresholds_, OnlineCut().fit(X[kept], y[kept]).thresholds_)
    predicted = predict_partitioned(model, scores).compute()
    assert_array_equal(predicted, model.predict(X[kept]))


@pytest.mark.parametrize("metric", NAMED_METRICS)
def test_scores_are_pooled_not_averaged(data, metric):
    X, y, weight = data
    weight[:100] = 0
    model = SCut(0.4, metric=metric).fit(X, y)
    scores, labels, weights = map(delayed_parts, data)
    found = score_partitioned(model, scores, labels, sample_weight=weights)
    assert found == pytest.approx(model.score(X, y, weight))


def test_one_negative_score_makes_zeros_values_in_every_partition(data):
    X, y, _ = data
    X[-1, 0], y[:, 1] = -1, X[:, 1] < 0.2
    model = fit_partitioned(OnlineCut(shrinkage=0), delayed_parts(X), delayed_parts(y))
    assert model.predict(np.zeros((1, 6)))[0, 1] == 1
    assert_array_equal(model.thresholds_, clone(model).fit(X, y).thresholds_)


def test_later_shards_are_newer(data, tmp_path):
    X, y, _ = data
    folders = (
        save_shards(tmp_path / "X", X, ".npy"),
        save_shards(tmp_path / "y", y, ".npy"),
    )
    model = fit_partitioned(OnlineCut(half_life=60, shrinkage=0), *folders)
    assert_allclose(model.thresholds_, clone(model).fit(X, y).thresholds_)


def test_fitting_starts_afresh_and_can_be_continued(data):
    X, y, _ = data
    model = OnlineCut().fit(X[:, :2], y[:, :2])
    fit_partitioned(model, delayed_parts(X[:400]), delayed_parts(y[:400]))
    model.partial_fit(X[400:], y[400:])
    assert_array_equal(model.thresholds_, OnlineCut().fit(X, y).thresholds_)


def test_an_unmet_target_is_reported(data):
    X, y, _ = data
    model = OnlineCut(metric=RecallAtPrecision(0.9, average="macro"))
    with pytest.warns(UnmetTargetWarning):
        fit_partitioned(model, delayed_parts(X), delayed_parts(y))
    assert 5 in model.unmet_labels_


def test_any_thresholder_that_decides_rows_alone(thresholder_class, make, data):
    X, y = data[0].clip(0, 1), data[1]
    model = make(thresholder_class).fit(X[:80], y[:80])
    if model._description.needs_whole_batch:
        with pytest.raises(ValueError, match="depend on the partitions"):
            predict_partitioned(model, delayed_parts(X))
    else:
        predicted = predict_partitioned(model, delayed_parts(X)).compute()
        assert_array_equal(predicted, model.predict(X))


def test_predictions_are_lazy_and_use_the_model_as_it_was(data):
    X, y, _ = data
    reads = []
    scores = [dask.delayed(lambda: reads.append(1) or X)()]
    model = OnlineCut().partial_fit(X, y)
    expected, lazy = model.predict(X), predict_partitioned(model, scores)
    model.partial_fit(X, 0 * y)
    assert not reads
    assert_array_equal(lazy.compute(), expected)


def test_files_are_named_after_the_shards_and_overwrite_nothing(data, tmp_path):
    X, y, _ = data
    model, scores = CSCut().fit(X, y), save_shards(tmp_path / "X", X, ".npz", 2)
    paths = write_predictions(model, scores, tmp_path / "out")
    assert paths == [tmp_path / "out" / f"day-{index}.npz" for index in range(2)]
    with pytest.raises(ValueError, match="not empty"):
        write_predictions(model, scores, scores)
    with pytest.raises(ValueError, match=r"Several shards are called \['day-0'\]"):
        write_predictions(model, [scores / "day-0.npz"] * 2, tmp_path / "new")


def with_nan(X):
    X[360, 2] = np.nan
    return X


BAD_INPUT = {
    "In partition part-3: X contains NaN, first in row 10": lambda X, y: (
        delayed_parts(with_nan(X)),
        delayed_parts(y),
    ),
    "In partition part-.: X and y have inconsistent": lambda X, y: (
        delayed_parts(X, [100]),
        delayed_parts(y, [101]),
    ),
    "X has 4 partitions and y has 2": lambda X, y: (
        delayed_parts(X),
        delayed_parts(y, [5]),
    ),
    "inconsistent numbers of samples": lambda X, y: map(da.from_array, (X, y[1:])),
    "Give both the same columns": lambda X, y: (
        [dask.delayed(each), dask.delayed(each[:, 1:])] for each in (X, y)
    ),
    "No partition holds a known label": lambda X, y: (
        [dask.delayed(m[:0])] for m in (X, y)
    ),
    "X must be a Dask array": lambda X, y: (X, y),
    "y must be a Dask array": lambda X, y: (delayed_parts(X), np.split(y, 4)),
    "an empty list": lambda X, y: ([], []),
    "must end in one of": lambda X, y: (["scores.csv"], ["labels.csv"]),
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input_leaves_the_model_as_it_was(data, message):
    X, y, _ = data
    model = OnlineCut().fit(X[:50], y[:50])
    with pytest.raises(ValueError, match=message):
        fit_partitioned(model, *BAD_INPUT[message](X, y))
    assert model.n_samples_seen_ == 50


def test_bad_folders(data, tmp_path):
    X, y, _ = data
    with pytest.raises(ValueError, match="holds no shard"):
        fit_partitioned(OnlineCut(), tmp_path, tmp_path)
    with pytest.raises(FileNotFoundError):
        fit_partitioned(OnlineCut(), tmp_path / "absent", tmp_path)
    scores = save_shards(tmp_path / "X", X, ".npy", 3)
    labels = save_shards(tmp_path / "y", y, ".npz", 3)
    (labels / "day-1.npz").rename(labels / "day-7.npz")
    with pytest.raises(ValueError, match=r"\['day-1', 'day-7'\] are in only one"):
        fit_partitioned(OnlineCut(), scores, labels)


def test_bad_models(data):
    scores, labels, _ = map(delayed_parts, data)
    with pytest.raises(ValueError, match="Only OnlineCut"):
        fit_partitioned(PCut(), scores, labels)
    with pytest.raises(ValueError, match="n_bins must be"):
        fit_partitioned(OnlineCut(n_bins=1), scores, labels)
    with pytest.raises(NotFittedError):
        predict_partitioned(OnlineCut(), scores)
    with pytest.raises(ValueError, match="must be a thresholder"):
        score_partitioned("model.npz", scores, labels)


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "dask.array", None)
    with pytest.raises(ImportError, match=r"\[dask\]"):
        fit_partitioned(OnlineCut(), "scores", "labels")
