"""The common form that every format of embeddings is read into."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from callsift.core.errors import CallsiftError
from callsift.core.units import Floats

ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Vectors:
    """Some of one recording's embeddings, as a file holds them.

    Attributes:
        values: (rows, dimensions).
        times_s: (rows, 2), each start and end. It is None if each row simply follows the last.
    """

    values: Floats
    times_s: NDArray[np.float64] | None


@dataclass(frozen=True)
class EmbeddingSource:
    """One recording's embeddings, which are read only when they are asked for.

    Attributes:
        path: The file that holds them.
        recording: The recording's path, as that file gives it.
        read: Yields the embeddings, a chunk at a time.
        speed: The speed that they were made at, if the file says.
        untimed_rows: The number of rows if they come without times, and otherwise 0.
    """

    path: Path
    recording: str
    read: Callable[[], Iterator[Vectors]]
    speed: float | None = None
    untimed_rows: int = 0


def from_text(source: Path, rows: Iterable[tuple[int, bytes, bytes, bytes]]) -> Iterator[Vectors]:
    """Parse embeddings that are written as text, and yield them a chunk at a time.

    Args:
        source: The file, to name in errors.
        rows: Each is a line number, a start, an end and the comma-separated values.
    """
    rows = iter(rows)
    while chunk := list(islice(rows, ROWS_AT_ONCE)):
        times, values = [], list[Floats]()
        for line, start, end, text in chunk:
            try:
                times.append((float(start), float(end)))
                values.append(
                    np.loadtxt([text.strip(b'"[] \r\n') or b"-"], "f4", delimiter=",", ndmin=1)
                )
                if len(values[-1]) != len(values[0]):
                    raise ValueError
            except ValueError:
                raise CallsiftError(
                    f"{source}, line {line}, is not a start, an end and a whole embedding. Mend or "
                    "delete it, and import again: what is already in will not be added twice."
                ) from None
        yield Vectors(np.array(values), np.array(times))
