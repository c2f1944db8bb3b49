"""Apache Parquet, written a batch at a time."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from callsift.core.files import write_atomically

_ROWS_AT_ONCE = 20_000


def write(path: Path, columns: dict[str, type], rows: Iterable[Sequence[object]]) -> int:
    """A column holds str, float, or a list of floats. Returns how many rows there were."""
    import pyarrow as pa
    from pyarrow import parquet

    kinds = {str: pa.string(), float: pa.float64(), list: pa.list_(pa.float32())}
    schema = pa.schema({name: kinds[kind] for name, kind in columns.items()})
    rows, count = iter(rows), 0
    with write_atomically(path) as file, parquet.ParquetWriter(file, schema) as writer:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            writer.write_table(pa.table(list(map(list, zip(*batch, strict=True))), schema=schema))
            count += len(batch)
    return count
