"""Typed tables in Apache Arrow: as Parquet files, and as pandas DataFrames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from callsift.core.files import write_atomically

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Timestamps:
    """The type of a column of times. With no zone, each keeps the reading of its own clock."""

    zone: tzinfo | None

    def stored(self, time: datetime) -> datetime:
        """Return a time as Arrow holds it: without an offset, and in UTC if there is a zone.

        Arrow cannot be left to do this, because importing pandera makes it ignore offsets.
        """
        return (time.astimezone(UTC) if self.zone else time).replace(tzinfo=None)


Columns = Mapping[str, type | Timestamps]
"""The type of each column: str, float, int, bool, list (of floats) or `Timestamps`."""


def write(path: Path, columns: Columns, rows: Iterable[Sequence[object]]) -> int:
    """Write a Parquet file a batch at a time, and return the number of rows."""
    from pyarrow import parquet

    count = 0
    with write_atomically(path) as file, parquet.ParquetWriter(file, _schema(columns)) as writer:
        for batch in _batches(columns, rows):
            writer.write_batch(batch)
            count += len(batch)
    return count


def to_frame(columns: Columns, rows: Iterable[Sequence[object]]) -> "DataFrame":
    """Return the DataFrame that reading the Parquet file of these rows would give."""
    import pyarrow as pa

    return pa.Table.from_batches(_batches(columns, rows), _schema(columns)).to_pandas()


def _schema(columns: Columns) -> Any:
    import pyarrow as pa

    types = {
        str: pa.string(),
        float: pa.float64(),
        int: pa.int64(),
        bool: pa.bool_(),
        list: pa.list_(pa.float32()),
    }
    return pa.schema(
        (name, pa.timestamp("us", kind.zone) if isinstance(kind, Timestamps) else types[kind])
        for name, kind in columns.items()
    )


def _batches(columns: Columns, rows: Iterable[Sequence[Any]]) -> Iterator[Any]:
    import pyarrow as pa

    schema, rows = _schema(columns), iter(rows)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        values = [list(column) for column in zip(*batch, strict=True)]
        for place, kind in enumerate(columns.values()):
            if isinstance(kind, Timestamps):
                values[place] = [time and kind.stored(time) for time in values[place]]
        yield pa.record_batch(values, schema=schema)
