"""Writing CSV tables in which a spreadsheet cannot mistake users' text for a formula."""

import csv
from collections.abc import Iterable, Sequence
from datetime import date
from io import StringIO
from pathlib import Path
from typing import TextIO

from callsift.core.files import write_text_atomically

Rows = Iterable[Sequence[object]]


def dump(file: TextIO, columns: Sequence[str], rows: Rows, separator: str = ",") -> int:
    """Write a table to an open file, with a header if there are `columns`. Return its row count."""
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    count = 0
    if columns:
        writer.writerow(map(_cell, columns))
    for row in rows:
        writer.writerow(map(_cell, row))
        count += 1
    return count


def text(columns: Sequence[str], rows: Rows) -> str:
    """Return a table as CSV text."""
    buffer = StringIO()
    dump(buffer, columns, rows)
    return buffer.getvalue()


def write(path: Path, columns: Sequence[str], rows: Rows, separator: str = ",") -> int:
    """Write a table to `path` atomically, and return the number of rows."""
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
