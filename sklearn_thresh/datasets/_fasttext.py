"""fastText's format: a text on each line, with its labels among the words."""

import re
import warnings
from collections.abc import Iterable

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import Bunch

from .._core.names import name_some
from .._core.output import format_output
from .._core.targets import check_indicator
from ._files import PathLike, excerpt, file_error, read_lines

# fastText splits at ASCII white space only, unlike str.split. It ends a line only at a
# line feed, so a lone carriage return is a space.
WORD = re.compile(r"\S+", re.ASCII)


def load_fasttext_file(
    path: PathLike,
    *,
    target_names: Iterable[str] | None = None,
    prefix: str = "__label__",
    encoding: str = "utf-8-sig",
) -> Bunch:
    """Read texts and their labels from a file in fastText's format.

    Each line is one text, in which every word that starts with `prefix` is a label:
    ``__label__sauce __label__cheese How much starch?``. Blank lines are skipped.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed as .gz, .bz2 or .xz.
    target_names : iterable of str, default=None
        The labels to give columns to, in order. Pass those of the training file when
        reading a test file; any other label is left out with a warning. By default,
        all labels in the file, sorted.
    prefix : str, default="__label__"
        What marks a word as a label.
    encoding : str, default="utf-8-sig"
        The text's encoding. The default is UTF-8, with or without a byte-order mark.

    Returns
    -------
    Bunch
        data : list of str
            The texts without their labels, ready for a text vectorizer.
        target : sparse matrix of shape (n_samples, n_labels)
            1 for each true label.
        target_names : ndarray of str of shape (n_labels,)
            The labels without their prefix.
    """
    if not isinstance(prefix, str) or not WORD.fullmatch(prefix):
        raise ValueError(f"prefix must be text without spaces; got {prefix!r}.")
    texts, tags = [], []
    for number, line in read_lines(path, encoding, newline="\n"):
        if words := WORD.findall(line):
            texts.append(" ".join(w for w in words if not w.startswith(prefix)))
            tags.append({w[len(prefix) :] for w in words if w.startswith(prefix)})
            for tag in tags[-1]:
                if tag.split() != [tag]:
                    problem = f"the label {excerpt(tag)} is empty, or holds a space."
                    raise file_error(path, problem, number)
    found = set().union(*tags)
    names = sorted(found) if target_names is None else list(target_names)
    if not (texts and names):
        raise file_error(path, f"no word starts with the label prefix {prefix!r}.")
    if unknown := found.difference(names):
        warnings.warn(
            f"{path}: labels that are not in target_names were left out: "
            f"{name_some(sorted(unknown))}. Recall on the rest does not count them.",
            stacklevel=2,
        )
    binarizer = MultiLabelBinarizer(classes=names, sparse_output=True)
    target = check_indicator(binarizer.fit_transform(row - unknown for row in tags))
    return Bunch(
        data=texts,
        target=format_output(target, sparse=True),
        target_names=np.array(names, dtype=object),
    )
