"""Audacity label files: start, end and label, with tabs between."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from callsift.core.nouns import Answer
from callsift.formats import spreadsheets, tables
from callsift.formats.label_rows import LabelRow, LabelRowReader
from callsift.formats.tables import Table

_DOUBT = re.compile(r"(.+) \((?:(negative|unsure)|predicted (\d\.\d+))\)")  # as `write` adds it


def table_in(path: Path) -> Table | None:
    return tables.read_headless(path, columns=4) if path.suffix.lower() == ".txt" else None


def read(table: Table) -> Iterator[LabelRow]:
    marker = LabelRowReader(table)
    for row in table.rows():
        if row.text(0) == "\\":
            continue  # the frequencies of the label above
        mark = marker.mark(row, None, row.seconds(0), row.seconds(1), row.text(2))
        if row.text(3):  # BirdNET-Analyzer's: "Scientific, Common", then a confidence
            names = (row.text(2), *re.split("[,_] ?", row.text(2), maxsplit=1))
            mark = replace(mark, names=names, answer=None, confidence=row.number(3))
        elif ours := _DOUBT.fullmatch(row.text(2)):
            answer = Answer(ours[2]) if ours[2] else None
            confidence = float(ours[3]) if ours[3] else None
            mark = replace(
                mark,
                names=(row.text(2), ours[1]),
                answer=answer,
                confidence=confidence,
                is_verdict=True,
            )
        yield mark


def write(path: Path, marks: Iterable[LabelRow]) -> int:
    """Only a confirmed call has the bare name, so no other can be imported as one."""

    def label(mark: LabelRow) -> str:
        doubt = mark.answer or f"predicted {mark.confidence:.2f}"
        return mark.names[0] if mark.answer == Answer.POSITIVE else f"{mark.names[0]} ({doubt})"

    rows = ((f"{mark.start_s:.6f}", f"{mark.end_s:.6f}", label(mark)) for mark in marks)
    return spreadsheets.write(path, (), rows, "\t")
