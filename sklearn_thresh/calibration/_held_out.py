"""How likely each training label is, by everything but itself."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from .._core.inputs import drop_unweighted
from .._core.scorers import union
from .._core.sparse import keep_entries, stored_in, values_at, with_data
from .._core.training import TrainingSet
from .._core.typing import Seed
from ._context import ContextCalibrator


def held_out_probabilities(data: TrainingSet, random_state: Seed) -> sp.csr_array:
    """Return out-of-fold probabilities of the likely cells, and of all true ones."""
    calibrator = ContextCalibrator(random_state=random_state)
    found = calibrator._held_out(data, drop_unweighted(data))

    # A true cell that was not among those gets its label's rate in such cells.
    data = replace(data, weight=None)
    unlisted = keep_entries(data.y, ~stored_in(data.y, found))
    n_true, n_listed = (
        np.bincount(each.indices, None, data.n_labels)
        for each in (unlisted, data.known_only(found))
    )
    n_cells = data.label_totals - n_listed
    # Half a true row is added: to all labels at 1%, and to each at the usual rate.
    usual = (n_true.sum() + 0.5) / (n_cells.sum() + 50)
    rates = (n_true + 0.5) / (n_cells + 0.5 / usual)
    cells = union([found, unlisted])
    return with_data(cells, values_at(found, cells, rates[cells.indices]))
