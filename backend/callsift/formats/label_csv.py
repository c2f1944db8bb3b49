"""callsift's own `file,start_s,end_s,label`, and BirdNET-Analyzer's CSV, which is nearly that."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from callsift.core.nouns import Answer
from callsift.core.text import fold
from callsift.formats import spreadsheets
from callsift.formats.label_rows import ANSWERS, LabelRow, LabelRowReader, VerdictHistory
from callsift.formats.tables import Row, Table, heading

_FILE = ("file", "filepath", "filename", "path", "recording")
_START = ("starts", "start", "starttime", "starttimes")
_END = ("ends", "end", "endtime", "endtimes")
_LABELS = ("label", "commonname", "scientificname", "species", "speciescode")
_HISTORY = {
    "given_at": str,
    "seconds_spent": float,
    "note": str,
    "expert_review": bool,
    "left_out": bool,
    "sha256": str,
    "hearing": int,
}
COLUMNS = {
    "file": str,
    "start_s": float,
    "end_s": float,
    "label": str,
    "verdict": str,
    "annotator": str,
    **_HISTORY,
}
"""The columns that callsift writes, with their types."""

_MOST_HEARINGS = 100


def is_header(header: set[str]) -> bool:
    """Say whether these headings include a start and an end."""
    return bool(header & set(_START) and header & set(_END))


def read(table: Table) -> Iterator[LabelRow]:
    """Yield a label for each row, with the verdict's history if the table has it."""
    file, start, end = (table.column(*names) for names in (_FILE, _START, _END))
    labels = list(map(table.column, _LABELS))
    review = None
    if (target := table.column("target")) is not None:
        # In a table from `search` or an export of detections, the label column holds verdicts.
        labels = [target]
        review = table.column("verdict", "label")
    history = {name: table.column(heading(name)) for name in _HISTORY}
    reader = LabelRowReader(table, review=review)
    for row in table.rows():
        if file is not None and not row.text(file):
            raise row.error("it names no recording.")
        start_s, end_s = row.seconds(start), row.seconds(end)
        label_row = reader.read(row, row.text(file) or None, start_s, end_s, *map(row.text, labels))
        yield replace(
            label_row, fingerprint=row.optional(history["sha256"]), history=_history(row, history)
        )


def _history(row: Row, columns: dict[str, int | None]) -> VerdictHistory:
    def is_yes(name: str) -> bool:
        return ANSWERS.get(fold(row.text(columns[name]))) == Answer.POSITIVE

    spent_column = columns["seconds_spent"]
    note = row.text(columns["note"])
    hearing = row.number(columns["hearing"]) if row.optional(columns["hearing"]) else 1
    if hearing not in range(1, _MOST_HEARINGS + 1):
        raise row.error(f"its hearing must be a whole number from 1 to {_MOST_HEARINGS}.")
    return VerdictHistory(
        given_at=row.optional(columns["given_at"]),
        seconds_spent=row.number(spent_column) if row.optional(spent_column) else None,
        note=None if note in ("", "NA") else note,  # R writes an empty cell back as NA.
        overrides=is_yes("expert_review"),
        left_out=is_yes("left_out"),
        hearing=int(hearing),
    )


def values(row: LabelRow) -> list[object]:
    """Return a row's values for `COLUMNS`."""
    history = row.history
    return [
        row.recording,
        row.start_s,
        row.end_s,
        row.names[0],
        row.answer and row.answer.value,
        row.annotator,
        history.given_at,
        history.seconds_spent,
        history.note,
        history.overrides,
        history.left_out,
        row.fingerprint,
        history.hearing,
    ]


def write(path: Path, rows: Iterable[LabelRow]) -> int:
    """Write a CSV, in which a flag is "yes" or blank. Return the number of rows."""

    def cell(value: object) -> object:
        return ("yes" if value else None) if isinstance(value, bool) else value

    return spreadsheets.write(path, list(COLUMNS), (list(map(cell, values(row))) for row in rows))
