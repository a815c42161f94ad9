"""Which files a command may replace: its own kind of output, and never an input."""

import os
import zipfile
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..datasets import file_error
from ..io import load_thresholder


class Kind(NamedTuple):
    """What a command writes, and how to recognise an earlier one."""

    name: str
    matches: Callable[[str], bool]


def check_outputs(args: Namespace, *outputs: tuple[str | None, Kind | None]) -> None:
    """Refuse, before any work, an output that cannot be written or is another file."""
    names = "model", "labels", "rules", "like", "metric", "frequencies"
    inputs = [getattr(args, name, None) for name in names]
    inputs += [options.get("label_names") for options in args.reading.values()]
    inputs += getattr(args, "scores", ())
    taken = {os.path.realpath(path) for path in inputs if path}
    for path, kind in outputs:
        if not path:
            continue
        real = os.path.realpath(path)
        if real in taken and path != os.devnull:
            raise file_error(path, "this command also uses that file. Choose another.")
        if os.path.dirname(real) in taken:
            raise file_error(path, "this command reads that folder. Choose another.")
        if os.path.isdir(real):
            raise file_error(path, "this is a folder. Give a file's name.")
        if not os.path.exists(path) and not os.path.isdir(os.path.dirname(real)):
            raise file_error(path, "its folder does not exist.")
        taken.add(real)
        if kind is not None:
            check_kind(path, kind)


def check_report(args: Namespace) -> None:
    """Do as `check_outputs` for the options of a report."""
    if args.report_rows and not args.report:
        raise ValueError("--report-rows has no effect without --report.")
    check_outputs(args, (args.report, REPORT))


def check_kind(path: str, kind: Kind) -> None:
    """Refuse to replace a file that holds anything but `kind`."""
    if not os.path.isfile(path) or os.path.getsize(path) == 0:
        return
    with suppress(ValueError, RecursionError, zipfile.BadZipFile):
        if kind.matches(path):
            return
    raise file_error(
        path,
        f"this file exists, and is not {kind.name}. Give the output another name, or "
        "delete the file first.",
    )


def listing(columns: Sequence[str] | None = None) -> Kind:
    """Return the kind of a list of cells, with any columns or with the given ones."""

    def matches(path: str) -> bool:
        header = _start(path).splitlines()[0].decode().removesuffix(",text").split(",")
        if columns is None:
            return header[:2] == ["row", "label"]
        return header == [name for name in columns if name != "text"]

    return Kind("a list that this command wrote", matches)


def _start(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(1024)


def _is_model(path: str) -> bool:
    with zipfile.ZipFile(path) as archive:
        if "header.npy" not in archive.namelist():
            return False
        with archive.open("header.npy") as header:
            return b"sklearn-thresh" in header.read(1024)


def _is_table(path: str) -> bool:
    if zipfile.is_zipfile(path):
        return False
    load_thresholder(path)
    # Any columns beside the two were added by hand.
    first_line = _start(path).splitlines()[0].lower()
    return Path(path).suffix.lower() == ".json" or first_line.endswith(b"threshold")


MODEL = Kind("a saved model", _is_model)
TABLE = Kind("a table of thresholds", _is_table)
REPORT = Kind("a report", lambda path: b"<title>Thresholds for " in _start(path))
# A graph starts with its version and its producer's name, which is field 2.
ONNX = Kind("an exported model", lambda path: b"\x12\x0esklearn-thresh" in _start(path))
