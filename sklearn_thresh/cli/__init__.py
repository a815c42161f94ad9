"""The command ``sklearn-thresh``."""

from ._main import main

__all__ = ["main"]
