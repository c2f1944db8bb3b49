"""Reading any file of labels, whose format is recognised by its content."""

import re
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.text import quoted_list
from callsift.formats import audacity, hoplite, kaleidoscope, label_csv, raven, tables
from callsift.formats.label_rows import LabelRow

CLIPS_INDEX = "clips-index.csv"  # This file says where each exported clip came from.
NAMES = re.compile(r"^[^~].*\.(txt|csv|tsv|xlsx)$|^hoplite\.sqlite$", re.IGNORECASE)

_TABLES = (raven, kaleidoscope, label_csv)
_ADDED_TO_NAME = re.compile(
    r"(\.callsift)?((\.table\.\d+)?\.selections?|\.birdnet\..*|[._](audacity|labels?))?\.\w+$",
    re.IGNORECASE,
)


class NotLabelsError(CallsiftError):
    """A file or table is in none of the known formats of labels."""


def read(path: Path) -> list[LabelRow]:
    """Read a file of labels in any known format, or raise `NotLabelsError`."""
    if path.name == hoplite.DATABASE:
        return list(hoplite.annotations(path))
    if table := tables.read(path, lambda header: any(kind.is_header(header) for kind in _TABLES)):
        return from_table(table)
    if table := audacity.table_in(path):
        return list(audacity.read(table))
    raise NotLabelsError(
        f"{path} is not a Raven, Audacity, Kaleidoscope or BirdNET-Analyzer table, and has no "
        "header row with the columns file, start_s, end_s and label."
    )


def from_table(table: tables.Table) -> list[LabelRow]:
    """Read a table as whichever format its header shows."""
    for kind in _TABLES:
        if kind.is_header(set(table.header)):
            return list(kind.read(table))
    raise NotLabelsError(
        f"{table.path.name} needs the columns file, start_s, end_s and label. It has "
        f"{quoted_list(table.titles, 20) or 'none'}."
    )


def recording_named_like(path: Path) -> str:
    """Return the recording's name that a table's file name implies, without its extension.

    This serves for a table that names no recording in its rows.
    """
    return _ADDED_TO_NAME.sub("", path.name, count=1)
