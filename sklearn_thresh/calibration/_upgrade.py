"""The context models of earlier format versions, as today's blocks and named columns.

Version 1 had the columns by position and the constants in the code. They are written
out here, and must never change.
"""

from typing import Any

import numpy as np

_OF_SCORE = [
    "level",
    "size",
    "size below top",
    "share of top",
    "level below top",
    "log rank",
    "is top",
    "top size",
    "top level",
    "second level",
    "fifth level",
    "log total share",
    "concentration",
    "log count",
]
_STATISTICS = [
    "label offset",
    "label slope",
    "mean size",
    "size deviation",
    "log-odds when true",
    "log found over expected",
    "log unscored share",
    "log positives",
    "log expected",
    "log scored",
]
_OF_LISTS = [
    "broad vote",
    "sharp vote",
    "log broad vote",
    "log sharp vote",
    "best similarity",
    "mean similarity",
    "log close rows",
]
_ALL_COLUMNS = [
    "label log-odds",
    "shared log-odds",
    "size for label",
    "log label rank",
    "log other labels",
    "log-odds below top",
    *_STATISTICS,
    *_OF_SCORE,
    "is proposed",
    "log implied",
    "log lift",
    "log strongest link",
    "cosine",
    "log cosine",
    "cosine below top",
    "usual labels present",
    "usual labels absent",
    "log usual labels needed",
    "log usual labels",
    *(f"{name} by {found}" for name in _OF_LISTS for found in ("scores", "labels")),
]


def blocks_from_version_2(blocks: dict[str, Any]) -> dict[str, Any]:
    """Store the scorers' order, and lay the centroids out by the scored label."""
    _, *further = blocks["first stage"]["scales"]
    scorers = [f"plain log-odds of scorer {place}" for place in further]
    blocks = blocks | {
        "label statistics": blocks["label statistics"] | {"scorers": scorers}
    }
    if state := blocks.get("centroids"):
        weights = np.ascontiguousarray(state["weights"].swapaxes(0, 1))
        blocks["centroids"] = state | {"weights": weights}
    return blocks


def fill_from_version_1(calibrator: Any, model: dict[str, Any], cut: Any) -> Any:
    """Give a new calibrator the probabilities of a `cut` that held this `model`."""
    for name in "classes_", "signed_", "n_features_in_", "feature_names_in_":
        if hasattr(cut, name):
            setattr(calibrator, name, getattr(cut, name))
    scale = model["scale"] | {
        "floor": 1e-4,
        "tail": 3.0,
        "max_size": 30.0,
        "ranks": {"second level": 1, "fifth level": 4},
        "curve": None,
    }
    # The profiles came first and then the label sets; now they alternate.
    n_rows = len(model["voters"]["weight"])
    index = model["voters"]["vectors"][
        :, np.arange(2 * n_rows).reshape(2, -1).T.ravel()
    ]
    index.sort_indices()
    blocks = {
        "first stage": {
            "top_k": model["n_scores"],
            "signed": (scale["signed"],),
            "scales": {0: scale},
            "start": -3.0,
            "network": model["reader"] | {"inputs": [*_OF_SCORE], "limit": 8.0},
        },
        "neighbors": {
            "index": index,
            # All rows were searched.
            "centres": None,
            "bounds": np.array([0, n_rows]),
            "n_probes": 1,
            "y": model["voters"]["y"],
            "weight": model["voters"]["weight"],
            "groups": None,
            "inverse_frequency": model["rarity"],
            "n_neighbors": 64,
            "profile_size": 64,
            "grid": 2048,
            "powers": {"broad": 4, "sharp": 16},
            "floors": {"similarity": 0.02, "share": 0.005, "proposal": 0.02},
            "n_proposals": model["n_proposals"],
            "proposal_factors": model["rarity"] ** 2,
            "proposal_ceiling": -3.0,
            "proposal_penalty": 1.0,
        },
        "label statistics": model["records"] | {"names": [*_STATISTICS], "floor": 0.02},
        "co-occurrence": model["companions"]
        | {
            "inverse_frequency": model["rarity"],
            "n_likely": 20,
            "floors": {
                "divisor": 0.05,
                "implied": 0.002,
                "lift": 0.1,
                "strongest": 1e-5,
                "cosine": 0.01,
                "needed": 0.01,
            },
        },
    }
    calibrator.blocks_ = blocks_from_version_2(blocks)
    calibrator.learner_ = model["judge"] | {"inputs": [*_ALL_COLUMNS], "limit": 8.0}
    calibrator.blend_ = {"context log-odds": 1.0}
    return calibrator
