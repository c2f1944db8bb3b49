"""Audacity label files: start, end and label, with tabs between."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from callsift.core.nouns import Answer
from callsift.formats import spreadsheets, tables
from callsift.formats.label_rows import LabelRow, LabelRowReader
from callsift.formats.tables import Table

# This matches the ending that `write` adds to a label that is not a confirmed call.
_DOUBT = re.compile(r"(.+) \((?:(negative|unsure)|predicted (\d\.\d+))\)")


def table_in(path: Path) -> Table | None:
    """Return the table in a file if it could be an Audacity label file, or else None."""
    return tables.read_headless(path, columns=4) if path.suffix.lower() == ".txt" else None


def read(table: Table) -> Iterator[LabelRow]:
    """Yield the labels of an Audacity table, which may be BirdNET-Analyzer's or callsift's own."""
    reader = LabelRowReader(table)
    for row in table.rows():
        if row.text(0) == "\\":
            continue  # This row holds the frequencies of the label above.
        label_row = reader.read(row, None, row.seconds(0), row.seconds(1), row.text(2))
        if row.text(3):  # BirdNET-Analyzer writes "Scientific, Common", then a confidence.
            names = (row.text(2), *re.split("[,_] ?", row.text(2), maxsplit=1))
            label_row = replace(label_row, names=names, answer=None, confidence=row.number(3))
        elif doubt := _DOUBT.fullmatch(row.text(2)):
            answer = Answer(doubt[2]) if doubt[2] else None
            confidence = float(doubt[3]) if doubt[3] else None
            label_row = replace(
                label_row,
                names=(row.text(2), doubt[1]),
                answer=answer,
                confidence=confidence,
                is_verdict=True,
            )
        yield label_row


def write(path: Path, rows: Iterable[LabelRow]) -> int:
    """Write an Audacity label file, and return the number of rows.

    Only a confirmed call has the bare name, so that no other row can be imported as one.
    """

    def label(row: LabelRow) -> str:
        doubt = row.answer or f"predicted {row.confidence:.2f}"
        return row.names[0] if row.answer == Answer.POSITIVE else f"{row.names[0]} ({doubt})"

    cells = ((f"{row.start_s:.6f}", f"{row.end_s:.6f}", label(row)) for row in rows)
    return spreadsheets.write(path, (), cells, "\t")
