import arff
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from sklearn_thresh.datasets import load_arff_file

HEADER = """\
@relation 'toy: -C 2'
@attribute a {0,1}
@attribute b {0,1}
@attribute size numeric
@attribute colour {red,'dark blue'}
@data
"""
ROWS = "1,0,2.5,red\n0,1,0,'dark blue'\n0,0,-1,red\n"


def labels_xml(*names):
    labels = "".join(f'<label name="{name}"/>' for name in names)
    return f'<labels xmlns="http://mulan.sourceforge.net/labels">{labels}</labels>'


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        HEADER + "{0 1,2 2.5}\n{1 1, 3 'dark blue'}\n{2 -1}\n",
        HEADER + "{0 1,2 2.5}\n0,1,0,'dark blue'\n{2 -1}",
        HEADER + '1, 0, 2.5, red % first\n\n% note\n0,1,0,"dark blue"\n0,0,-1,red',
        "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n"),
        HEADER.replace("@attribute ", "@ATTRIBUTE\t") + ROWS,
        HEADER.replace("a {0,1}", "a{ 0 , 1 } % a label") + ROWS,
        HEADER.replace("numeric", "integer") + ROWS,
        HEADER.replace("a {0,1}", "a numeric") + ROWS,
        HEADER.replace("a {0,1}", "a {1,0}") + "{2 2.5}\n0,1,0,'dark blue'\n{0 0,2 -1}",
        HEADER.replace("b {0,1}", "b {FALSE,TRUE}")
        + "1,FALSE,2.5,red\n0,TRUE,0,'dark blue'\n{2 -1}",
    ],
)
def test_spellings_of_one_dataset(write, text):
    dataset = load_arff_file(write(text))
    assert_array_equal(dataset.data.toarray(), [[2.5, 0], [0, 1], [-1, 0]])
    assert_array_equal(dataset.target.toarray(), [[1, 0], [0, 1], [0, 0]])
    assert list(dataset.target_names) == ["a", "b"]
    assert list(dataset.feature_names) == ["size", "colour"]
    assert dataset.categories == {"colour": ["red", "dark blue"]}


@pytest.mark.parametrize("seed", range(8))
def test_reads_what_liac_arff_writes(write, seed):
    rng = np.random.default_rng(seed)
    n_rows, n_features, n_labels = rng.integers(1, 8, size=3)
    X = rng.normal(size=(n_rows, n_features)) * (rng.random((n_rows, n_features)) < 0.5)
    y = rng.integers(2, size=(n_rows, n_labels))
    rows = [[*x, *labels] for x, labels in zip(X.tolist(), y.tolist(), strict=True)]
    if seed % 2:
        rows = [{i: value for i, value in enumerate(row) if value} for row in rows]
    attributes = [(f"x {i}", "REAL") for i in range(n_features)]
    attributes += [(f"y{i}", ["0", "1"]) for i in range(n_labels)]
    content = {"relation": f"r: -C -{n_labels}", "attributes": attributes, "data": rows}
    dataset = load_arff_file(write(arff.dumps(content)))
    assert_array_equal(dataset.data.toarray(), X)
    assert_array_equal(dataset.target.toarray(), y)


def test_xml_wins_over_the_relation_name_and_may_be_nested(write):
    text = HEADER.replace("-C 2", "-C -1") + ROWS
    xml = write('<labels><label name="b"><label name="a"/></label></labels>', "l.xml")
    assert list(load_arff_file(write(text), xml).target_names) == ["a", "b"]


def test_quoted_names_are_unescaped(write):
    text = HEADER.replace(" a ", r" 'it\'s 5% \'x\'' ").replace(" b ", ' "{b} \\\\" ')
    names = load_arff_file(write(text + ROWS)).target_names
    assert list(names) == ["it's 5% 'x'", "{b} \\"]


def test_missing_features_are_nan_and_strings_are_kept(write):
    header = HEADER.replace("@data", "@attribute note string\n@data")
    dataset = load_arff_file(write(header + "1,0,?,?,'a, b'\n{1 1}"))
    assert_array_equal(dataset.data.toarray(), [[np.nan, np.nan], [0, 0]])
    assert dataset.strings == {"note": ["a, b", None]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,0,2\n", "line 7: the values do not match the 4 attributes"),
        (HEADER + "{9 1}\n", "line 7: the values do not match"),
        (HEADER + ROWS + "1,0,big,red\n", "line 10: a numeric .* not a number"),
        (HEADER + "1,?,2,red\n", "line 7: 'b' must be one of .* a missing value"),
        (HEADER + "1,0,2,green\n", "line 7: 'colour' must be one of .*'green'"),
        (HEADER + "1,0,2,'red\n", "line 7: this is not an ARFF row"),
        (HEADER.replace("a {0,1}", "a real") + "0.5,0,2,red", "'a' must be .* 0.5"),
        (HEADER.replace("a {0,1}", "a {0,1,2}") + ROWS, "'a' is not binary"),
        (HEADER.replace("a {0,1}", "a {-1,0,1}") + ROWS, "'a' is not binary"),
        (HEADER.replace("a {0,1}", "a {" + "0," * 99), "line 2: cannot read"),
        (HEADER.replace(" b ", " a "), "line 3: .* declared twice"),
        (HEADER.replace(": -C 2", "") + ROWS, "labels_xml"),
        (HEADER.replace("-C 2", "-C 1000000000000") + ROWS, "does not fit the 4"),
        (HEADER, "no rows"),
        ("", "no @data"),
        ("a,b\n1,2\n", "line 1: expected @relation"),
    ],
)
def test_faults_are_named_with_their_line(write, text, message):
    with pytest.raises(ValueError, match=message):
        load_arff_file(write(text))


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (labels_xml("a", "z"), r"\['z'\] are not attributes"),
        (labels_xml(), "no <label"),
        ("<labels>", "not readable as XML"),
    ],
)
def test_bad_xml(write, xml, message):
    with pytest.raises(ValueError, match=message):
        load_arff_file(write(HEADER + ROWS), write(xml, "labels.xml"))


@pytest.mark.parametrize(
    ("name", "xml", "shape", "n_labels"),
    [
        ("Music-test.arff", None, (101, 71), 6),
        ("Yeast.arff.bz2", None, (2417, 103), 14),
        ("birds-train.arff", "birds.xml", (322, 260), 19),
        ("flags-train.arff", "flags.xml", (129, 19), 7),
    ],
)
def test_published_files(shared, name, xml, shape, n_labels):
    folder = shared / "formats"
    dataset = load_arff_file(folder / name, xml and folder / xml)
    assert dataset.data.shape == shape
    assert dataset.target.shape == (shape[0], n_labels)
    if name.startswith("birds"):
        assert "Swainson's Thrush" in dataset.target_names
        assert (dataset.target.sum(axis=1) == 0).any()


@pytest.mark.parametrize(
    ("name", "file"), [("bibtex", "test.arff.gz"), ("emotions", "test.arff")]
)
def test_published_labels_equal_the_prepared_matrices(shared, name, file):
    folder = shared / "formats"
    dataset = load_arff_file(folder / f"{name}-{file}", folder / f"{name}.xml")
    expected = sp.load_npz(shared / "data" / name / "Y_test.npz")
    assert (dataset.target != expected).nnz == 0


def test_published_multi_class_targets_are_refused(shared):
    with pytest.raises(ValueError, match="'c-class' is not binary"):
        load_arff_file(shared / "formats" / "solar_flare.arff")


def test_weights_and_spaces_as_weka_reads_them(tmp_path):
    header = "@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute x numeric\n"
    rows = "1,0.5,'p q',{2}\n1 0.5\t'p q'\n"
    rows += "{0 1, 1 0.5, 2 'p q'}, {0.5}\n{0 1 1 0.5 2 'p q'}\n"
    (path := tmp_path / "r.arff").write_text(
        f"{header}@attribute s string\n@data\n{rows}"
    )
    found = load_arff_file(path)
    assert found.sample_weight.tolist() == [2, 1, 0.5, 1]
    assert (found.target.sum(), found.data.sum(), found.strings) == (
        4,
        2,
        {"s": ["p q"] * 4},
    )
