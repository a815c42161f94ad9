"""Training through skorch, for any module. It is imported only inside `fit`."""

from .callbacks import restored_state, with_dense_gradients
from .defaults import own_defaults
from .optimizer import NAdam
from .products import (
    PairProducts,
    SparseProduct,
    add_at,
    dense_product,
    dropout_mask,
    has_fast_bfloat16,
    look_up,
    to_tensor,
)
from .trainer import StopTraining, check_device, run_epochs
