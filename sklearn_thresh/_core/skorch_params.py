"""skorch's parameter names, for the estimators that train through it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

# skorch's name, and ours.
_RENAMED = {
    "lr": "learning_rate",
    "max_epochs": "max_iter",
    "callbacks": "skorch_callbacks",
    "train_split": "validation_fraction",
    "iterator_train__batch_size": "batch_size",
    "module__dropout": "dropout",
}


class SkorchParams(BaseEstimator):
    """Keeps nested parameters, such as `optimizer__eps`, in `skorch_params`.

    There they survive `clone` and saving, as any other parameter does.
    """

    skorch_params: dict[str, Any] | None
    _skorch_parts: ClassVar[tuple[str, ...]] = ("optimizer",)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters.

        Parameters
        ----------
        deep : bool, default=True
            Whether to list nested parameters too, skorch's among them.

        Returns
        -------
        dict
            The values by name.
        """
        nested = self.skorch_params if deep else None
        return super().get_params(deep) | (nested if isinstance(nested, dict) else {})

    def set_params(self, **params: Any) -> Self:
        """Set parameters, which may be skorch's, such as `optimizer__weight_decay`.

        Parameters
        ----------
        **params : dict
            The values by name.

        Returns
        -------
        self : object
            The estimator.
        """
        nested = {name: params.pop(name) for name in list(params) if self._nests(name)}
        super().set_params(**params)
        if nested:
            self.skorch_params = self._given_skorch_params() | nested
        return self

    def _nests(self, name: str) -> bool:
        """Tell whether a parameter is skorch's to read; refuse one that we replace."""
        own = super().get_params(deep=False)
        if _RENAMED.get(name) in own:
            raise ValueError(
                f"{name} is skorch's name; {type(self).__name__} calls it "
                f"{_RENAMED[name]}."
            )
        part, _, rest = name.partition("__")
        return bool(rest) and part.removeprefix("skorch_") in self._skorch_parts

    def _given_skorch_params(self) -> dict[str, Any]:
        given = {} if self.skorch_params is None else self.skorch_params
        if not (isinstance(given, dict) and all(self._nests(str(n)) for n in given)):
            starts = " or ".join(f"'{part}__'" for part in self._skorch_parts)
            raise ValueError(
                f"skorch_params must be None or a dict whose keys start with {starts}; "
                f"got {given!r}."
            )
        return given

    def _check_skorch_params(self) -> dict[str, Any]:
        """Return the nested parameters under the names that `NeuralNet` takes."""
        given = self._given_skorch_params()
        return {name.removeprefix("skorch_"): value for name, value in given.items()}


def takes_skorch_keywords(init: Callable[..., None]) -> Any:
    """Let a constructor take what `SkorchParams.set_params` does, as skorch's do."""

    @wraps(init)
    def __init__(self: SkorchParams, *args: Any, **params: Any) -> None:
        theirs = {n: params.pop(n) for n in list(params) if "__" in n or n in _RENAMED}
        init(self, *args, **params)
        if theirs:
            self.set_params(**theirs)

    return __init__
