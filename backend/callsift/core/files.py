"""Files that are whole or absent, whenever the power goes."""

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
_FORMATS = (
    *(".csv", ".tsv", ".xls", ".xlsx", ".parquet", ".npy", ".npz", ".rds", ".pdf", ".docx"),
    *(".json", ".geojson", ".shp", ".gpkg", ".kml", ".kmz", ".tflite"),
)


@contextmanager
def write_atomically(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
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


@contextmanager
def write_text_atomically(path: Path) -> Iterator[TextIO]:
    with write_atomically(path) as file:
        yield (text := TextIOWrapper(file, "utf-8", newline=""))
        text.detach()


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def partial_hash(path: Path) -> str:
    """A digest of a file's first and last bytes, which costs the same for any size."""
    with path.open("rb") as file:
        head = file.read(_PARTIAL_HASH_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _PARTIAL_HASH_BYTES))
        return hashlib.sha256(head + file.read()).hexdigest()[:32]


def output_file(path: Path, *suffixes: str) -> Path:
    """The ending keeps a slip of the keyboard from replacing a recording, or the catalogue."""
    remedy = f"Give {option('out')} a name ending in {' or '.join(suffixes)}."
    is_other = path.suffix.lower() not in suffixes
    if path.is_dir() or (is_other and path.exists()):
        raise CallsiftError(f"{path} exists already. {remedy}")
    if is_other and path.suffix.lower() in _FORMATS:
        raise CallsiftError(f"This cannot be written as {path.suffix}. {remedy}")
    return path
