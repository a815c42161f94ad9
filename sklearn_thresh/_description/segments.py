"""The segment, such as a site or a language, that each row belongs to."""

from dataclasses import replace

import numpy as np

from .._core.names import check_row_ids, name_some
from .._core.scorers import named_scorers
from .._core.scores import Scores
from .._core.targets import check_segments
from .._core.typing import Array, MatrixLike


def with_segments(
    scores: Scores,
    X: MatrixLike,
    segments: MatrixLike,
    known: tuple[Array, bool] | None,
) -> Scores:
    """Give each row its place among the `known` segments; a new one comes last."""
    if known is None:
        if segments is not None:
            raise ValueError(
                "segments was given, but the model was not fitted by segment. Leave it "
                "out, or fit a SegmentThresholder."
            )
        return scores
    check_row_ids(**named_scorers(X), segments=segments)
    (names, takes_others), (given, codes) = (
        known,
        check_segments(segments, scores.shape[0]),
    )
    places = {name: place for place, name in enumerate(names.tolist())}
    found = np.array([places.get(name, len(names)) for name in given.tolist()])
    if not takes_others and len(new := given[found == len(names)]):
        raise ValueError(
            f"The segments {name_some(new)} were not seen in fit, which saw "
            f"{name_some(names)}. Fit again with rows of them, or set "
            "handle_unknown='pooled' to decide them by the model of all rows."
        )
    return replace(scores, segments=found[codes])
