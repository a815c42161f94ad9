"""Checks of estimator parameters."""

import math
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .names import column_order, label_finder, name_some
from .typing import Array, Seed


def is_option(value: Any, options: Collection[Any]) -> bool:
    """Tell whether `value` is one of some strings, booleans or None."""
    if isinstance(value, np.generic):
        value = value.item()
    return any(type(value) is type(option) and value == option for option in options)


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    """Raise unless `value` is one of `options`."""
    if not is_option(value, options):
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_number(
    name: str,
    value: Any,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    integer: bool = False,
    closed: str = "both",
    also: Collection[Any] = (),
) -> None:
    """Raise unless `value` is a number in a range, or one of the options in `also`.

    `closed` names the ends that belong to the range: "both", "left", "right" or
    "neither".
    """
    if is_option(value, also):
        return
    left, right = closed in ("both", "left"), closed in ("both", "right")
    number: Any = value
    if (
        isinstance(value, Integral if integer else Real)
        and not isinstance(value, bool)
        and (number >= low if left else number > low)
        and (number <= high if right else number < high)
    ):
        return
    bounds = []
    if low > -math.inf:
        bounds.append(f" {'>=' if left else '>'} {low}")
    if high < math.inf:
        bounds.append(f" {'<=' if right else '<'} {high}")
    kind = "an integer" if integer else "a number"
    wanted = " or ".join([*map(repr, also), kind + " and".join(bounds)])
    raise ValueError(f"{name} must be {wanted}; got {value!r}.")


def check_vector(name: str, value: Any, size: int, per: str) -> Array:
    """Return a number, or one number `per` item, as a new float array of `size`."""
    wanted = f"{name} must be a number or {size} numbers, one for each {per}"
    try:
        vector = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{wanted}; got {value!r}.") from error
    if vector.shape not in ((), (size,)):
        raise ValueError(f"{wanted}; got shape {vector.shape}.")
    if np.isnan(vector).any():
        raise ValueError(f"{wanted}; got NaN or None.")
    return np.broadcast_to(vector, size).copy()


def check_by_label(name: str, value: Any, labels: Array, per: str = "label") -> Array:
    """Do as `check_vector`, or read a dict or a Series by name, with NaN for gaps."""
    keys = list(value.keys()) if hasattr(value, "keys") else []
    is_named = labels.dtype == object and not set(keys).isdisjoint(labels)
    if not (is_named or isinstance(value, Mapping)):
        if keys and labels.dtype == object and all(isinstance(k, str) for k in keys):
            # As for a frame, other names are refused unless they are only numbered.
            column_order(np.array(keys, dtype=object), labels, input_name=name)
        return check_vector(name, value, len(labels), per)
    vector, given = np.full(len(labels), np.nan), [each for _, each in value.items()]
    positions = list(map(label_finder(labels, name), keys))
    if len(set(positions)) < len(positions):
        raise ValueError(f"{name} names a label twice; got {name_some(keys)}.")
    vector[positions] = check_vector(name, given, len(keys), "of its keys")
    return vector


def check_order(order: Any, labels: Array, also: Collection[str] = ()) -> Array:
    """Return the column indices of an order that is given by names or by indices.

    `also` names the other values that the caller takes, for the message.
    """
    if order is None:
        return np.arange(len(labels))
    given = np.asarray(order, dtype=object)
    if given.ndim == 1:
        for keys in labels.tolist(), range(len(labels)):
            position = {key: index for index, key in enumerate(keys)}
            if len(given) == len(position) and set(given) == set(position):
                return np.array([position[key] for key in given])
    raise ValueError(
        f"order must be {', '.join(map(repr, [None, *also]))} or a list that holds "
        f"each of {name_some(labels)} once; got {order!r}."
    )


def make_rng(random_state: Seed) -> np.random.Generator:
    """Return a private generator; None leaves NumPy's global state untouched."""
    if random_state is None:
        return np.random.default_rng()
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
