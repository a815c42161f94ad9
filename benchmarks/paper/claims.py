"""The paper's claims about real scores, as comparisons between rows of the tables."""

import numpy as np

from .._tables import signed, table
from .tables import MICRO_CUT, OUR_NET

MICRO, MACRO, MEAN = range(3)
CSS, PLAIN, NET = "CSS (single)", "ThresNet (single)", "ThresNetCSS (single)"
VOTE, HYBRID = "ThresNetCSS (ensemble)", "CSS+ThresNetCSS (ensemble)"
# Each says that the first row beats the second.
CLAIMS = {
    "ThresNetCSS beats CSS": (NET, CSS, MEAN),
    "ThresNet beats CSS": (PLAIN, CSS, MEAN),
    "ThresNetCSS beats CSS in micro-F1": (NET, CSS, MICRO),
    "CSS beats ThresNetCSS in macro-F1": (CSS, NET, MACRO),
    "ThresNetCSS beats ThresNet": (NET, PLAIN, MEAN),
    "ThresNetCSS beats ThresNet in macro-F1": (NET, PLAIN, MACRO),
    "An ensemble beats one ThresNetCSS": (VOTE, NET, MEAN),
    "The hybrid beats CSS in macro-F1": (HYBRID, "CSS (ensemble)", MACRO),
    "The hybrid beats ThresNetCSS": (HYBRID, VOTE, MEAN),
    # The paper does not make these comparisons.
    "One cut beats ThresNetCSS in micro-F1": (MICRO_CUT, NET, MICRO),
    "Our defaults beat that cut": (OUR_NET, MICRO_CUT, MEAN),
    "Our defaults beat the ensemble": (OUR_NET, VOTE, MEAN),
}


def report(results, block=None):
    """Print on how many score sets each claim holds, and by how much."""
    header = "Holds on", "Mean gain", "Least", "Most"
    with table(block, "Claim", *header, width=40) as add:
        for claim, (better, worse, metric) in CLAIMS.items():
            gains = np.array([t[better][metric] - t[worse][metric] for t in results])
            holds = f"{np.sum(gains > 0)} of {len(gains)}"
            add(claim, holds, *signed(gains.mean(), gains.min(), gains.max()))
