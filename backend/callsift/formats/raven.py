"""Raven selection tables, including those that BirdNET-Analyzer writes."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.formats import spreadsheets
from callsift.formats.label_rows import LabelRow, LabelRowReader
from callsift.formats.tables import Table

_BEGIN, _END = ("begintimes", "begintime"), ("endtimes", "endtime")
_LABELS = (
    "commonname",
    "scientificname",
    "speciescode",
    "species",
    "annotation",
    "label",
    "tags",
    "tag",
    "class",
    "calltype",
    "target",
)
_WRITTEN = (
    "Selection",
    "View",
    "Channel",
    "Begin Time (s)",
    "End Time (s)",
    "Low Freq (Hz)",
    "High Freq (Hz)",
    "Begin Path",
    "File Offset (s)",
    "Annotation",
    "Confidence",
    "Verdict",
)


def is_header(header: set[str]) -> bool:
    """Say whether these headings include Raven's begin and end times."""
    return bool(header & set(_BEGIN) and header & set(_END))


def read(table: Table) -> Iterator[LabelRow]:
    """Yield each selection's labels, with times counted from the start of its own recording."""
    begin, end = table.column(*_BEGIN), table.column(*_END)
    file, offset = table.column("beginpath", "beginfile"), table.column("fileoffsets", "fileoffset")
    labels = [column for name in _LABELS if (column := table.column(name)) is not None]
    reader = LabelRowReader(table)
    rows = list(table.rows())
    if offset is None and len({row.text(file) for row in rows}) > 1:
        raise CallsiftError(
            f"{table.path} covers several recordings but has no 'File Offset (s)' column, so its "
            "times could run on from file to file. Add that measurement in Raven."
        )
    # A selection has a row for each view, and may be annotated in only one of them.
    selections: dict[tuple[str, float, float], list[LabelRow]] = {}
    for row in rows:
        start_s, end_s = row.seconds(begin), row.seconds(end)
        shift = 0 if offset is None else row.seconds(offset) - start_s
        if file is not None and not row.text(file):
            raise row.error("it names no recording.")
        names = map(row.text, labels)
        recording = row.text(file) or None
        label_row = reader.read(row, recording, start_s + shift, end_s + shift, *names)
        selections.setdefault((row.text(file), start_s, end_s), []).append(label_row)
    for views in selections.values():
        named = [view for view in views if view.names] or views
        yield from {(view.names, view.answer, view.annotator): view for view in named}.values()


def write(path: Path, selections: Iterable[tuple[LabelRow, float, float]]) -> int:
    """Write a selection table, and return the number of rows.

    Args:
        path: The file to write.
        selections: Each is a row, the total seconds of the recordings before its own, and the top
            of its box in Hz.
    """
    cells = (
        [
            number,
            "Spectrogram 1",
            1,
            round(before_s + row.start_s, 6),
            round(before_s + row.end_s, 6),
            0.0,
            top_hz,
            row.recording,
            row.start_s,
            row.names[0],
            row.confidence,
            row.answer,
        ]
        for number, (row, before_s, top_hz) in enumerate(selections, 1)
    )
    return spreadsheets.write(path, _WRITTEN, cells, "\t")
