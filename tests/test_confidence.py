"""Every route to a confidence level, by simulation."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.quality.guarantees import ROUTES, simulate

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_thresh.metrics.UnmetTargetWarning"
)


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize("route", ROUTES)
def test_the_level_holds(route):
    rates, shares = simulate(route, "precision", confidence=0.95, n_runs=10)
    assert np.sum(rates < 0.9) <= binom.ppf(0.999, 10, 0.05)
    assert np.mean(shares > 0) > 0.3


def test_the_simulation_sees_a_missed_target():
    rates, _ = simulate("SCut", "precision", confidence=None, n_runs=30)
    assert np.sum(rates < 0.9) > 7
