"""What users' tools write is paired rightly, or refused with the way out."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_thresh.datasets import align_scores, load_score_files

IDS, NAMES = ["r1", "r2", "r3", "r4"], ["oak", "red fir", "elm"]
S = pd.DataFrame(
    [[0.9, 0.2, 0], [0.8, 0.7, 0], [0, 0.3, 0.6], [0.1, 0.9, 0.8]], IDS, NAMES
).rename_axis("id")
Y = (S > 0.5).astype(int)
TAGS = pd.Series(
    [list(Y.columns[row == 1]) for row in Y.to_numpy()], S.index, name="tags"
)
LONG = (
    S.rename_axis(columns="label")
    .stack()
    .rename("score")
    .loc[lambda s: s > 0]
    .reset_index()
)
PAIRS = LONG[LONG["score"] > 0.5][["id", "label"]]
ROWS = {
    key: {k: v for k, v in row.items() if v} for key, row in S.to_dict("index").items()
}
RECORDS = [[{"label": k, "score": v} for k, v in row.items()] for row in ROWS.values()]
TRIPLES = LONG.to_csv(sep="\t", index=False, header=False)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(scores, labels, names=("s.txt", "y.txt"), **options):
    for name, text in zip(names, (scores, labels), strict=True):
        Path(name).write_bytes(text.encode())
    return load_score_files(*names, **options)


def assert_paired(found, names=NAMES, rows=slice(None)):
    """Each row's scores stand beside its own labels, in whatever order."""
    columns = [list(found.target_names).index(name) for name in names]
    both = np.hstack(
        [sp.csr_array(m).toarray()[:, columns] for m in (found.data, found.target)]
    )
    assert_allclose(
        sorted(both.tolist()), sorted(np.hstack([S, Y])[rows].tolist()), atol=1e-6
    )
    assert len(found.target_names) == 3


SCORES = {
    "long": LONG.to_csv(index=False),
    "long, with row numbers": LONG.sample(frac=1, random_state=0).to_csv(),
    "long, any names": LONG.set_axis(["protein", "term", "p"], axis=1).to_csv(
        index=False
    ),
    "long, other columns": LONG.assign(model="m", rank=2)
    .iloc[:, ::-1]
    .to_csv(index=False),
    "long, decimal commas": LONG.to_csv(index=False, sep=";", decimal=","),
    "long, a weaker repeat": LONG.to_csv(index=False) + "r1,oak,0.4\n",
    "long JSON": LONG.to_json(orient="records", lines=True),
    "triples": TRIPLES,
    "triples under a preamble": f"AUTHOR I\nMODEL 1\nKEYWORDS a, b, c\n{TRIPLES}END\n",
    "long under a title": "Run 7\n\n" + LONG.to_csv(index=False),
    "keyed by id": json.dumps(ROWS, indent=1),
    "records by id": json.dumps(dict(zip(IDS, RECORDS, strict=True)), indent=1),
    "fields by id": json.dumps(
        {k: {"scores": v, "text": "t"} for k, v in ROWS.items()}, indent=1
    ),
    "list": S.reset_index().to_json(orient="records", indent=1),
    "columns": S.reset_index().to_json(indent=1),
    "split": S.to_json(orient="split", indent=1),
    "records in cells": pd.DataFrame({"id": IDS, "scores": RECORDS}).to_csv(
        index=False
    ),
}
LABELS = {
    "wide": Y.iloc[::-1, ::-1].to_csv(),
    "pairs": PAIRS.iloc[::-1].to_csv(index=False),
    "pairs without a header": PAIRS.to_csv(index=False, header=False, sep="\t"),
    "uneven": "".join("|".join([key, *tags]) + "\n" for key, tags in TAGS.items()),
    "uneven under a header": "id,tags\n"
    + "".join(",".join([k, *t]) + "\n" for k, t in TAGS.items()),
    "choices": pd.DataFrame(
        {
            "annotation_id": range(11, 15),
            "id": IDS,
            "lead_time": 2.5,
            "tree": [t[0] if len(t) == 1 else json.dumps({"choices": t}) for t in TAGS],
            "text": list("wxyz"),
        }
    ).to_csv(index=False),
    "ids in another column": Y.reset_index(names="photo")
    .assign(id=[7, 8, 9, 10])[::-1]
    .to_csv(index=False),
    "keyed by id": TAGS[::-1].to_json(indent=1),
    "no header, a text beside": "".join(
        f"so, {k * 2}\t{';'.join(t)}\t{k}\n" for k, t in TAGS.items()
    ),
}


@pytest.mark.parametrize("scores", SCORES)
def test_forms_of_scores(scores):
    for labels in "wide", "pairs without a header":
        assert_paired(load(SCORES[scores], LABELS[labels]))


@pytest.mark.parametrize("labels", LABELS)
def test_forms_of_labels(labels):
    for scores in S.to_csv(), TRIPLES:
        assert_paired(load(scores, LABELS[labels]))


def test_indices_without_a_header():
    labels = "".join(
        f"text {k}\t{','.join(map(str, np.flatnonzero(r)))}\t{k}\n"
        for k, r in Y.iterrows()
    )
    assert_paired(load(S.to_csv(), labels))
    assert_paired(load(S.to_csv(), labels, label_names=NAMES))


def test_fasttext():
    names = ["oak", "red-fir", "elm"]
    word = dict(zip(NAMES, (f"__label__{name}" for name in names), strict=True))
    scores = "".join(
        " ".join(f"{word[k]} {v}" for k, v in r.items()) + "\n" for r in ROWS.values()
    )
    labels = "".join(" ".join(map(word.get, tags)) + " some,\rtext\n" for tags in TAGS)
    found = load(scores, labels, text_column="text")
    assert_paired(found, names)
    assert found.texts[0] == "some, text"
    with pytest.raises(
        ValueError, match=r"line 1: expected a probability.*predict-prob"
    ):
        load(labels, labels)


@pytest.mark.parametrize("labels", [Y, Y.iloc[:, ::-1], TAGS.map(";".join).to_frame()])
@pytest.mark.parametrize("name", ["filename", "which"])
def test_row_numbers_do_not_beat_real_ids(labels, name):
    files = (each.reset_index(names=name).to_csv() for each in (S, labels[::-1]))
    found = load(*files)
    assert_paired(found)
    assert found.ids.tolist() == IDS


def test_row_numbers_serve_where_there_is_nothing_else():
    assert_paired(
        load(
            S.reset_index(names="which").to_csv(),
            Y.reset_index(drop=True)[::-1].to_csv(),
        )
    )
    with pytest.raises(ValueError, match="is not in"):
        load(S.reset_index(drop=True).to_csv(), Y[1:].reset_index(drop=True).to_csv())


def test_two_ids_that_disagree():
    files = [
        each.reset_index(names="photo").to_csv(index_label="id")
        for each in (S, Y[::-1])
    ]
    with pytest.raises(ValueError, match="another way by 'photo'"):
        load(*files)
    assert_paired(load(*files, id_column="photo"))


@pytest.mark.parametrize("place", [0, 2, 3])
@pytest.mark.parametrize(
    "ids", [["0007", "0012", "0003", "0100"], [str(10**21 + i) for i in (5, 1, 9, 2)]]
)
def test_numbers_as_ids_stay_text(ids, place):
    scores = S.reset_index(drop=True)
    scores.insert(place, "key", ids)
    labels = TAGS.map(";".join).set_axis(pd.Index(ids, name="key"))[::-1].to_csv()
    found = load(scores.to_csv(index=False), labels)
    assert_paired(found)
    assert found.ids.tolist() == ids
    scores.loc[1, "key"] = ids[0]
    with pytest.raises(ValueError, match="is also on line 2"):
        load(scores.to_csv(index=False), labels)


@pytest.mark.parametrize("rename", [str.upper, "p_{}".format, "{} (prob)".format])
def test_names_by_case_or_affix(rename):
    for labels in LABELS["wide"], LABELS["pairs"]:
        assert_paired(
            load(S.rename(columns=rename).to_csv(), labels), list(map(rename, NAMES))
        )


def test_truth_for_some_rows():
    found = load(S.to_csv(), Y[:0:-1].to_csv())
    assert_paired(found, rows=slice(1, None))
    assert (found.n_left_out, found.ids.tolist()) == (1, IDS[1:])
    with pytest.raises(
        ValueError, match=r"lacks 1 of the 4 rows.* missing_rows='empty'"
    ):
        load(S.to_csv(), PAIRS[1:].to_csv(index=False))
    found = load(S.to_csv(), PAIRS[1:].to_csv(index=False), missing_rows="skip")
    assert_paired(found, rows=slice(1, None))
    found = load(S.to_csv(), PAIRS[1:].to_csv(index=False), missing_rows="empty")
    assert_array_equal(found.target, [[0, 0, 0], *Y.to_numpy()[1:]])


def test_tags_that_omit_the_rows_without_any_are_told_from_a_judged_sample():
    rng = np.random.default_rng(0)
    y = pd.DataFrame(rng.random((200, 3)) < 0.3, columns=NAMES).rename(
        index="r{}".format
    )
    scores = y + rng.random(y.shape)
    tags = {key: list(y.columns[row]) for key, row in y.iterrows() if row.any()}
    with pytest.raises(ValueError, match="missing_rows='empty'"):
        align_scores(scores, tags)
    sample = dict(list(tags.items())[:40])
    assert align_scores(scores.loc[list(tags)], sample).n_left_out == len(tags) - 40


def test_a_row_without_a_line_has_no_scores():
    found = load(LONG[LONG["id"] != "r1"].to_csv(index=False), Y.to_csv())
    row = found.ids.tolist().index("r1")
    assert (found.data[[row]].nnz, found.target[[row]].nnz) == (0, 1)


@pytest.mark.parametrize(
    ("scores", "labels", "message"),
    [
        (S.to_csv(), Y.rename(index={"r1": "R1.jpg"}).to_csv(), "write the ids alike"),
        (TRIPLES, Y.rename(index={"r1": "R1"}).to_csv(), "write the ids alike"),
        (TRIPLES, Y.rename(index="x{}".format).to_csv(), "is not in"),
        (TRIPLES.replace("0.9", "high", 1), Y.to_csv(), "line 1, column '2'"),
        (TRIPLES, Y.to_csv(index=False), "no sure order"),
        (S.to_csv(), "id,tags\nr1,oak;elm\nr1,oak\n", "is also on line 2"),
        (
            S.to_csv(),
            "id,a,b\n" + "".join(f"{k},oak,elm\n" for k in IDS),
            "tags_column",
        ),
        (
            S.to_csv(),
            "id,tags\n" + "".join(f"{k},ash\n" for k in IDS),
            r"Correct them\. If",
        ),
        (
            LONG.rename(columns={"label": "a"}).assign(b="q").to_csv(index=False),
            Y.set_axis(list("uvw"), axis=1).to_csv(),
            "label_column",
        ),
    ],
)
def test_refusals(scores, labels, message):
    with pytest.raises(ValueError, match=message):
        load(scores, labels)


def test_options_for_each_file_and_further_columns():
    scores = LONG.set_axis(["clip", "species", "how sure"], axis=1).assign(
        latin="x", start=3.0
    )
    labels = Y.assign(site=[5, 5, 6, 7], w=[1, 2, 0.5, 1], note=list("wxyz"))[::-1]
    found = load(
        scores.to_csv(index=False),
        labels.to_csv(),
        score_options={
            "id_column": "clip",
            "label_column": "species",
            "score_column": "how sure",
        },
        group_column="site",
        weight_column="w",
        text_column="note",
    )
    assert_paired(found)
    assert (found.groups.tolist(), found.texts.tolist()) == (list("5567"), list("wxyz"))
    assert found.sample_weight.tolist() == [1, 2, 0.5, 1]
    for options, message in [
        ({"group_column": "z"}, "group_column='z' has no effect"),
        ({"colour": 1}, "no option"),
    ]:
        with pytest.raises(ValueError, match=message):
            load(S.to_csv(), Y.to_csv(), **options)


@pytest.mark.parametrize(
    ("scores", "labels"),
    [
        (S, Y.iloc[::-1, ::-1]),
        (S.rename_axis(None), TAGS.rename_axis(None)[::-1]),
        (LONG, PAIRS),
        (LONG.set_index(["id", "label"]), Y),
        (ROWS, TAGS.map(set).to_dict()),
        (RECORDS, TAGS.tolist()),
        (
            pl.from_dict(S.reset_index().to_dict("list")),
            pl.from_dict(TAGS[::-1].reset_index().to_dict("list")),
        ),
        (torch.tensor(S.to_numpy(), requires_grad=True), Y),
        (sp.csr_array(S), Y.reset_index(drop=True)),
    ],
)
def test_objects(scores, labels):
    assert_paired(align_scores(scores, labels))


def test_scores_alone_and_several_files():
    S.to_csv("a.csv")
    (S[::-1] / 2).to_json("b.json", orient="index")
    found = load_score_files(["a.csv", Path("b.json")])
    assert found.target is None
    assert_allclose(found.data[0], 2 * found.data[1].toarray())
