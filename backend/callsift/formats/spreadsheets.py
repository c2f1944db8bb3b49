"""Writing tables in which users' text stays text."""

import csv
from collections.abc import Iterable, Sequence
from datetime import date
from io import StringIO
from pathlib import Path
from typing import TextIO

from callsift.core.files import write_text_atomically

Rows = Iterable[Sequence[object]]


def dump(file: TextIO, columns: Sequence[str], rows: Rows, separator: str = ",") -> int:
    """Returns how many rows there were."""
    writer, count = csv.writer(file, delimiter=separator, lineterminator="\n"), 0
    if columns:
        writer.writerow(map(_cell, columns))
    for row in rows:
        writer.writerow(map(_cell, row))
        count += 1
    return count


def text(columns: Sequence[str], rows: Rows) -> str:
    dump(buffer := StringIO(), columns, rows)
    return buffer.getvalue()


def write(path: Path, columns: Sequence[str], rows: Rows, separator: str = ",") -> int:
    with write_text_atomically(path) as file:
        return dump(file, columns, rows, separator)


def _cell(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list):
        value = "; ".join(value)
    if isinstance(value, str | Path):
        value = str(value).replace("\r", "\n")
        # A spreadsheet would run text that starts like a formula.
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return value
