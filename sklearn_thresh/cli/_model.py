"""A saved model, and how the command's files reach it."""

import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.names import name_some
from .._core.scores import Scores
from .._core.typing import Array, MatrixLike
from .._description import Description, are_stages, describe
from ..datasets import file_error
from ..datasets._tables import Columns, Dataset, clean_name, read_names
from ..io import load_thresholder
from ._data import has_segments, progress


class SavedModel(NamedTuple):
    """An estimator, its description, and the columns that it needs in a file."""

    estimator: Any
    description: Description
    columns: Columns

    def arguments(self, dataset: Dataset) -> tuple[MatrixLike, list[Any] | None]:
        """Return `X` and `segments`, as the estimator takes them."""
        X = dataset.parts if dataset.parts[1:] else dataset.X
        if self.description.segments is None or dataset.segments is None:
            return X, None
        # A model that was fitted in Python may know its segments as numbers.
        known = {segment_text(name): name for name in self.description.segments[0]}
        return X, [known.get(name, name) for name in dataset.segments]

    def scores(self, dataset: Dataset) -> Scores:
        return self.description.check(*self.arguments(dataset))

    def decide(self, scores: Scores) -> tuple[sp.csr_array, sp.csr_array | None]:
        """Return the labels, and of a triage also those to review."""
        model = self.description
        return model.triage(scores) if model.review else (model.predict(scores), None)

    def labels(self, dataset: Dataset) -> Array:
        """Return the labels' names: the model's, or if it has none, the file's."""
        labels, order = self.description.labels, self.description.input.order
        if labels.dtype == object or len(dataset.names or ()) != len(labels):
            return labels
        names = np.array(dataset.names, dtype=object)
        return names if order is None else names[order]


def segment_text(name: Any) -> str:
    """Spell a segment as a file's reader does."""
    return clean_name(
        int(name) if isinstance(name, float) and name.is_integer() else name
    )


def load_model(args: Namespace, *, reports_segments: bool = False) -> SavedModel:
    """Load `args.model`, and put `args.scores` in the order of its scorers."""
    estimator = load_thresholder(args.model)
    if not are_stages(estimator):
        problem = f"it holds a {type(estimator).__name__}, which gives no label sets."
        raise file_error(args.model, problem)
    description = describe(estimator)
    if description.segments is None:
        if args.pool_new_segments or (has_segments(args) and not reports_segments):
            problem = (
                "it was not fitted by segment. Pass --segment-column to 'fit' too."
            )
            raise file_error(args.model, problem)
    elif not has_segments(args):
        names = name_some(description.segments[0])
        problem = f"it was fitted on the segments {names}. Pass --segment-column."
        raise file_error(args.model, problem)
    elif args.pool_new_segments:
        description.model.set_params(handle_unknown="pooled")
        description = describe(estimator)
    return SavedModel(estimator, description, _columns(args, description))


def _columns(args: Namespace, description: Description) -> Columns:
    known, n_files = description.input, len(args.scores)
    n_scorers = known.n_features // len(known.labels)
    if n_files not in (1, n_scorers):
        problem = f"it needs the scores of {n_scorers} model(s); got {n_files} files."
        raise file_error(args.model, problem)
    if n_files > 1 and known.scorer_names is not None:
        args.scores = _in_order(args, known.scorer_names)
    width = known.n_features // n_files
    found = (
        known.score_names if n_files == 1 else known._in_score_order(known.label_names)
    )
    names = None if found is None else [clean_name(name) for name in found]
    if names is None and (path := args.reading[None].get("label_names")):
        names = read_names(path, args.reading[None].get("encoding", "utf-8-sig"))
        if len(names) != width:
            raise file_error(path, f"{len(names)} names, but the model has {width}.")
    owner = args.model
    if n_files < n_scorers:
        # One file may hold them all, side by side. If it does not, say what is amiss.
        owner += f", which reads the scores of {n_scorers} models,"
    return Columns(names, width, owner)


def scorer_names(paths: Sequence[str]) -> list[str]:
    """Name files by as little as tells them apart: "svm", or else "svm/scores"."""
    stems = [Path(path).stem for path in paths]
    folders = [f"{Path(path).parent.name}/{Path(path).stem}" for path in paths]
    numbers = list(map(str, range(len(paths))))
    return next(n for n in (stems, folders, numbers) if len(set(n)) == len(paths))


def _in_order(args: Namespace, scorers: Sequence[str]) -> list[str]:
    """Match files to scorers by their names, as "new_svm" to "train_svm".

    Where the names say nothing, the order stands. The model checks it in either case.
    """
    wanted, given = _own_words(scorers), _own_words(scorer_names(args.scores))
    places = [[i for i, words in enumerate(given) if words & own] for own in wanted]
    if all(i in found or not found for i, found in enumerate(places)):
        return args.scores
    if sorted(places) != [[i] for i in range(len(given))]:
        raise file_error(
            args.model,
            f"it reads the scores of {name_some(scorers)} in that order, but the names "
            f"of {name_some(args.scores)} suggest another. Reorder or rename them.",
        )
    paths = [args.scores[i] for (i,) in places]
    progress(args, f"Matched {name_some(paths)} by name to {name_some(scorers)}.")
    return paths


def _own_words(names: Sequence[str]) -> list[set[str]]:
    """Return the words of each name that no other has. Bare numbers may be dates."""
    words = [set(re.findall(r"[^\W_]*[^\W\d_][^\W_]*", name.lower())) for name in names]
    return [own.difference(*words[:i], *words[i + 1 :]) for i, own in enumerate(words)]
