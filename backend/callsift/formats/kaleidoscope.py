"""Kaleidoscope's id.csv and cluster.csv, and BirdNET-Analyzer's imitation of them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from callsift.core.nouns import Answer
from callsift.formats.label_rows import LabelRow, LabelRowReader
from callsift.formats.tables import Table

_AUTOMATIC = ("autoid", "top1match", "commonname", "scientificname")


def is_header(header: set[str]) -> bool:
    return {"infile", "offset", "duration"} <= header


def read(table: Table) -> Iterator[LabelRow]:
    path = [table.column(name) for name in ("indir", "folder", "infile")]
    offset, duration, manual = map(table.column, ("offset", "duration", "manualid"))
    automatic = list(map(table.column, _AUTOMATIC))
    marker = LabelRowReader(table)
    for row in table.rows():
        recording = "/".join(filter(None, map(row.text, path)))
        start_s = row.seconds(offset)
        mark = marker.mark(row, recording, start_s, start_s + row.seconds(duration))
        # Only MANUAL ID is a person's word. It may list several species.
        identified = [name.strip() for name in re.split("[,;]", row.text(manual)) if name]
        yield from (replace(mark, names=(name,), answer=Answer.POSITIVE) for name in identified)
        verdict = mark.answer if mark.is_verdict else None  # in a column added to check the machine
        if verdict or not identified:
            yield replace(mark, names=tuple(filter(None, map(row.text, automatic))), answer=verdict)
