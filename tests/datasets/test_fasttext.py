import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_thresh.datasets import load_fasttext_file


@pytest.mark.parametrize("seed", range(10))
def test_labels_may_stand_anywhere_on_a_line(write, seed):
    rng = np.random.default_rng(seed)
    names = ["<b>", "crème", "x-y"]
    y = rng.integers(2, size=(6, 3))
    y[0] = 1
    vocabulary = ["a", "no\u00a0break", "x__label__y", "line\u2028separator"]
    texts = [list(rng.choice(vocabulary, size=3)) for _ in y]
    lines = []
    for words, row in zip(texts, y, strict=True):
        words = list(words)
        for label in np.flatnonzero(row):
            words.insert(rng.integers(len(words) + 1), f"__label__{names[label]}")
        lines.append(str(rng.choice([" ", "\t", "  "])).join(words))
    dataset = load_fasttext_file(write("\r\n\r\n".join(lines)))
    assert dataset.data == [" ".join(words) for words in texts]
    assert list(dataset.target_names) == names
    assert_array_equal(dataset.target.toarray(), y)


def test_target_names_align_a_test_file(write):
    path = write("#b #b one\n#new two\n")
    with pytest.warns(UserWarning, match=r"left out: \['new'\]"):
        dataset = load_fasttext_file(path, target_names=["b", "a"], prefix="#")
    assert_array_equal(dataset.target.toarray(), [[1, 0], [0, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("just text\n", "no word starts with"),
        ("__label__a x\n__label__ b y\n", "line 2: the label '' is empty"),
        ("__label__a\xa0no-break x\n", "line 1: the label .* holds a space"),
    ],
)
def test_faults(write, text, message):
    with pytest.raises(ValueError, match=message):
        load_fasttext_file(write(text))


def test_published_file(shared):
    dataset = load_fasttext_file(shared / "data" / "cooking" / "cooking.train")
    assert dataset.target.shape == (12404, 735)
    assert dataset.data[0].startswith("How much does potato starch")
    assert list(dataset.target_names[dataset.target[[0]].indices]) == [
        "cheese",
        "sauce",
    ]
