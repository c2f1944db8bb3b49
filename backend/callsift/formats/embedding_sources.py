"""What every file of embeddings comes down to."""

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
    values: Floats  # (rows, dimensions)
    times_s: NDArray[np.float64] | None  # (rows, 2), start and end; None if rows simply follow on


@dataclass(frozen=True)
class EmbeddingSource:
    """One recording's embeddings, read when asked for."""

    source: Path
    recording: str  # as the source names it
    read: Callable[[], Iterator[Vectors]]
    speed: float | None = None  # if the source says
    untimed_rows: int = 0  # how many there are, if they come without times


def from_text(source: Path, rows: Iterable[tuple[int, bytes, bytes, bytes]]) -> Iterator[Vectors]:
    """From line number, start, end and comma-separated values."""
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
