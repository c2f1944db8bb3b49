"""The form in which an analysis hands over a table, to the report or to a DataFrame."""

from collections.abc import Sequence
from typing import NamedTuple


class DataTable(NamedTuple):
    """Named columns, and rows of plain values in which None is a blank."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
