"""Hashing files, and writing them so that a power cut leaves them whole or absent."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, TextIO

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option

_PARTIAL_HASH_BYTES = 1 << 16
# Other programs go by these endings, and cannot open a file that is something else.
_FORMAT_SUFFIXES = (
    ".csv",
    ".tsv",
    ".xls",
    ".xlsx",
    ".parquet",
    ".npy",
    ".npz",
    ".rds",
    ".pdf",
    ".docx",
    ".json",
    ".geojson",
    ".shp",
    ".gpkg",
    ".kml",
    ".kmz",
    ".tflite",
)


@contextmanager
def write_atomically(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a temporary file that is synced and renamed to `path` if the block succeeds.

    Args:
        path: The file to write. Its folder is created if need be.
        private: Let only its owner read it, from the first byte.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, suffix=".part") as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600 if private else 0o666)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    # The new name must reach the disk too. Windows has no call that syncs a folder.
    if os.name == "posix":
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def write_text_atomically(path: Path) -> Iterator[TextIO]:
    """Open a file as `write_atomically` does, for UTF-8 text with untranslated newlines."""
    with write_atomically(path) as file:
        text = TextIOWrapper(file, "utf-8", newline="")
        yield text
        text.detach()


def sha256(path: Path) -> str:
    """Return the SHA-256 of a whole file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def partial_hash(path: Path) -> str:
    """Return a digest of a file's first and last bytes, which costs the same for any size."""
    with path.open("rb") as file:
        head = file.read(_PARTIAL_HASH_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _PARTIAL_HASH_BYTES))
        return hashlib.sha256(head + file.read()).hexdigest()[:32]


def output_file(path: Path, *suffixes: str) -> Path:
    """Check that the user's `path` is safe to write in a format with these suffixes, and return it.

    An existing file is replaced only if it has one of the suffixes, so that a typing slip cannot
    destroy a recording or the catalogue. The suffix of another format is refused too.
    """
    remedy = f"Give {option('out')} a name ending in {' or '.join(suffixes)}."
    has_other_suffix = path.suffix.lower() not in suffixes
    if path.is_dir() or (has_other_suffix and path.exists()):
        raise CallsiftError(f"{path} exists already. {remedy}")
    if has_other_suffix and path.suffix.lower() in _FORMAT_SUFFIXES:
        raise CallsiftError(f"This cannot be written as {path.suffix}. {remedy}")
    return path
