"""Files as people save them give the clean file's result, or name their fault."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_thresh.datasets._tables import (
    Columns,
    Source,
    make_source,
    read_dataset,
    read_whole,
)
from sklearn_thresh.datasets._tables.source import ReadOptions

X = np.array([[0.5, 0.25, 0], [1.5, 0.125, 0.75], [0, 1, 0.5]])
Y = np.array([[1, 0, 0], [1, 0, 1], [0, 0, 0]])
NAMES, IDS = ["a", "b c", "é"], ["d1", "d2", "d3"]
SCORES = "id,a,b c,é\nd1,0.5,0.25,0\nd2,1.5,0.125,0.75\nd3,0,1,0.5\n"
LABELS = "id,a,b c,é\nd1,1,0,0\nd2,1,0,1\nd3,0,0,0\n"
SEMICOLONS = SCORES.replace(",", ";")


def read(scores, labels, **options):
    first = make_source(scores, None, options, None, holds_scores=True)
    return read_dataset(first, make_source(labels, None, options, None, is_truth=True))


def assert_clean(dataset, names=NAMES):
    assert dataset.names == names
    assert_array_equal(sp.csr_array(dataset.X).toarray(), X)
    assert_array_equal(dataset.y.toarray(), Y)


def each_line(template, text):
    return "".join(template.format(line) + "\n" for line in text.splitlines())


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


SPELLINGS = {
    "semicolons": SEMICOLONS,
    "tabs": SCORES.replace(",", "\t"),
    "declared separator": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted": each_line('"{}"', SEMICOLONS).replace(".", ",").replace(";", '","'),
    "BOM and CRLF": "\ufeff" + SCORES.replace("\n", "\r\n"),
    "blank rows": "\n" + SCORES.replace("\n", "\n\n,,,\n  \n"),
    "spaces": SCORES.replace(",", " , ").replace("b c", "b\xa0c"),
    "title": "Scores of model 3, run 2\n\n" + SCORES,
    "padded title": "Scores;;;\nExported;2024-01-01;;\n" + SEMICOLONS,
    "title, no id name": "Scores,,,\n" + SCORES.replace("id", "key"),
    "offset table": each_line(",{},,", SCORES),
    "unnamed index": SCORES.replace("id", ""),
    "index and ids": ",id,a,b c,é\n0,d1,.5,.25,0\n1,d2,1.5,.125,.75\n2,d3,0,1,.5\n",
    "remarks": each_line("{},checked", SCORES),
    "other numbers": SCORES.replace("0.25", "25%").replace("1.5", "+15E-1"),
    "combining accent": SCORES.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_scores_as_people_save_them(write, name):
    dataset = read(write("s.csv", SPELLINGS[name]), write("l.csv", LABELS))
    assert_clean(dataset)
    assert dataset.ids == IDS


@pytest.mark.parametrize(
    "text",
    [
        "é,id,b c,a\n0,d3,0,0\n0,d1,0,1\n1,d2,0,1\n",
        "ID,A,B C,É\nd1,TRUE,False,no\nd2,yes,0.0,x\nd3,false,FALSCH,0\n",
        "a,b c,é\n1,0,0\n1,0,1\n0,0,0\n",
        "Labels\n" + LABELS,
        "id,tags\nd2,é;a\nd1,a\nd3,\n",
        'id;labels\nd2;"a, é"\nd1;a\nd3;\n',
        "key,topic\nd2,a|é\nd1,a\nd3,\n",
        'id,text,tags\nd2,"two\n\nlines",a é\nd1,x,a\nd3,y,\n',
        "id,tags\nd2,\"['a', 'é']\"\nd1,['a']\nd3,[]\n",
        'tags\na\na;é\n""\n',
        json_lines([["a"], ["é", "a", "a"], []]),
        json_lines({"labels": row} for row in Y.tolist()),
        json_lines(dict(zip(NAMES, map(bool, row), strict=True)) for row in Y),
        "3 9 3\n0 8:1\n0,2 1:2\n 3:1\n",
        "3 3\n0:1\n0:1 2:1\n\n",
        "0 8:1\n0,2 1:2\n 3:1\n",
    ],
)
def test_labels_as_people_save_them(write, text):
    assert_clean(read(write("s.csv", SCORES), write("labels.txt", text)))


@pytest.mark.parametrize(
    "record",
    [
        lambda row: row,
        lambda row: {"scores": row},
        lambda row: {"scores": {name: value for name, value in row.items() if value}},
        lambda row: {"scores": list(row.values())},
        lambda row: {"labels": list(row)[::-1], "scores": list(row.values())[::-1]},
        lambda row: {"out": [{"label": k, "score": v} for k, v in row.items()]},
    ],
)
@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_nested_scores(write, record, suffix):
    rows = [dict(zip(NAMES, row, strict=True)) for row in X.tolist()]
    records = [{"id": i, **record(row)} for i, row in zip(IDS, rows, strict=True)][::-1]
    write("s.jsonl", json_lines(records))
    pd.DataFrame(records).to_parquet("s.parquet")
    dataset = read(f"s.{suffix}", write("l.csv", LABELS), allow_blank=suffix != "jsonl")
    assert_clean(dataset._replace(parts=[dataset.X[::-1]], y=dataset.y[::-1]))


@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_matrix, sp.coo_array])
def test_arrays(write, form):
    np.save("s.npy", X.astype(np.float16))
    np.save("l.npy", Y.astype(bool))
    sp.save_npz("s.npz", form(X))
    sp.save_npz("l.npz", form(Y))
    np.savez("both.npz", scores=X, labels=Y, label_names=NAMES, ids=IDS)
    assert_clean(read("s.npz", "l.npy"), None)
    assert_clean(read("s.npz", "l.npz", label_names=NAMES))
    assert_clean(read("both.npz", "both.npz"))
    assert_clean(read("s.npz", write("l.csv", "tags\n0\n0 2\n[]\n")), None)
    assert read("s.npy", write("l.csv", LABELS)).X.dtype == np.float16


def test_numbers_as_names_are_matched_by_name(write):
    scores = write("s.csv", SCORES.replace("a,b c,é", "0,1,2"))
    labels = write("l.csv", "id,2,0,1\nd1,0,1,0\nd2,1,1,0\nd3,0,0,0\n")
    assert_clean(read(scores, labels), None)
    model_columns = Columns(["2", "0", "1"], 3, "the model")
    dataset = read_dataset(Source(scores, True), Source(labels, False), model_columns)
    assert_array_equal(dataset.X, X[:, [2, 0, 1]])
    assert_array_equal(dataset.y.toarray(), Y[:, [2, 0, 1]])
    with pytest.raises(ValueError, match=r"lacks the labels \['3'\]"):
        read(scores, write("l.csv", LABELS.replace("a,b c,é", "1,2,3")))


def test_a_list_beside_columns_of_scores_is_not_taken_for_them(write):
    frame = pd.DataFrame(X, columns=NAMES).assign(embedding=np.eye(3).tolist())
    frame.assign(id=[each.encode() for each in IDS]).to_parquet("s.parquet")
    assert_clean(read("s.parquet", write("l.csv", LABELS)))


@pytest.mark.parametrize("name", ["id", None])
def test_ids_that_pandas_keeps_out_of_a_parquet_table(name):
    index = pd.RangeIndex(1, 4, name=name)
    pd.DataFrame(X, index, NAMES).to_parquet("s.parquet")
    pd.DataFrame(Y, index, NAMES).iloc[::-1].to_parquet("l.parquet")
    assert_clean(read("s.parquet", "l.parquet"))


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["a b", "b", "a", "a c"], ["a", "b", "c"]),
        (["New York", "New Delhi", "York"], ["New York", "New Delhi", "York"]),
        (["a;b", "a b", "food, drink"], ["a", "b", "a b", "food, drink"]),
    ],
)
def test_one_separator_holds_for_a_column_of_tags(cells, names):
    pd.DataFrame({"id": range(len(cells)), "tags": cells}).to_csv("l.csv", index=False)
    assert read_whole(Source("l.csv", False)).names == names


def test_label_names_fix_the_columns_where_rows_list_their_labels(write):
    files = write("s.txt", "0:0.5 1:0.25\n"), write("l.txt", "1:1\n")
    dataset = read(*files, label_names=["z", "y", "unused"])
    assert dataset.names == ["z", "y", "unused"]
    assert dataset.y.toarray().tolist() == [[0, 1, 0]]


def test_options(write):
    labels = write("l.csv", LABELS)
    assert_clean(
        read(write("s.csv", SCORES.replace(",0\n", ",\n")), labels, allow_blank=True)
    )
    assert_clean(
        read(write("s.csv", each_line("{},7", SCORES)), labels, ignore_column=["7"])
    )
    old = [write(n, t, "cp1252") for n, t in (("s.csv", SCORES), ("o.csv", LABELS))]
    assert_clean(read(*old, encoding="cp1252"))
    tags = write("t.csv", "id,mine,tags\nd1,a/z,q\nd2,a/é,q\nd3,,q\n")
    options = {
        "tags_column": "mine",
        "tag_separator": "/",
        "ignore_unknown_labels": True,
    }
    Path("s.csv.gz").write_bytes(gzip.compress(SCORES.encode()))
    assert_clean(read("s.csv.gz", tags, **options))
    np.savetxt("s.txt", X)
    np.savetxt("l.txt", Y, fmt="%d")
    assert_clean(read("s.txt", "l.txt", header="none"), None)
    codes = write("codes.csv", "401.9;250\n1,250;2,500\n")
    table = read_whole(Source(codes, True, ReadOptions(header=1, decimal_comma=True)))
    assert (table.names, table.matrix.tolist()) == (["401.9", "250"], [[1.25, 2.5]])


@pytest.mark.parametrize(
    ("text", "names", "ids"),
    [
        ("a,key\n0.5,17\n0.25,3\n", ["a"], ["17", "3"]),
        ("key,a\n007,0.5\n7.5,0.25\n", ["key", "a"], None),
        ("id,a\n007,0.5\nNA,0.25\n", ["a"], ["007", "NA"]),
        ("en,id\n0.5,0.25\n0.1,0.7\n", ["en", "id"], None),
        ("id,a\nx,0.5\ny,0.1\ntotal,0.2\n", ["a"], ["x", "y", "total"]),
        ("a,b\n3,1\n0,2\n7,2\n", ["a", "b"], None),
        ("0,1\n0.5,0.25\n", None, None),
    ],
)
def test_what_counts_as_ids(write, text, names, ids):
    table = read_whole(Source(write("s.csv", text), True))
    assert (table.names, table.ids) == (names, ids)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SCORES.replace("0.125", ""), "line 3, column 'b c': no value.*--allow-blank"),
        ("\n\n" + SCORES.replace("0.125", "#DIV/0!"), "line 5, column 'b c': '#DIV"),
        (SCORES.replace("0.125", "1_0"), "line 3, column 'b c': '1_0' is not"),
        (SCORES.replace("0.125", "inf"), "line 3, column 'b c': inf is not a finite"),
        (SCORES.replace(",0.75", ""), "line 3: expected 4 cells.* got 3"),
        (SCORES.replace("0.125", "0,125"), "line 3: expected 4 cells.* got 5"),
        (SCORES.replace("d2", '"d2'), "line 3: a quote is not closed"),
        (
            SEMICOLONS.replace("1.5", "1,500"),
            "line 3, column 'a': .* commas and points",
        ),
        ("id;a\nd1;1,500\nd2;7\n", "line 2, column 'a': .* --decimal-comma"),
        (SCORES.partition("\n")[2], "line 1: expected the columns' names"),
        (SCORES + SCORES, "line 5, column 'a': 'a' is not a finite number"),
        (SCORES.replace("b c", " a"), r"\['a'\] occur more than once"),
        (SCORES.replace("b c", ""), "line 2: column 3 has a value, but no name"),
        (SCORES.replace("d3", "d1"), "line 4: the id 'd1' is also on line 2"),
        (SCORES.replace("d3", "d4"), "line 4: the id 'd3' is not in s.txt"),
        (SCORES.replace("d3", ""), "line 4, column 'id': the row has no id"),
        ("a,b c,é\n0.5,0,0\n", "l.csv: it has 3 rows, but s.txt has 1"),
        (SCORES.replace("é", "z"), r"l.csv: it lacks the labels \['z'\]"),
        ("id,a,b c,é\n", "the file has no rows"),
        ("", "the file is empty"),
        (SCORES + "Total,2,1.375,1.25\n", "line 5: this row sums up the others"),
        (SCORES + "Mean,0.67,0.46,0.42\n", "line 5: this row sums up the others"),
        (SEMICOLONS.replace("1.5", "1,500.5"), "line 3, .* separators of thousands"),
        ('[\n  {"a": 1},\n]\n', "line [23]: this is not JSON"),
        ('{"a": 1}\n\n{"a": \n', "line 3: expected one JSON object"),
        ('{"a": 1, "a": 2}\n', "line 1: .*a key occurs twice"),
        ('{"scores": [1, 2]}\n{"scores": [1]}\n', "line 2, .* equal length"),
        ('{"scores": {"a": 1}}\n{"scores": {"a": "x!"}}\n', "line 2, column 'a'"),
        ('{"scores": {"a": 1}}\n{"scores": null}\n', "line 2, .*: write"),
        ("3 1000000000000\n0:1\n", "line 1: .* more than the limit"),
    ],
)
def test_faults_in_scores(write, text, message):
    with pytest.raises(ValueError, match=message):
        read(write("s.txt", text), write("l.csv", LABELS))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SCORES, "line 2, column 'a': 0.5 is not 0 or 1.* swapped"),
        (LABELS.replace("d3,0", "d3,-1"), "line 4, column 'a': '-1' is not 0 or 1"),
        ("id,tags\nd1,\nd2,\nd3,\n", "no row has a label"),
        (LABELS + "d4,0,0,0\n", "l.txt, line 5: the id 'd4' is not in s.csv"),
        ("id,tags\nd1,a\nd2,a;z\nd3,\n", r"line 3: s.csv has no labels \['z'\]"),
        ("id,tags\nd1,0\nd2,0 2\nd3,\n", "--label-names"),
        ("3 9 4\n0\n1\n2\n", "it has 4 labels, but s.csv has 3"),
    ],
)
def test_faults_in_labels(write, text, message):
    with pytest.raises(ValueError, match=message):
        read(write("s.csv", SCORES), write("l.txt", text))


def test_faults_in_binary_files(write):
    matrix = {"format": b"csr", "data": [1.0], "indptr": [0, 1]}
    np.savez("wide.npz", **matrix, indices=[0], shape=[1, 10**12])
    np.savez("outside.npz", **matrix, indices=[5], shape=[1, 2])
    sp.save_npz("tall.npz", sp.coo_array((10**8, 2)))
    np.savez("two.npz", first=X, second=X)
    np.save("objects.npy", np.array([{}]))
    np.save("nan.npy", np.where(Y, np.nan, X))
    np.save("cube.npy", np.ones((2, 2, 2)))
    with open("claims.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    for name, message in {
        "wide.npz": "more than the limit",
        "tall.npz": "expands to more than",
        "outside.npz": "damaged",
        "two.npz": "cannot tell which",
        "objects.npy": "not a .npy file of numbers",
        "nan.npy": "row 1, column 0: no value",
        "cube.npy": r"got float64 of shape \(2, 2, 2\)",
        "claims.npy": "damaged",
        write("text.parquet", SCORES): "not Parquet",
        write("book.xlsx", ""): "Save it as CSV",
    }.items():
        with pytest.raises(ValueError, match=f"^{name}.*{message}"):
            read_whole(Source(name, True))


@pytest.mark.parametrize("seed", range(6))
def test_reads_what_pandas_writes(seed):
    rng = np.random.default_rng(seed)

    def words(prefix, n):
        letters = list("ab ,;|\"'=<\né")
        return [f"{prefix}{''.join(rng.choice(letters, 3))}{i}" for i in range(n)]

    n_rows, n_labels = rng.integers(1, 7, size=2)
    ids = pd.Index(words("r", n_rows), name="id")
    scores = pd.DataFrame(
        rng.normal(size=(n_rows, n_labels)), ids, words("c", n_labels)
    )
    labels = scores >= min(0, scores.max(axis=None))
    separator = str(rng.choice(list(",;\t")))
    scores.to_csv("s.csv", sep=separator, decimal=str(rng.choice(list(".,"))))
    labels.sample(frac=1, random_state=seed).iloc[:, ::-1].to_csv(
        "l.csv", sep=separator
    )
    dataset = read("s.csv", "l.csv")
    assert (dataset.names, dataset.ids) == (list(scores.columns), list(ids))
    assert_allclose(dataset.X, scores, rtol=0, atol=1e-14)
    assert_array_equal(dataset.y.toarray(), labels)


@pytest.mark.parametrize(
    "text",
    [
        SCORES,
        "id,tags\nd1,a;é\nd2,\"['a']\"\nd3,\n",
        json_lines({"id": i, "labels": ["a"], "scores": {"a": 1}} for i in IDS),
        json_lines(Y.tolist()),
    ],
)
def test_a_mangled_file_is_read_or_refused_by_name(write, text):
    rng, refusals = np.random.default_rng(0), []
    for i in range(25):
        characters = list(text)
        for at in rng.integers(len(text) - 4, size=2):
            characters[at : at + rng.integers(3)] = rng.choice(list(' \n,;:"{}[]9-\t'))
        try:
            table = read_whole(Source(write("f", "".join(characters)), bool(i % 2)))
        except ValueError as error:
            refusals.append(str(error))
        else:
            assert np.isfinite(sp.csr_array(table.matrix).data).all()
    assert refusals
    assert [
        message for message in refusals if not message.startswith(("f:", "f,"))
    ] == []


def test_labels_may_first_appear_in_a_later_block(write):
    rows = [{"scores": {"b": 0.5}, "labels": []}] * 3000
    write("f.jsonl", json_lines([*rows, {"scores": {"a": 0.25}, "labels": ["c", "a"]}]))
    dataset = read("f.jsonl", "f.jsonl")
    assert dataset.names == ["a", "b", "c"]
    assert dataset.X[[0, -1]].toarray().tolist() == [[0, 0.5, 0], [0.25, 0, 0]]
    assert dataset.y[[0, -1]].toarray().tolist() == [[0, 0, 0], [1, 0, 1]]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    def write(name, text, encoding="utf-8"):
        Path(name).write_bytes(text.encode(encoding))
        return name

    return write
