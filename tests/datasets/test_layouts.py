"""One table in every layout gives the same matrices or a refusal, never others."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_thresh.datasets import align_scores, load_score_files
from sklearn_thresh.datasets._tables import parquet, records

NAMES = ["rain", "high wind", "snow", "fog"]


class Case:
    """Scores and labels, which each use writes in a new order."""

    def __init__(self, seed, extras=()):
        self.rng, self.extras = np.random.default_rng(seed), extras
        ids = pd.Index([f"p{i}" for i in range(7)], name="id")
        values = self.rng.permutation(np.arange(1, 29) / 32).reshape(7, 4)
        self.S = pd.DataFrame(values, ids, NAMES)
        truth = [[1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 0], [1, 0, 1, 0], *np.eye(4)[1:]]
        self.Y = pd.DataFrame(self.rng.permutation(truth), ids, NAMES).astype(int)

    def mixed(self, items):
        items = list(items)
        return [items[i] for i in self.rng.permutation(len(items))]

    def wide(self, table):
        return table.loc[self.mixed(table.index), self.mixed(NAMES)]

    def rows(self, table, make):
        """Give `make` each row's id and its pairs of a name and a value."""
        rows = []
        for key, row in self.wide(table).iterrows():
            made = make(key, self.mixed(zip(row.index, row.tolist(), strict=True)))
            number = int(key[1:])
            extras = {
                "text": f"It was, they said, day {number}.",
                "model": "v2",
                "meta": {"source": "web", "length": 100 + 7 * number},
                "embedding": [number / 9, 0.5, -0.25],
                "split": "train" if number % 2 else "test",
                "seconds": 1.5 + number / 7,
            }
            for each in made if isinstance(made, list) else [made]:
                rows.append(each | {name: extras[name] for name in self.extras})
        order = self.mixed(dict.fromkeys(name for row in rows for name in row))
        return [{k: row[k] for k in order if k in row} for row in self.mixed(rows)]


def names(pairs):
    return [name for name, _ in pairs]


def values(pairs):
    return [value for _, value in pairs]


def tags(pairs):
    return [name for name, value in pairs if value]


def code(name):
    return 17 * NAMES.index(name) + 3


SCORE_ROWS = {
    "wide": lambda i, p: {"id": i, **dict(p)},
    "wide, top": lambda i, p: {"id": i, **dict(p), "top_score": max(values(p))},
    "wide, best": lambda i, p: {
        "id": i,
        **dict(p),
        "label": max(p, key=lambda pair: pair[1])[0],
        "confidence": max(values(p)),
    },
    "wide, one level down": lambda i, p: {"row": {"id": i, **dict(p)}},
    "two classes": lambda i, p: (
        {"id": i} | {str((n, c)): v if c else 1 - v for n, v in p for c in (0, 1)}
    ),
    "long": lambda i, p: [{"id": i, "label": n, "score": v} for n, v in p],
    "long, names and ids": lambda i, p: [
        {"image_id": i, "class_id": code(n), "class_name": n, "conf": v} for n, v in p
    ],
    "long, nested": lambda i, p: [
        {"id": i, "out": {"label": n, "score": v}} for n, v in p
    ],
    "by label": lambda i, p: {"id": i, "cats": dict(p)},
    "by label, with flags": lambda i, p: {
        "id": i,
        "results": [{"categories": {n: v > 0.5 for n, v in p}, "by_category": dict(p)}],
    },
    "by label, objects": lambda i, p: {
        "id": i,
        "attributes": {n: {"summary": {"value": v, "type": "P"}} for n, v in p},
    },
    "ranked": lambda i, p: {"id": i, "genres": names(p), "p": values(p)},
    "ranked, ids too": lambda i, p: {
        "instance": {"content": i},
        "prediction": {
            "ids": [str(code(n)) for n in names(p)],
            "displayNames": names(p),
            "confidences": values(p),
        },
    },
    "ranked, top": lambda i, p: {
        "id": i,
        "names": names(p),
        "output": values(p),
        "best": max(values(p)),
    },
    "ranked, joined": lambda i, p: {
        "id": i,
        "labels": ";".join(names(p)),
        "scores": ";".join(map(str, values(p))),
    },
    "ranked columns": lambda i, p: (
        {"id": i}
        | {f"label_{r}": n for r, n in enumerate(names(p), 1)}
        | {f"score_{r}": v for r, v in enumerate(values(p), 1)}
    ),
    "pairs": lambda i, p: {"id": i, "out": [(n, str(v)) for n, v in p]},
    "objects": lambda i, p: {"id": i, "out": [{"k": n, "v": v} for n, v in p]},
    "objects, rich": lambda i, p: {
        "file": i,
        "response": {
            "annotations": [
                {
                    "mid": f"/m/{code(n)}",
                    "description": n,
                    "score": v,
                    "topicality": v / 3,
                    "parents": [{"name": "sky"}],
                }
                for n, v in p
            ]
        },
    },
    "objects, name down": lambda i, p: {
        "id": i,
        "tags": [{"confidence": v, "tag": {"en": n}} for n, v in p],
    },
    "objects in a batch": lambda i, p: {
        "id": i,
        "out": [[{"label": n, "score": v} for n, v in p]],
    },
}
TRUE_ROWS = {
    "wide": lambda i, p: {"id": i, **dict(p)},
    "text": lambda i, p: {"id": i, "tags": ";".join(tags(p))},
    "lists": lambda i, p: {"id": i, "weather": tags(p)},
    "lists, one level down": lambda i, p: {"doc": {"id": i, "gold": tags(p)}},
    "by label": lambda i, p: {"id": i, "cats": dict(p)},
    "objects": lambda i, p: {
        "id": i,
        "tags": [{"id": code(n), "name": n} for n in tags(p)],
    },
    "identifiers": lambda i, p: {"id": i, "seen": [{"identifier": n} for n in tags(p)]},
    "objects with verdicts": lambda i, p: {
        "id": i,
        "labels": [{"name": n, "value": bool(v)} for n, v in p],
    },
    "lists of verdicts": lambda i, p: {"id": i, "labels": names(p), "ok": values(p)},
    "choices": lambda i, p: {
        "data": {"image": i},
        "annotations": [
            {
                "was_cancelled": False,
                "result": [{"type": "choices", "value": {"choices": tags(p)}}],
            }
        ],
    },
    "options": lambda i, p: {
        "id": i,
        "options": [{"id": n, "text": n} for n in NAMES],
        "accept": tags(p),
        "answer": "accept",
    },
    "columns of tags": lambda i, p: (
        {"id": i} | {f"tag{r}": n for r, n in enumerate([*tags(p), "", ""][:2], 1)}
    ),
    "pairs": lambda i, p: [{"id": i, "label": n} for n in tags(p) or [""]],
    "accept": lambda i, p: [
        {"id": i, "label": n, "said": "accept" if v else "reject"} for n, v in p
    ],
    "yes": lambda i, p: [
        {"id": i, "term": n, "applies": "Yes" if v else "No"} for n, v in p
    ],
    "flags": lambda i, p: [{"id": i, "label": n, "z": v} for n, v in p],
    "flags, reversed": lambda i, p: [
        {"id": i, "label": n, "is_rejected": not v} for n, v in p
    ],
    "flags, with a source": lambda i, p: [
        {"ImageID": i, "Source": "check", "LabelName": n, "Confidence": v} for n, v in p
    ],
}
DOCUMENTS = {
    "by id": lambda t: t.to_dict("index"),
    "by label": lambda t: t.to_dict(),
    "lists by label": lambda t: t.reset_index().to_dict("list"),
    "split": lambda t: t.to_dict("split"),
    "table": lambda t: json.loads(t.to_json(orient="table")),
    "envelope": lambda t: {"n": 7, "results": t.reset_index().to_dict("records")},
    "classes": lambda t: {"classes": list(t), "predictions": t.T.to_dict("list")},
    "classes, numbers": lambda t: {
        "label_map": dict(enumerate(t)),
        "version": 2,
        "out": t.set_axis(range(4), axis=1).to_dict("index"),
    },
    "matrix": lambda t: {
        "ids": list(t.index),
        "labels": list(t),
        "values": t.to_numpy().tolist(),
    },
}
EXTRAS = "text", "model", "meta", "embedding", "split", "seconds"


def saved(rows, form, stem):
    if form == "jsonl":
        Path(f"{stem}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in rows))
    elif form == "json":
        Path(f"{stem}.json").write_text(json.dumps(rows))
    elif form == "csv":
        pd.DataFrame(rows).to_csv(f"{stem}.csv", index=False)
    else:
        pd.DataFrame(rows).to_parquet(f"{stem}.parquet")
    return f"{stem}.{form}"


def read(case, scores, labels, form):
    if form == "memory":
        scores = case.wide(case.S) if scores is None else scores
        return align_scores(scores, case.wide(case.Y) if labels is None else labels)
    case.wide(case.S).to_csv("s.csv"), case.wide(case.Y).to_csv("y.csv")
    return load_score_files(
        "s.csv" if scores is None else saved(scores, form, "s"),
        "y.csv" if labels is None else saved(labels, form, "y"),
    )


def assert_same(case, found):
    for got, wanted in (found.data, case.S), (found.target, case.Y):
        got = pd.DataFrame(sp.csr_array(got).toarray(), found.ids, found.target_names)
        assert got.shape == wanted.shape
        assert_allclose(got.loc[wanted.index, NAMES], wanted)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


LAYOUTS = [*(("scores", n) for n in SCORE_ROWS), *(("labels", n) for n in TRUE_ROWS)]


def read_layout(case, side, name, form):
    if side == "scores":
        return read(case, case.rows(case.S, SCORE_ROWS[name]), None, form)
    return read(case, None, case.rows(case.Y, TRUE_ROWS[name]), form)


@pytest.mark.parametrize(("side", "name"), LAYOUTS)
def test_every_layout(side, name, monkeypatch):
    seed = LAYOUTS.index((side, name))
    forms = np.roll(["jsonl", "csv", "parquet", "memory"], seed)
    case = Case(seed)
    assert_same(case, read_layout(case, side, name, forms[0]))
    # Now with further columns, and with the rows in several blocks.
    monkeypatch.setattr(records, "_BLOCK_ROWS", 5)
    monkeypatch.setattr(parquet, "_BLOCK_ROWS", 5)
    case = Case(seed, case.mixed(EXTRAS)[:2])
    try:
        found = read_layout(case, side, name, forms[2])
    except ValueError:
        return
    assert_same(case, found)
    left_out = " ".join(note for note in found.notes if "left out" in note)
    assert all(f"'{extra}" in left_out for extra in case.extras)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_document(name):
    case = Case(0)
    scores, labels = (DOCUMENTS[name](case.wide(t)) for t in (case.S, case.Y))
    assert_same(case, read(case, scores, None, "json"))
    assert_same(case, read(case, None, labels, "json"))
    assert_same(case, read(case, scores, labels, "memory"))


def two_classes(table):
    return {n: pd.DataFrame({0: 1 - table[n], 1: table[n]}) for n in table}


def with_tags(table):
    return [list(table.columns[row == 1]) for row in table.to_numpy()]


@pytest.mark.parametrize(
    ("scores", "labels"),
    [
        (two_classes, None),
        (lambda t: pd.concat(two_classes(t), axis=1), None),
        (lambda t: [f.to_numpy() for f in two_classes(t).values()], None),
        (lambda t: np.stack([1 - t, t], axis=-1), None),
        (lambda t: t.to_dict("list"), with_tags),
        (lambda t: t.to_dict("list"), lambda t: t.to_dict("list")),
        (lambda t: t.to_dict("series"), None),
        (lambda t: {n: t[n].to_numpy() for n in t}, lambda t: t.to_numpy()),
        (lambda t: t.T.to_dict("list"), None),
        (lambda t: [[{n: r[n]} for n in t] for r in t.to_dict("records")], None),
        (lambda t: t.stack(), lambda t: t.stack()),
        (
            None,
            lambda t: (
                {n: list(t.index[t[n] == 1]) for n in t}
                | {"fog": [*t.index[t["fog"] == 1]]}
            ),
        ),
        (None, lambda t: pl.Series(with_tags(t))),
        (
            lambda t: pl.DataFrame(t.to_dict("list")).select(p=pl.struct(NAMES[::-1])),
            lambda t: pl.DataFrame(t.to_dict("list")).to_struct(),
        ),
        (
            lambda t: pd.DataFrame({"vector": list(t.to_numpy()), "p": t.max(axis=1)}),
            None,
        ),
    ],
)
def test_containers(scores, labels):
    case = Case(1)
    found = align_scores(
        scores(case.S) if scores else case.S,
        labels(case.Y) if labels else case.Y,
        missing_rows="empty",
    )
    named = found.target_names.tolist()
    order = [named.index(n) for n in NAMES] if NAMES[0] in named else slice(None)
    assert_allclose(sp.csr_array(found.data).toarray()[:, order], case.S)
    assert_array_equal(sp.csr_array(found.target).toarray()[:, order], case.Y)
