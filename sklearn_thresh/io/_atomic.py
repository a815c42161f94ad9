"""Writing a file whole or not at all."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..datasets import PathLike

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block succeeds."""
    try:
        with _replacing(path) as file:
            yield file
    except OSError as error:
        # A write that fails names no file.
        if error.filename is None and error.errno in _NO_ROOM:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


@contextmanager
def _replacing(path: PathLike) -> Iterator[BinaryIO]:
    if os.path.exists(path) and not os.path.isfile(path):
        # A pipe or a device such as /dev/null must be written to, not replaced.
        with open(path, "wb") as stream, tempfile.TemporaryFile() as held:
            yield held
            held.seek(0)
            shutil.copyfileobj(held, stream)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "x+b") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)
