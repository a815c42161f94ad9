"""What differs between the supported versions of scikit-learn."""

from typing import Any

from sklearn.linear_model import LogisticRegression


def logistic_regression(C: float, **params: Any) -> LogisticRegression:
    """Return a model with this inverse penalty; 1.10 deprecates `C` for `alpha`."""
    model = LogisticRegression(**params)
    if hasattr(model, "alpha"):
        return model.set_params(alpha=1 / C)
    return model.set_params(C=C)
