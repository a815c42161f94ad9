"""Looking into what a fitted thresholder does."""

from ._recoveries import label_recoveries

__all__ = ["label_recoveries"]
