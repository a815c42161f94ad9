"""The format version of stored state, and its migration."""

from inspect import signature
from typing import Any

# Of saved files and pickles alike. Raise it when stored state changes its meaning.
FORMAT_VERSION = 3


class Stored:
    """Mixin that stamps stored state with its format, and upgrades an earlier one.

    List it before `BaseEstimator` among the bases. A class that is no estimator, such
    as an objective, may use it too, frozen dataclasses included.
    """

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {**(state or {}), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Take the state of a pickle or a saved file, of this release or an earlier."""
        state = dict(state)
        version = state.pop("_format_version", 1)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format version {version}, "
                "by a newer release of sklearn_thresh. Upgrade to load it."
            )
        # A parameter that was added since then takes its default.
        for name, parameter in signature(type(self)).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)
        getattr(super(), "__setstate__", vars(self).update)(state)
        if version < FORMAT_VERSION and self._has_fitted_state():
            self._upgrade(version)

    def _has_fitted_state(self) -> bool:
        if hasattr(self, "__sklearn_is_fitted__"):
            return bool(self.__sklearn_is_fitted__())
        return not hasattr(self, "fit") or any(n.endswith("_") for n in vars(self))

    def _upgrade(self, version: int) -> None:
        """Bring fitted state of an earlier format up to date; predictions must stay."""
