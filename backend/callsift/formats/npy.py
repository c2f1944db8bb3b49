"""NumPy files as bacpipe and many scripts write them: one per recording, with a row per segment."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from callsift.core.errors import CallsiftError
from callsift.formats.embedding_sources import ROWS_AT_ONCE, EmbeddingSource, Vectors

_ADDED_TO_NAME = re.compile(r"([._](birdnet|embeddings?))*\.npy$", re.IGNORECASE)


def source(path: Path) -> EmbeddingSource:
    """Return the source for a .npy file, which is named after its recording."""

    def read() -> Iterator[Vectors]:
        rows = _mapped(path)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            yield Vectors(np.array(rows[start : start + ROWS_AT_ONCE], np.float32), None)

    recording = str(path.with_name(_ADDED_TO_NAME.sub("", path.name)))
    return EmbeddingSource(path, recording, read, untimed_rows=len(_mapped(path)))


def _mapped(path: Path) -> NDArray[Any]:
    """Map a file into memory as an array of shape (segments, dimensions)."""
    try:
        rows = np.atleast_2d(np.squeeze(np.load(path, "r", allow_pickle=False)))
        if rows.ndim != 2 or rows.dtype.kind != "f":
            raise ValueError
    except (ValueError, EOFError):
        raise CallsiftError(
            f"{path} is not a NumPy array of numbers with a row for each segment."
        ) from None
    return rows
