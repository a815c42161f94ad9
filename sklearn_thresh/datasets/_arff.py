"""Multi-label datasets in ARFF, as Mulan and MEKA mark their labels."""

import re
from collections.abc import Iterable
from contextlib import closing
from typing import Any
from xml.etree import ElementTree

import numpy as np
from sklearn.utils import Bunch

from .._core.names import name_some
from .._core.output import format_output
from ._arff_syntax import Attribute, read_header, read_rows
from ._files import PathLike, excerpt, file_error, read_lines
from ._rows import SparseRows

_MEKA_OPTION = re.compile(r"(?:^|[\s:])-[Cc]\s+(-?\d{1,18})(?!\S)")
_TRUTH = {"1": 1, "true": 1, "yes": 1, "0": 0, "-1": 0, "false": 0, "no": 0}


def load_arff_file(
    path: PathLike, labels_xml: PathLike | None = None, *, encoding: str = "utf-8-sig"
) -> Bunch:
    """Read a multi-label dataset in Mulan's or MEKA's ARFF format, dense or sparse.

    Parameters
    ----------
    path : str or path-like
        The ARFF file, which may be compressed as .gz, .bz2 or .xz.
    labels_xml : str or path-like, default=None
        Mulan's XML file, which names the attributes that are labels. Without it, the
        relation's name must count them as MEKA does: ``-C 6`` for the first six
        attributes, ``-C -6`` for the last six.
    encoding : str, default="utf-8-sig"
        The text's encoding. The default is UTF-8, with or without a byte-order mark.

    Returns
    -------
    Bunch
        data : sparse matrix of shape (n_samples, n_features)
            The numeric and nominal features. A nominal value is its position in
            `categories`, and a missing value is NaN.
        target : sparse matrix of shape (n_samples, n_labels)
            1 for each true label.
        target_names, feature_names : ndarray of str
            Names of the columns, in the ARFF file's order.
        categories : dict of list of str
            The values of each nominal feature.
        strings : dict of list of str
            The string and date attributes, with None for a missing value.
        sample_weight : ndarray of shape (n_samples,)
            The weight in braces after each row, or 1.

    Raises
    ------
    ValueError
        If the file is malformed, or a label is missing in a row or is not binary.
    """
    with closing(read_lines(path, encoding)) as lines:
        relation, attributes = read_header(path, lines)
        if labels_xml is None:
            labels = _labels_by_count(path, relation, len(attributes))
        else:
            labels = _labels_by_name(path, labels_xml, attributes)
        dataset = _Dataset(path, attributes, labels)
        weights = []
        for number, row, weight in read_rows(path, lines, attributes):
            dataset.append(number, row)
            weights.append(weight)
    return Bunch(**dataset.as_bunch(), sample_weight=np.array(weights))


def _labels_by_count(path: PathLike, relation: str, n_attributes: int) -> list[int]:
    option = _MEKA_OPTION.search(relation)
    if option is None:
        raise file_error(
            path,
            "nothing says which attributes are labels. Pass Mulan's XML file as "
            "labels_xml, or count them in the relation's name, as in 'name: -C 6'.",
        )
    count = int(option[1])
    if not 0 < abs(count) <= n_attributes:
        raise file_error(
            path, f"'-C {count}' does not fit the {n_attributes} attributes declared."
        )
    return list(range(count) if count > 0 else range(n_attributes)[count:])


def _labels_by_name(
    path: PathLike, labels_xml: PathLike, attributes: list[Attribute]
) -> list[int]:
    try:
        elements = ElementTree.parse(labels_xml).iterfind(".//{*}label")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise file_error(labels_xml, f"not readable as XML ({error}).") from error
    names = {element.get("name", "") for element in elements}
    if not names:
        raise file_error(labels_xml, 'there is no <label name="..."> element.')
    if missing := names.difference(attribute.name for attribute in attributes):
        problem = f"{name_some(sorted(missing))} are not attributes of {path}."
        raise file_error(labels_xml, problem)
    return [i for i, attribute in enumerate(attributes) if attribute.name in names]


class _Dataset:
    """Sorts each row's values into features, labels and strings."""

    def __init__(
        self, path: PathLike, attributes: list[Attribute], labels: list[int]
    ) -> None:
        self.path, self.attributes = path, attributes
        self.labels = {column: i for i, column in enumerate(labels)}
        others = [(c, a) for c, a in enumerate(attributes) if c not in self.labels]
        features = [c for c, a in others if a.numeric or a.categories]
        self.features = {column: i for i, column in enumerate(features)}
        self.strings: dict[int, list[str | None]] = {
            c: [] for c, _ in others if c not in self.features
        }
        self.codes: dict[int, dict[Any, int]] = {
            c: {value: i for i, value in enumerate(a.categories)}
            for c, a in others
            if a.categories
        }
        self.codes.update({c: self._label_codes(attributes[c]) for c in labels})
        # A sparse row leaves out each attribute's first value, even if that is "1".
        self.true_by_default = {
            self.labels[c] for c in labels if next(iter(self.codes[c].values()))
        }
        self.data, self.target = SparseRows(), SparseRows()

    def _label_codes(self, label: Attribute) -> dict[Any, int]:
        if label.numeric:
            return {0.0: 0, 1.0: 1}
        if not label.categories or {v.lower() for v in label.categories} - set(_TRUTH):
            values = name_some(label.categories) if label.categories else "any text"
            raise file_error(
                self.path,
                f"the target {excerpt(label.name)} is not binary: it takes {values}. "
                "Only multi-label data, with targets of 0 and 1, can be read.",
            )
        if {"-1", "0"} <= set(label.categories):
            problem = (
                f"the target {excerpt(label.name)} is not binary: it has -1 and 0."
            )
            raise file_error(self.path, problem)
        return {value: _TRUTH[value.lower()] for value in label.categories}

    def append(self, number: int, row: Iterable[tuple[int, Any]]) -> None:
        features, true = {}, set(self.true_by_default)
        for texts in self.strings.values():
            texts.append(None)
        for column, value in row:
            if column in self.codes and (value is not None or column in self.labels):
                value = self._encode(number, column, value)
            if column in self.features:
                if value != 0:
                    features[self.features[column]] = np.nan if value is None else value
            elif column in self.labels:
                (true.add if value else true.discard)(self.labels[column])
            else:
                self.strings[column][-1] = value
        self.data.append(features, features.values())
        self.target.append(true)

    def _encode(self, number: int, column: int, value: Any) -> int:
        codes = self.codes[column]
        if value not in codes:
            raise file_error(
                self.path,
                f"{excerpt(self.attributes[column].name)} must be one of "
                f"{name_some(list(codes))}; got "
                f"{'a missing value' if value is None else excerpt(value)}.",
                number,
            )
        return codes[value]

    def as_bunch(self) -> Bunch:
        names = np.array([a.name for a in self.attributes], dtype=object)
        target = self.target.indicator(len(self.labels))
        if target.shape[0] == 0:
            raise file_error(self.path, "no rows follow @data.")
        return Bunch(
            data=format_output(self.data.matrix(len(self.features)), sparse=True),
            target=format_output(target, sparse=True),
            target_names=names[list(self.labels)],
            feature_names=names[list(self.features)],
            categories={
                names[c]: list(self.codes[c]) for c in self.features if c in self.codes
            },
            strings={names[c]: texts for c, texts in self.strings.items()},
        )
