"""The paper's claims about real scores, as comparisons between rows of the tables."""

import numpy as np

from .._f1 import F1_NAMES
from .._tables import signed, table
from .tables import MICRO_CUT, OUR_NET

MICRO, MACRO, MEAN = range(3)
# Each says that the first row beats the second.
CLAIMS = [
    ("ThresNetCSS (single)", "CSS (single)", MEAN),
    ("ThresNetCSS (ensemble)", "CSS (ensemble)", MEAN),
    ("ThresNetCSS (single)", "CSS (single)", MICRO),
    ("ThresNet (single)", "CSS (single)", MEAN),
    ("ThresNet (single)", "CSS (single)", MICRO),
    ("CSS (single)", "ThresNetCSS (single)", MACRO),
    ("CSS (single)", "ThresNet (single)", MACRO),
    ("ThresNetCSS (single)", "ThresNet (single)", MEAN),
    ("ThresNetCSS (single)", "ThresNet (single)", MACRO),
    ("ThresNetCSS (ensemble)", "ThresNetCSS (single)", MEAN),
    ("CSS+ThresNetCSS (ensemble)", "CSS (ensemble)", MACRO),
    ("CSS+ThresNetCSS (ensemble)", "ThresNetCSS (ensemble)", MEAN),
    # The paper does not make these comparisons.
    ("ThresNetCSS (single)", MICRO_CUT, MICRO),
    ("ThresNetCSS (ensemble)", MICRO_CUT, MICRO),
    ("ThresNetCSS (ensemble)", MICRO_CUT, MEAN),
    (OUR_NET, MICRO_CUT, MEAN),
    (OUR_NET, "ThresNetCSS (ensemble)", MEAN),
]


def report(results, block=None):
    """Print on how many score sets each claim holds, and by how much."""
    with table(
        block, "Claim", "Holds on", "Mean gain", "Least", "Most", width=70
    ) as add:
        for better, worse, metric in CLAIMS:
            gains = np.array([t[better][metric] - t[worse][metric] for t in results])
            add(
                f"{F1_NAMES[metric]}: {better} > {worse}",
                f"{np.sum(gains > 0)} of {len(gains)}",
                *signed(gains.mean(), gains.min(), gains.max()),
            )
