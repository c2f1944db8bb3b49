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
_HISTORY = ("given_at", "seconds_spent", "note", "expert_review", "left_out", "sha256", "hearing")
_MOST_HEARINGS = 100


def is_header(header: set[str]) -> bool:
    return bool(header & set(_START) and header & set(_END))


def read(table: Table) -> Iterator[LabelRow]:
    file, start, end = (table.column(*names) for names in (_FILE, _START, _END))
    labels, review = list(map(table.column, _LABELS)), None
    if (target := table.column("target")) is not None:  # from `search`, where label is a verdict
        labels, review = [target], table.column("verdict", "label")
    history = {name: table.column(heading(name)) for name in _HISTORY}
    marker = LabelRowReader(table, review=review)
    for row in table.rows():
        if file is not None and not row.text(file):
            raise row.error("it names no recording.")
        times = row.seconds(start), row.seconds(end)
        mark = marker.mark(row, row.text(file) or None, *times, *map(row.text, labels))
        yield replace(
            mark, fingerprint=row.optional(history["sha256"]), history=_history(row, history)
        )


def _history(row: Row, columns: dict[str, int | None]) -> VerdictHistory:
    def is_yes(name: str) -> bool:
        return ANSWERS.get(fold(row.text(columns[name]))) == Answer.POSITIVE

    spent, note = columns["seconds_spent"], row.text(columns["note"])
    hearing = row.number(columns["hearing"]) if row.optional(columns["hearing"]) else 1
    if hearing not in range(1, _MOST_HEARINGS + 1):
        raise row.error(f"its hearing must be a whole number from 1 to {_MOST_HEARINGS}.")
    return VerdictHistory(
        given_at=row.optional(columns["given_at"]),
        seconds_spent=row.number(spent) if row.optional(spent) else None,
        note=None if note in ("", "NA") else note,  # R writes an empty cell back as NA.
        overrides=is_yes("expert_review"),
        left_out=is_yes("left_out"),
        hearing=int(hearing),
    )


def write(path: Path, marks: Iterable[LabelRow]) -> None:
    def row(mark: LabelRow) -> list[object]:
        past = mark.history
        flags = ("yes" if flag else None for flag in (past.overrides, past.left_out))
        said = (
            mark.names[0],
            mark.answer,
            mark.annotator,
            past.given_at,
            past.seconds_spent,
            past.note,
        )
        return [
            mark.recording,
            mark.start_s,
            mark.end_s,
            *said,
            *flags,
            mark.fingerprint,
            past.hearing,
        ]

    columns = ["file", "start_s", "end_s", "label", "verdict", "annotator", *_HISTORY]
    spreadsheets.write(path, columns, map(row, marks))
