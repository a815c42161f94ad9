"""Type aliases shared by the package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# Array-likes, sparse matrices and data frames share no type that mypy could check.
MatrixLike: TypeAlias = Any
Seed: TypeAlias = int | np.random.RandomState | None
