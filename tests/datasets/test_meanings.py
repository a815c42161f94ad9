"""Verdicts, keys of several columns, near names, and containers that may be turned."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy import nan
from numpy.testing import assert_array_equal

from sklearn_thresh.datasets import align_scores, load_score_files

SCORES = "id,0,1\nr1,0.9,0.2\nr2,0.1,0.8\nr3,0.3,0.4\n"
NAMED = SCORES.replace("0,1", "a,b", 1)
LONG = "id,label,score\nr1,a,0.9\nr2,b,0.8\nr3,a,0.1\n"
CLIPS = "file,start,end,a,b\nu,0.0,3.0,0.9,0.2\nu,3.0,6.0,0.1,0.8\nw,0.0,3.0,0.3,0.4\n"
RANKED = "id,labels,scores\nr1,a;b,[0.9 0.2]\nr2,b;a,[0.8 0.1]\n"
RANKED += "r3,b;a,[0.4 0.3]\nr4,a;b,[0.2 0.1]\n"
PAIRS = "id,label\nr1,a\nr2,b\nr3,\n"
PLAIN, SKIPPED = [[1, 0], [0, 1], [0, 0]], [[1, 0], [0, 1], [nan, nan]]


@pytest.fixture
def load(write):
    return lambda *texts, **options: load_score_files(
        *map(write, texts, ("s.txt", "y.txt")), **options
    )


def dense(matrix):
    return sp.csr_array(matrix).toarray()


@pytest.mark.parametrize(
    ("scores", "labels", "expected"),
    [
        (NAMED, "r1,a,1\nr1,b,0\nr2,b,1\nr3,a,0\n", [[1, 0], [nan, 1], [0, nan]]),
        (NAMED, "id,label,x\nr1,a,accept\nr2,b,accept\nr3,a,ignore\n", SKIPPED),
        (NAMED, "id,tags,skipped\nr1,['a'],0\nr2,['b'],0\nr3,[],1\n", SKIPPED),
        (NAMED, "id,a,b,status\nr1,1,0,done\nr2,0,1,done\nr3,,,skipped\n", SKIPPED),
        (NAMED, "id,tags\nr1,['a' 'b']\nr2,\nr3,[]\n", [[1, 1], [nan, nan], [0, 0]]),
        (NAMED, "id,tags\nr1,a\nr2,\nr3,[]\n", [[1, 0], [nan, nan], [0, 0]]),
        (NAMED, "id,tags,mood\nr1,a;a,negative\nr2,b,positive\nr3,,positive\n", PLAIN),
        (NAMED, "id,term,aspect\nr1,a,P\nr1,a,P\nr2,b,C\nr2,b,C\nr3,,\n", PLAIN),
        (NAMED, "id,doc_id,label\n1,r1,a\n2,r2,b\n3,r3,\n", PLAIN),
        (SCORES, "r3\nr1,0\nr2,1\n", PLAIN),
        (SCORES, "r1 0 1\nr2 1\nr3\n", [[1, 1], [0, 1], [0, 0]]),
        (SCORES, "id,labels\nr1,0 1\nr2,1\nr3\n", [[1, 1], [0, 1], [0, 0]]),
        (LONG, "id,tags\nr1,A.\nr2,\uff42;b\nr3,\n", PLAIN),
        (
            LONG,
            'id,label\nr1,a\nr1,"c, d"\nr2,b\nr3,\n',
            [[1, 0, 1], [0, 1, 0], [0] * 3],
        ),
        (CLIPS, "end,file,start,b,a\n3,w,0,0,0\n6,u,3,1,0\n3,u,0,0,1\n", PLAIN),
        (CLIPS, "file,onset,offset,label\nw,0,3,\nu,3,6,b\nu,0,3,a\nu,0,3,a\n", PLAIN),
        (
            "patient,visit,a,b\n101,1,0.9,0.2\n101,2,0.1,0.8\n102,1,0.3,0.4\n",
            "visit,patient,tags\n1,102,\n2,101,b\n1,101,a\n",
            PLAIN,
        ),
    ],
)
def test_true_labels(load, scores, labels, expected):
    assert_array_equal(dense(load(scores, labels).target), expected)


@pytest.mark.parametrize(
    ("scores", "labels", "message"),
    [
        (NAMED, "id,label,ok\nr1,a,1\nr1,a,0\n", "line 3: 'a' is false here"),
        (NAMED, "id,tags,decision\nr1,a;b,reject\nr2,b,accept\n", "may say which"),
        (NAMED, "id,label,not_seen\nr1,a,1\nr1,b,0\n", "may say which"),
        (NAMED, LONG, "swapped"),
        (LONG + "r3,B,0.2\n", "id,tags\nr1,a\n", "'B' and 'b' may be one label"),
        (RANKED.replace("b;a", "?", 1), PAIRS, "does not name its items"),
        (
            RANKED.replace("b;a", "['b' '']").replace("a;b", "['a' 'b']"),
            PAIRS,
            "has no label",
        ),
        (CLIPS, "file,tags\nu,a\nw,\n", "the same key"),
    ],
)
def test_refusals(load, scores, labels, message):
    with pytest.raises(ValueError, match=message):
        load(scores, labels)


def test_joined_names_beside_a_list_of_scores(load):
    assert dense(load(RANKED, PAIRS).data)[:2].tolist() == [[0.9, 0.2], [0.1, 0.8]]


def test_near_names_that_are_known_to_differ(load):
    assert len(load(LONG + "r2,B,0.2\n").target_names) == 3
    near = LONG + "r3,B,0.2\n"
    assert len(load(near, label_names=["a", "b", "B"]).target_names) == 3
    assert dense(load(near, label_names=["a", "b"]).data)[2].tolist() == [0.1, 0.2]


def test_tags_in_two_columns(load):
    labels = "id,main,more\nr1,a,['b']\nr2,b,[]\nr3,a,[]\n"
    with pytest.raises(ValueError, match="several parted by commas"):
        load(NAMED, labels)
    found = load(NAMED, labels, tags_column="main,more")
    assert_array_equal(found.target, [[1, 1], [0, 1], [1, 0]])


def test_detections_take_the_key_of_the_labels(load):
    scores = (
        "file,start,end,species,confidence\nu,0,3,a,0.9\nu,3,6,b,0.8\nu,3,6,a,0.1\n"
    )
    clips = load(scores, "file,start,end,tags\nu,3,6,b\nu,0,3,a\n", group_column="file")
    assert clips.ids.tolist() == [("u", "0", "3"), ("u", "3", "6")]
    assert dense(clips.data).tolist() == [[0.9, 0], [0.1, 0.8]]
    assert dense(load(scores, "file,tags\nu,a;b\n").data).tolist() == [[0.9, 0.8]]
    assert load(scores, id_column=["file", "start"]).data.shape == (2, 2)


@pytest.mark.parametrize("names", [None, ["clip", "part"]])
def test_a_multi_index(tmp_path, names):
    index = pd.MultiIndex.from_tuples([("u", 0), ("u", 1), ("w", 0)], names=names)
    truth = pd.DataFrame(PLAIN, index, ["a", "b"])
    scores = truth / 2 + 0.125
    scores.to_csv(tmp_path / "s.csv")
    truth[::-1].to_parquet(tmp_path / "y.parquet")
    for found in (
        align_scores(scores, truth[::-1]),
        align_scores(scores.stack(), truth[::-1]),
        load_score_files(tmp_path / "s.csv", tmp_path / "y.parquet"),
    ):
        assert_array_equal(dense(found.data), scores)
        assert_array_equal(dense(found.target), PLAIN)


def test_keys_that_nothing_explains():
    lists = {"a": [0.1, 0.2, 0.3], "b": [0.4, 0.5, 0.6]}
    found = align_scores(lists)
    assert found.data.shape == (3, 2)
    assert "taken for labels" in found.notes[-1]
    assert align_scores(lists, {"a": [2], "b": []}).data.shape == (2, 3)
    assert align_scores(lists, np.eye(2, 3)).data.shape == (2, 3)


def test_two_headers_and_top_scores_in_an_archive(tmp_path):
    p = pd.DataFrame({"a": [0.75, 0.25], "b": [0.5, 0.125]})
    both = {name: pd.DataFrame({0: 1 - p[name], 1: p[name]}) for name in p}
    pd.concat(both, axis=1).to_csv(tmp_path / "s.csv")
    assert_array_equal(load_score_files(tmp_path / "s.csv").data, p)
    np.savez(tmp_path / "s.npz", scores=[[0.9, 0.2]], indices=[[2, 0]])
    found = load_score_files(tmp_path / "s.npz")
    assert dict(zip(found.target_names, dense(found.data)[0], strict=True)) == {
        "2": 0.9,
        "0": 0.2,
    }


def test_a_folder_of_parts(tmp_path):
    lines = {
        "id": ["r1", "r2"] * 2,
        "label": list("aabb"),
        "score": [0.9, 0.1, 0.2, 0.8],
    }
    pd.DataFrame(lines).to_parquet(tmp_path / "s", partition_cols=["label"])
    Path(tmp_path, "s", "_SUCCESS").touch()
    assert dense(load_score_files(tmp_path / "s").data).tolist() == [
        [0.9, 0.2],
        [0.1, 0.8],
    ]


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_long_document(load, gap):
    text = f'word; ""x""{gap}' * 15_000
    found = load(f'id,text,a,b\nu,"{text}",0.9,0.1\nw,hi,0.2,0.8\n')
    assert found.data.tolist() == [[0.9, 0.1], [0.2, 0.8]]


@pytest.mark.parametrize(
    "option",
    [
        {"label_column": "z"},
        {"score_column": "z"},
        {"ignore_column": "z"},
        {"label_names": ["y", "z"]},
        {"layout": "tags"},
        {"tag_separator": "/"},
        {"keys": "ids"},
    ],
)
def test_an_option_without_effect_is_an_error(load, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))}.* has no effect"):
        load(NAMED, **option)
