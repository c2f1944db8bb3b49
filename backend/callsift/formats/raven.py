"""Raven selection tables, including those that BirdNET-Analyzer writes."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.formats import spreadsheets
from callsift.formats.label_rows import LabelRow, LabelRowReader
from callsift.formats.tables import Table

_BEGIN, _END = ("begintimes", "begintime"), ("endtimes", "endtime")
_LABELS = (
    *("commonname", "scientificname", "speciescode", "species", "annotation", "label", "tags"),
    *("tag", "class", "calltype", "target"),
)
_WRITTEN = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)"),
    *("High Freq (Hz)", "Begin Path", "File Offset (s)", "Annotation", "Confidence", "Verdict"),
)


def is_header(header: set[str]) -> bool:
    return bool(header & set(_BEGIN) and header & set(_END))


def read(table: Table) -> Iterator[LabelRow]:
    begin, end = table.column(*_BEGIN), table.column(*_END)
    file, offset = table.column("beginpath", "beginfile"), table.column("fileoffsets", "fileoffset")
    labels = [column for name in _LABELS if (column := table.column(name)) is not None]
    marker, rows = LabelRowReader(table), list(table.rows())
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
        mark = marker.mark(row, row.text(file) or None, start_s + shift, end_s + shift, *names)
        selections.setdefault((row.text(file), start_s, end_s), []).append(mark)
    for marks in selections.values():
        named = [mark for mark in marks if mark.names] or marks
        yield from {(mark.names, mark.answer, mark.annotator): mark for mark in named}.values()


def write(path: Path, marks: Iterable[tuple[LabelRow, float, float]]) -> int:
    """Each with the seconds of the files before its own, and the top of its box in Hz."""
    rows = (
        [
            *(
                number,
                "Spectrogram 1",
                1,
                round(before_s + mark.start_s, 6),
                round(before_s + mark.end_s, 6),
            ),
            *(
                0.0,
                top_hz,
                mark.recording,
                mark.start_s,
                mark.names[0],
                mark.confidence,
                mark.answer,
            ),
        ]
        for number, (mark, before_s, top_hz) in enumerate(marks, 1)
    )
    return spreadsheets.write(path, _WRITTEN, rows, "\t")
