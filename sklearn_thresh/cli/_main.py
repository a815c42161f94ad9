"""Running a command, and telling of its failure in one line."""

import errno
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from ._arguments import parse_arguments

_EXTRA = ("jinja2", "matplotlib", "pandas", "pyarrow")
_SERVICE = ("explain", "export", "monitor", "review")
# What the library's messages say in Python's words, and the command's own for that.
_WORDS = {
    ", which are listed in unmet_labels_": "",
    "The unmet_segments_": "The segments",
    "set handle_unknown='pooled'": "pass --pool-new-segments",
    "Leave min_labels and max_labels unset": "Leave out --min-labels and --max-labels",
    "Reorder them, or pass {name: scores} to both fit and predict": "Reorder the files",
    "Pass y to fit": "Fit it on a file of true labels",
    "PerLabel names": "a metric is given for",
    "Give it a column, or use column indices": "Check its spelling",
    "Use PerLabel with": "Use",
    "or confidence=None": "or leave out the confidence",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run ``sklearn-thresh``.

    Parameters
    ----------
    argv : sequence of str, default=None
        The arguments; by default those of the process.

    Returns
    -------
    int
        The exit status: 0, or 1 after an error, 3 if ``monitor`` finds drift, or 130
        after Ctrl-C. Wrong usage exits at once with 2.
    """
    args = parse_arguments(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console may lack the letters of a label's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), _cleaning_up_on_sigterm():
            warnings.showwarning = _show_warning
            # Imported late, so that --help works without the extra.
            in_service = args.command in _SERVICE
            name = "service" if in_service else args.command
            module = import_module(f"._{name}", __package__)
            status = getattr(module, args.command if in_service else "run")(args)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as head, has all it wants. Python must not flush again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("sklearn-thresh: interrupted", file=sys.stderr)
        return 130
    except _Terminated:
        return 143
    except ModuleNotFoundError as error:
        if error.name == "onnx":
            return _fail(str(error))
        if error.name not in _EXTRA:
            raise
        return _fail(f"{error.name} is missing. Install this package's 'cli' extra.")
    except MemoryError:
        return _fail("out of memory. Use fewer rows, or a sparse format.")
    except OSError as error:
        name = error.filename or (
            "standard output" if error.errno == errno.ENOSPC else None
        )
        return _fail(f"{name}: {error.strerror}." if name else str(error))
    except ValueError as error:
        return _fail(str(error))
    return status or 0


class _Terminated(BaseException):
    """SIGTERM, as an exception that removes unfinished files on its way out."""


@contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    def terminate(*details: Any) -> None:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


def _fail(message: str) -> int:
    _tell("error", message)
    return 1


def _show_warning(message: Any, *details: Any, **more: Any) -> None:
    _tell("warning", str(message))


def _tell(kind: str, message: str) -> None:
    from ._console import tell

    for python, own in _WORDS.items():
        message = message.replace(python, own)
    tell(f"sklearn-thresh: {kind}: {message}")
