import json
import os
import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import skops.io
from numpy.testing import assert_array_equal, assert_equal
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, FunctionTransformer

import sklearn_thresh
from sklearn_thresh import BaseThresholder, BayesCut, CSCut, SCut
from sklearn_thresh.calibration import ScoreCalibrator
from sklearn_thresh.io import load_thresholder, save_thresholder
from sklearn_thresh.metrics import Cost, FBeta
from sklearn_thresh.model_selection import MultiLabelStratifiedKFold
from sklearn_thresh.scorers import KNeighborsScorer


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.fixture
def saved(path, data):
    save_thresholder(CSCut(shrinkage=0).fit(*data), path)
    return path


def round_trip(model, path):
    save_thresholder(model, path)
    return load_thresholder(path)


def assert_same(loaded, original):
    assert type(loaded) is type(original)
    if isinstance(original, BaseEstimator):
        # The groups that were found would tell which training rows are alike.
        assert not hasattr(loaded, "groups_")
        kept = {k: v for k, v in vars(original).items() if k != "groups_"}
        assert_same(vars(loaded), kept)
    elif isinstance(original, dict):
        assert loaded.keys() == original.keys()
        assert_same([loaded[key] for key in original], list(original.values()))
    elif isinstance(original, list | tuple):
        for pair in zip(loaded, original, strict=True):
            assert_same(*pair)
    elif sp.issparse(original):
        assert_same(loaded.toarray(), original.toarray())
    else:
        assert getattr(loaded, "dtype", None) == getattr(original, "dtype", None)
        assert_equal(loaded, original)


def rewrite(path, edit):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].item())
    edit(header, arrays)
    np.savez(path, **arrays | {"header": json.dumps(header).encode()})


def test_every_thresholder_round_trips(thresholder_class, make, data, path):
    X, y = data
    X = X.clip(0, 1) if thresholder_class is BayesCut else X - 0.2
    frame = pd.DataFrame(X, columns=["é", "<b>", "=1", "a\0", "\n"])
    model = make(thresholder_class, metric=FBeta(2))
    if "max_labels" in model.get_params():
        model.set_params(max_labels=3)
    loaded = round_trip(model.fit(frame, sp.csr_array(y)), path)
    assert_same(loaded, model)
    assert_array_equal(loaded.predict(frame).toarray(), model.predict(frame).toarray())


def test_a_stream_goes_on_after_loading(data, path):
    X, y = data
    model = sklearn_thresh.OnlineCut().partial_fit(X[:30], y[:30])
    loaded = round_trip(model, path)
    assert_same(loaded.partial_fit(X[30:], y[30:]), model.partial_fit(X[30:], y[30:]))


def test_every_kind_of_state_round_trips(data, path):
    model = SCut(metric=Cost(np.arange(5.0), [1, 2, 3, 4, 5])).fit(*data)
    model.state_ = {
        (1, "a"): [
            None,
            True,
            2**70,
            0.1,
            -np.inf,
            np.nan,
            np.float32(0.1),
            np.int8(1),
        ],
        "instance": sp.csr_array(np.eye(3, dtype=np.float32)),
        2: (np.array([["a", 1]], dtype=object), np.array(["x"]), np.empty((0, 3))),
    }
    assert_same(round_trip(model, path), model)


@pytest.mark.parametrize(
    "cv",
    [
        KFold(3, shuffle=True, random_state=np.random.RandomState(1)),
        MultiLabelStratifiedKFold(3, random_state=1),
        [(np.arange(30), np.arange(30, 60)), (np.arange(30, 60), np.arange(30))],
    ],
)
def test_splitters_and_seeds_are_data(data, path, cv):
    model = sklearn_thresh.EnsembleThresholder(SCut(), cv=cv).fit(*data)
    loaded = round_trip(model, path)
    assert_same(loaded.fit(*data).thresholders_, model.fit(*data).thresholders_)


def test_a_parameter_that_is_code_is_left_out_with_a_warning(data, path):
    search = GridSearchCV(SCut(), {"scaling": [None, "max"]}, cv=2)
    model = sklearn_thresh.EnsembleThresholder(search, cv=2).fit(*data)
    with pytest.warns(UserWarning, match=r"\.thresholder \(GridSearchCV\)"):
        loaded = round_trip(model, path)
    assert_array_equal(
        round_trip(loaded, path).predict(data[0]), model.predict(data[0])
    )
    with pytest.raises(ValueError, match="<not saved: GridSearchCV>"):
        clone(loaded).fit(*data)


def test_what_cannot_be_saved_leaves_the_old_file(data, saved):
    class OwnCut(SCut):
        pass

    before = saved.read_bytes()
    for model in (OwnCut(), make_pipeline(FunctionTransformer(), SCut())):
        with pytest.raises(ValueError, match="joblib or skops"):
            save_thresholder(model.fit(*data), saved)
    with pytest.raises(NotFittedError):
        save_thresholder(SCut(), saved)
    model = SCut().fit(*data)
    model.member_ = [OwnCut()]
    with pytest.raises(ValueError, match=r"SCut\.member_ holds a .*OwnCut"):
        save_thresholder(model, saved)
    assert saved.read_bytes() == before


def test_an_interrupted_write_leaves_the_old_file(data, saved, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save_thresholder(SCut().fit(*data), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_a_link_and_the_permissions(data, saved):
    saved.chmod(0o640)
    link = saved.with_name("latest")
    link.symlink_to(saved)
    save_thresholder(SCut().fit(*data), link)
    assert isinstance(load_thresholder(saved), SCut)
    assert saved.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(data, path):
    pipe = path.with_name("pipe")
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save_thresholder(SCut(0.25).fit(*data), pipe)
        path.write_bytes(reader.read())
    assert pipe.is_fifo()
    assert load_thresholder(path).threshold_ == 0.25


def test_a_missing_folder_is_named(data, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"model\.npz"):
        save_thresholder(SCut().fit(*data), tmp_path / "absent" / "model.npz")


def model_part(index, **changes):
    return lambda header, _: header["model"]["instance"][index].update(changes)


def as_class(name):
    return lambda header, _: header.update(model={"instance": [name, {}, {}]})


def with_bad_matrix(header, arrays):
    arrays.update(one=[1.0], far=[10**6], starts=[0, 1])
    parts = [{"array": key} for key in ("one", "far", "starts")]
    model_part(2, m_={"csr": [*parts, {"tuple": [1, 2]}]})(header, arrays)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda header, _: header.update(version=99), "format version 99.* newer"),
        (lambda header, _: header.update(format="other"), "another format"),
        (lambda header, _: header.pop("model"), "damaged.*missing 'model'"),
        (lambda _, arrays: arrays.pop("a1"), "damaged"),
        (lambda _, arrays: arrays.update(a1=np.ones(2)), "damaged"),
        (lambda _, arrays: arrays.update(a1=np.array([{}])), "would need pickle"),
        (as_class("os.system"), "the class 'os.system'"),
        (as_class("KFold"), "it holds a KFold"),
        (as_class("CSCut"), "damaged"),
        (model_part(1, later=1), "the parameter 'later' of CSCut"),
        (model_part(2, predict=1), "'predict' is not an attribute"),
        (model_part(2, n_features_in_=10**12), "more than the limit"),
        (with_bad_matrix, "damaged.*(indices|index)"),
    ],
)
def test_an_edited_file_is_refused(saved, edit, message):
    rewrite(saved, edit)
    with pytest.raises(ValueError, match=message):
        load_thresholder(saved)


def test_a_parameter_added_since_saving_gets_its_default(saved):
    rewrite(saved, lambda header, _: header["model"]["instance"][1].pop("shrinkage"))
    assert load_thresholder(saved).shrinkage == "auto"


@pytest.mark.slow
def test_damage_anywhere_is_refused_or_harmless(saved):
    original, content = load_thresholder(saved), saved.read_bytes()
    refusals = []
    for at in range(0, len(content), 7):
        flipped = content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :]
        saved.write_bytes(content[:at] if at % 70 == 0 else flipped)
        try:
            assert_same(load_thresholder(saved), original)
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > len(content) / 14
    assert all(message.startswith(str(saved)) for message in refusals)


def test_declared_sizes_are_refused_before_allocating(saved):
    with zipfile.ZipFile(saved, "a") as archive, archive.open("big.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ValueError, match="does not hold the shape"):
        load_thresholder(saved)
    np.savez_compressed(saved, header=np.zeros(2**26 + 1, dtype=np.uint8))
    with pytest.raises(ValueError, match="expands to more than"):
        load_thresholder(saved)


@pytest.mark.slow
def test_pipelines_round_trip_through_joblib_and_skops(
    estimator_class, make, data, path
):
    X, y = data
    model = make(estimator_class)
    steps = [TfidfTransformer(), model]
    if isinstance(model, BaseThresholder):
        steps.insert(1, KNeighborsScorer(5))
    if estimator_class.__name__ == "LabelImputer":
        steps.insert(1, Binarizer(threshold=0.3))
    if estimator_class.__name__ == "TransferFeatures":
        steps.append(KNeighborsScorer(5))
    if isinstance(model, BayesCut):
        steps.insert(2, ScoreCalibrator(random_state=0))
    elif not hasattr(model, "predict"):
        steps.append(SCut())
    pipeline = make_pipeline(*steps).fit(X, y)
    joblib.dump(pipeline, path)
    assert_array_equal(joblib.load(path).predict(X), pipeline.predict(X))
    skops.io.dump(pipeline, path)
    untrusted = skops.io.get_untrusted_types(file=path)
    ours = "sklearn_thresh.", "scipy.sparse", "numpy.dtype"
    assert [name for name in untrusted if not name.startswith(ours)] == []
    loaded = skops.io.load(path, trusted=untrusted)
    assert_array_equal(loaded.predict(X), pipeline.predict(X))
