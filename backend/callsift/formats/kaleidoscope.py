"""Kaleidoscope's id.csv and cluster.csv, and BirdNET-Analyzer's imitation of them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from callsift.core.nouns import Answer
from callsift.formats.label_rows import LabelRow, LabelRowReader
from callsift.formats.tables import Table

_AUTOMATIC = ("autoid", "top1match", "commonname", "scientificname")


def is_header(header: set[str]) -> bool:
    """Say whether these headings are those of a Kaleidoscope table."""
    return {"infile", "offset", "duration"} <= header


def read(table: Table) -> Iterator[LabelRow]:
    """Yield a positive for each species that a person named, and the machine's own label.

    The machine's label is left out where a person named species and gave no verdict on it.
    """
    path_columns = [table.column(name) for name in ("indir", "folder", "infile")]
    offset, duration, manual = map(table.column, ("offset", "duration", "manualid"))
    automatic = list(map(table.column, _AUTOMATIC))
    reader = LabelRowReader(table)
    for row in table.rows():
        recording = "/".join(filter(None, map(row.text, path_columns)))
        start_s = row.seconds(offset)
        label_row = reader.read(row, recording, start_s, start_s + row.seconds(duration))
        # Only MANUAL ID is a person's word. It may list several species.
        identified = [name.strip() for name in re.split("[,;]", row.text(manual)) if name.strip()]
        yield from (
            replace(label_row, names=(name,), answer=Answer.POSITIVE) for name in identified
        )
        # A verdict comes from a column that someone added to check the machine.
        verdict = label_row.answer if label_row.is_verdict else None
        if verdict or not identified:
            names = tuple(filter(None, map(row.text, automatic)))
            yield replace(label_row, names=names, answer=verdict)
