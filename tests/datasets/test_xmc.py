import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from sklearn_thresh.datasets import load_xmc_file


@pytest.mark.parametrize(
    "text",
    [
        "4 3 3\n0,2 0:0.5 2:-1\n 1:2\n\n1\n",
        "4 3 3\n2,0,2 2:-1 0:0.5\n1:2\n \n1 \n\n\n",
        "\ufeff# made by hand\r\n4 3 3\r\n0, 2\t0:0.5  2:-1 # one\r\n1:2\r\n\r\n1",
        "0,2 0:0.5 2:-1\n\n1:2\n \n1\n",
        "0,2 1:0.5 3:-1\n2:2\n \n1\n",
    ],
)
def test_spellings_of_one_dataset(write, text):
    dataset = load_xmc_file(write(text))
    assert_array_equal(
        dataset.data.toarray(), [[0.5, 0, -1], [0, 2, 0], [0, 0, 0], [0, 0, 0]]
    )
    assert_array_equal(
        dataset.target.toarray(), [[1, 0, 1], [0, 0, 0], [0, 0, 0], [0, 1, 0]]
    )
    assert_array_equal(dataset.target_names, [0, 1, 2])


@pytest.mark.parametrize("seed", range(8))
def test_reads_what_scikit_learn_writes(tmp_path, seed):
    rng = np.random.default_rng(seed)
    n_rows, n_features, n_labels = map(int, rng.integers(2, 9, size=3))
    X = rng.normal(size=(n_rows, n_features)) * (rng.random((n_rows, n_features)) < 0.3)
    y = 1 * (rng.random((n_rows, n_labels)) < 0.3)
    path, zero_based = tmp_path / "data.libsvm", bool(seed % 2)
    dump_svmlight_file(X, y, str(path), multilabel=True, zero_based=zero_based)
    dataset = load_xmc_file(
        path, n_features=n_features, n_labels=n_labels, zero_based=zero_based
    )
    assert_allclose(dataset.data.toarray(), X)
    assert_array_equal(dataset.target.toarray(), y)


def test_a_header_fixes_the_widths_and_the_base(write):
    dataset = load_xmc_file(write("1 5 4\n1 2:7\n"))
    assert_array_equal(dataset.data.toarray(), [[0, 0, 7, 0, 0]])
    assert_array_equal(dataset.target.toarray(), [[0, 1, 0, 0]])


def test_blocks_of_different_widths_are_joined(write):
    dataset = load_xmc_file(write("0 0:1\n" * 50_000 + "3 9:2\n"))
    assert (dataset.data.shape, dataset.target.shape) == ((50_001, 10), (50_001, 4))
    assert (dataset.data[50_000, 9], dataset.target[50_000, 3]) == (2, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 5 1000000000000\n0 0:1\n", "line 1: 1,000,000,000,000 labels .* limit"),
        ("1000000000000 5 5\n0 0:1\n", "line 1: .* rows .* limit"),
        ("1 1000000000000 5\n0 0:1\n", "line 1: .* features .* limit"),
        ("0 0:1\n999999999999 0:1\n", "line 2: .* labels .* limit"),
        ("0 0:1\n0 999999999999:1\n", "line 2: cannot read '999999999999:1'"),
        ("3 2 2\n0 0:1\n", "declares 3 rows, but 1 follow"),
        ("1 2 2\n\n0 0:1\n", "line 3: the header declares only 1 rows"),
        ("2 2 2\n0 0:1\n2 0:1\n", "line 3: index 2 is past the 2 labels"),
        ("2 2 2\n0 2:1\n0 0:1\n", "line 2: index 2 is past the 2 features"),
        ("0 0:1\n0 0:1 1:0,5 2:1\n0 0:1\n", "line 2: cannot read '1:0,5'"),
        ("0 0:nan\n", "line 1: cannot read '0:nan'"),
        ("-1 0:1\n", "line 1: cannot read '-1'"),
        ("0.5 0:1\n", "line 1: cannot read '0.5'"),
        ("0 0:1 3:1 3:2\n", "line 1: '3:2' repeats an index"),
        ("", "no rows"),
    ],
)
def test_faults_are_named_with_their_line(write, text, message):
    with pytest.raises(ValueError, match=message):
        load_xmc_file(write(text))


def test_options_that_contradict_the_file(write):
    path = write("2 0:1\n")
    with pytest.raises(ValueError, match="n_labels is 2, but it needs 3"):
        load_xmc_file(path, n_labels=2)
    with pytest.raises(ValueError, match="feature 0, but zero_based is False"):
        load_xmc_file(path, zero_based=False)


def test_published_files(shared):
    eurlex = load_xmc_file(shared / "formats" / "eurlex_dev_first50.txt")
    assert (eurlex.data.shape, eurlex.target.shape) == ((50, 5000), (50, 3993))
    assert list(eurlex.target[[0]].indices) == [105, 897]
    assert eurlex.data[0, 0] == 0.118379

    path = shared / "formats" / "yeast_first100.libsvm"
    yeast, (X, labels) = load_xmc_file(path), load_svmlight_file(path, multilabel=True)
    assert_array_equal(yeast.data.toarray(), X.toarray())
    assert [tuple(row) for row in yeast.target.tolil().rows] == labels


def test_a_test_file_does_not_shift_in_silence(tmp_path):
    (train := tmp_path / "train").write_text("0 0:1 2:5\n1 1:1\n")
    (test := tmp_path / "test").write_text("0 2:5\n")
    zero_based = load_xmc_file(train).zero_based
    found = load_xmc_file(test, n_features=3, zero_based=zero_based)
    assert found.data.toarray().tolist() == [[0, 0, 5]]
    with pytest.raises(ValueError, match="zero_based"):
        load_xmc_file(test, n_features=3)
    test.write_text("0 1:5\n")
    with pytest.raises(ValueError, match="zero_based"):
        load_xmc_file(test, n_features=3)
