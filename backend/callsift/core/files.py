"""Files that are whole or absent, whenever the power goes."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_GLIMPSE = 1 << 16


@contextmanager
def write_whole(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Write, fsync, rename. A private file is its owner's alone from the first byte."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, suffix=".part") as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600 if private else 0o666)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    if os.name == "posix":  # the new name too must reach the disk; Windows has no such call
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def glimpse(path: Path) -> str:
    """A digest of a file's first and last bytes, which costs the same for any size."""
    with path.open("rb") as file:
        head = file.read(_GLIMPSE)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _GLIMPSE))
        return hashlib.sha256(head + file.read()).hexdigest()[:32]
