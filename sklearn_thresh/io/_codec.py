"""Estimators as JSON values and arrays, and back."""

import json
import math
from functools import cache
from inspect import signature
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import model_selection as sklearn_splitters
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .. import calibration, context, cuts, meta, metrics, neural
from .._core.estimator import ScoreEstimator
from .._core.typing import Array
from .._description import are_stages
from ..datasets import checked_compressed
from ..metrics import Objective
from ..model_selection import MultiLabelStratifiedKFold

_SPLITTERS = (
    MultiLabelStratifiedKFold,
    sklearn_splitters.GroupKFold,
    sklearn_splitters.GroupShuffleSplit,
    sklearn_splitters.KFold,
    sklearn_splitters.LeaveOneGroupOut,
    sklearn_splitters.LeaveOneOut,
    sklearn_splitters.PredefinedSplit,
    sklearn_splitters.ShuffleSplit,
    sklearn_splitters.TimeSeriesSplit,
)
_PLAIN_KINDS = "biufUS"
# Ten million labels, of a few scorers.
_MAX_WIDTH = 2**26


class UnknownName(Exception):
    """A class or a parameter that this release does not have."""


class NotSaved:
    """Stands in for a parameter that was not data. No `fit` accepts it."""

    def __init__(self, description: str) -> None:
        self.description = description

    def __repr__(self) -> str:
        return f"<not saved: {self.description}>"


@cache
def savable_classes() -> dict[str, type]:
    """Return, by public name, the only classes that loading may build."""
    public = (
        getattr(module, name)
        for module in (calibration, context, cuts, meta, metrics, neural)
        for name in module.__all__
    )
    ours: list[type] = [
        cls
        for cls in public
        if isinstance(cls, type)
        and issubclass(cls, ScoreEstimator | Objective)
        and cls is not Objective
    ]
    return {cls.__name__: cls for cls in (*ours, *_SPLITTERS, Pipeline)}


def is_savable(value: Any) -> bool:
    """Tell whether `value` is of one of `savable_classes`, and not of a subclass."""
    if type(value) is Pipeline and not are_stages(value):
        return False
    return savable_classes().get(type(value).__name__) is type(value)


def _is_named_series(value: Any) -> bool:
    is_series = hasattr(value, "to_dict") and getattr(value, "ndim", 0) == 1
    return is_series and value.index.dtype.kind == "O"


def json_array(value: Any) -> Array:
    """Return JSON text as an array that an .npz file can hold."""
    return np.array(json.dumps(value, allow_nan=False, separators=(",", ":")).encode())


class Encoder:
    """Turns a value into JSON, and sets its arrays aside.

    Attributes
    ----------
    arrays : dict of ndarray
        The arrays to which the JSON refers.
    left_out : dict of str
        What was replaced by a `NotSaved`, by its place.
    """

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self.left_out: dict[str, str] = {}
        # Members share their names and index arrays. Holding each keeps its id unique.
        self._seen: dict[int, tuple[Array, Any]] = {}

    def encode(self, value: Any, place: str, *, needed: bool = True) -> Any:
        """Return `value` as JSON. Unless it is `needed`, it may be left out."""

        def each(items: Any) -> list[Any]:
            return [self.encode(item, place, needed=needed) for item in items]

        match value:
            case np.generic() if value.dtype.kind in "biuf" and value.itemsize <= 8:
                return {"scalar": [value.dtype.name, self.encode(value.item(), place)]}
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case list() | range():
                return each(value)
            case tuple():
                return {"tuple": each(value)}
            case dict():
                return {"dict": [each(item) for item in value.items()]}
            case np.ndarray() if value.dtype.kind in _PLAIN_KINDS + "O":
                if id(value) not in self._seen:
                    self._seen[id(value)] = value, self._array(value, place, needed)
                return self._seen[id(value)][1]
            case np.random.RandomState() if "MT19937" in str(value):
                return {"random_state": each(value.get_state())}
            case NotSaved():
                return {"not_saved": value.description}
        if sp.issparse(value):
            csr = value.tocsr()
            return {"csr": each([csr.data, csr.indices, csr.indptr, csr.shape])}
        if is_savable(value):
            return self._instance(value, place)
        if _is_named_series(value):
            return self.encode(value.to_dict(), place, needed=needed)
        if hasattr(value, "to_numpy") and not isinstance(value, type):
            return self.encode(value.to_numpy(), place, needed=needed)
        return self._leave_out(value, place, needed)

    def _array(self, array: Array, place: str, needed: bool) -> Any:
        if array.dtype != object:
            return {"array": self._store(array)}
        items = self.encode(array.ravel().tolist(), place, needed=needed)
        return {"objects": [self._store(json_array(items)), list(array.shape)]}

    def _store(self, array: Array) -> str:
        key = f"a{len(self.arrays)}"
        self.arrays[key] = array
        return key

    def _instance(self, instance: Any, place: str) -> Any:
        cls = type(instance)
        params = {name: getattr(instance, name) for name in signature(cls).parameters}
        state = {
            name: value
            for name, value in vars(instance).items()
            if name not in params and isinstance(instance, ScoreEstimator)
        }
        if cls is Pipeline:
            # A frozen step predicts as the one inside it, and a cache is no part of a
            # model.
            steps = [
                (name, s.estimator if isinstance(s, FrozenEstimator) else s)
                for name, s in instance.steps
            ]
            params = {"steps": steps}
        encoded = (
            {
                name: self.encode(value, f"{place}.{name}", needed=name.endswith("_"))
                for name, value in attributes.items()
                # Requests for metadata matter only to the search that made them, and
                # groups tell of the training rows.
                if name not in ("_metadata_request", "groups_")
            }
            for attributes in (params, state)
        )
        return {"instance": [cls.__name__, *encoded]}

    def _leave_out(self, value: Any, place: str, needed: bool) -> Any:
        description = getattr(value, "__qualname__", type(value).__qualname__)
        if needed:
            raise ValueError(
                f"{place} holds a {description}, which cannot be saved without pickle. "
                "Save this model with joblib or skops."
            )
        self.left_out[place] = description
        return {"not_saved": description}


class Decoder:
    """Rebuilds what an `Encoder` took apart."""

    def __init__(self, arrays: dict[str, Array], version: int) -> None:
        self._arrays = arrays
        self._version = version
        self._objects: dict[str, Array] = {}

    def decode(self, value: Any) -> Any:
        """Return the value that some JSON stands for."""
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        match value:
            case {"scalar": [dtype, item]} if np.dtype(dtype).kind in "biuf":
                return np.dtype(dtype).type(self.decode(item))
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"dict": items}:
                return dict(self.decode(items))
            case {"array": key} if self._arrays[key].dtype.kind in _PLAIN_KINDS:
                return self._arrays[key]
            case {"objects": [key, shape]}:
                return self._object_array(key, shape)
            case {"random_state": state}:
                random_state = np.random.RandomState(0)
                random_state.set_state(tuple(self.decode(state)))
                return random_state
            case {"not_saved": description}:
                return NotSaved(description)
            case {"csr": parts}:
                *arrays, shape = self.decode(parts)
                # The width is all that the arrays do not bound.
                if len(arrays[2]) != shape[0] + 1 or not 0 <= shape[1] <= _MAX_WIDTH:
                    raise ValueError(f"a sparse matrix claims the shape {shape}")
                return checked_compressed(sp.csr_array(tuple(arrays), shape=shape))
            case {"instance": [name, params, state]}:
                return self._instance(name, params, state)
            case dict():
                raise ValueError(f"unknown kind of value {list(value)}")
        return value

    def _object_array(self, key: str, shape: list[int]) -> Array:
        if key not in self._objects:
            items = self.decode(json.loads(self._arrays[key].item()))
            self._objects[key] = np.fromiter(items, dtype=object).reshape(shape)
        return self._objects[key]

    def _instance(self, name: str, params: dict, state: dict) -> Any:
        cls = savable_classes().get(name)
        if cls is None:
            raise UnknownName(f"the class {name!r}")
        if unknown := sorted(set(params) - set(signature(cls).parameters)):
            raise UnknownName(f"the parameter {unknown[0]!r} of {name}")
        instance = cls(**{key: self.decode(value) for key, value in params.items()})
        for key, value in state.items():
            if callable(getattr(cls, key, None)) or key.startswith("__"):
                raise ValueError(f"{key!r} is not an attribute that {name} learns")
            vars(instance)[key] = self.decode(value)
        if isinstance(instance, ScoreEstimator):
            # Files and pickles share one way of bringing old state up to date.
            instance.__setstate__(vars(instance) | {"_format_version": self._version})
        return instance
