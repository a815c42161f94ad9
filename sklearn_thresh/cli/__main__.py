"""The command as ``python -m sklearn_thresh.cli``."""

from . import main

if __name__ == "__main__":
    raise SystemExit(main())
