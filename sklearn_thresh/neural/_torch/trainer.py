"""Training a thresholding network."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from torch import nn

from ..._core.typing import Array
from ..._torch import (
    NAdam,
    check_device,
    has_fast_bfloat16,
    own_defaults,
    restored_state,
    run_epochs,
)
from .._output import Tuner
from .._rows import Batches
from .._settings import Settings
from .._weights import Weights
from .module import Network
from .monitor import Monitor
from .steps import BatchNet, CrossEntropy


@own_defaults()
def train(
    weights: Weights,
    batches: tuple[Batches, Batches],
    tuner: Tuner,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[Weights, dict[str, Array], int]:
    """Train a copy of `weights`; return the best, the curves and the best epoch."""
    device = check_device(settings.device)
    if settings.mixed_precision == "auto":
        settings = settings._replace(mixed_precision=has_fast_bfloat16(device))
    # A step's loss is a mean over rows, so the penalty is spread over them too.
    settings = settings._replace(alpha=settings.alpha / len(batches[0].rows))
    # Centring would give every weight a gradient, and so undo any sparsity.
    centred = settings.n_negatives is None and not sp.issparse(weights.embeddings)
    centre, scale = _centre_and_scale(batches[0], centred)
    network = Network(weights, centre, scale, settings, rng)
    monitor = Monitor(tuner, settings)
    try:
        net = run_epochs(
            BatchNet,
            network,
            batches,
            [monitor],
            settings.skorch_callbacks,
            optimizer=settings.optimizer or NAdam,
            lr=settings.learning_rate,
            max_epochs=settings.max_iter,
            device=device,
            **_criterion(settings) | settings.skorch_params,
        )
    finally:
        monitor.close()
    state, epoch = restored_state(net) or (monitor.best_state, monitor.best_epoch)
    return network.export(state), monitor.curves(), epoch


def _criterion(settings: Settings) -> dict[str, Any]:
    """Return skorch's parameters for the loss."""
    if settings.criterion is not None:
        return {"criterion": settings.criterion}
    if any(name.startswith("criterion__") for name in settings.skorch_params):
        # Ours is faster, but only torch's has options.
        return {"criterion": nn.BCEWithLogitsLoss, "criterion__reduction": "none"}
    return {"criterion": CrossEntropy}


def _centre_and_scale(train: Batches, centred: bool) -> tuple[Array | None, float]:
    inputs = train.rows.inputs
    n_rows, n_inputs = inputs.shape
    centre = np.bincount(inputs.indices, inputs.data, n_inputs) / n_rows
    square = np.einsum("i,i", inputs.data, inputs.data, dtype=np.float64) / n_rows
    variance = max(square - centred * centre @ centre, 1e-4 * square)
    scale = float(variance**-0.5) if variance > 1e-60 else 1.0
    return centre.astype(np.float32) if centred else None, scale
