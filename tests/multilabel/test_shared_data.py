import pytest

from benchmarks.quality.multilabel import exact_match_row

# One-vs-rest, greedy chain, exact chain and powerset, from an independent calculation.
EXPECTED = {
    "emotions": [0.238, 0.252, 0.287, 0.312],
    "scene": [0.515, 0.553, 0.564, 0.669],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_exact_match_accuracy(name, shared):
    # The solver's rounding moves a row or two from one platform to the next.
    found = exact_match_row(shared / "data" / name)
    assert found == pytest.approx(EXPECTED[name], abs=0.006)
