"""What every table of labels comes down to."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from callsift.core.nouns import Answer
from callsift.core.text import fold
from callsift.formats.tables import BadRowError, Row, Table

log = logging.getLogger(__name__)

ANSWERS = {
    **dict.fromkeys(("positive", "pos", "yes", "y", "true", "tp", "correct", "1"), Answer.POSITIVE),
    **dict.fromkeys(("negative", "neg", "no", "n", "false", "fp", "0"), Answer.NEGATIVE),
    **dict.fromkeys(("incorrect", "hard negative"), Answer.NEGATIVE),
    **dict.fromkeys(("unsure", "uncertain", "maybe", "?"), Answer.UNSURE),
}
_BARE_NO = ("no", "n", "false", "0")
_CHECKED = ("validated", "verified", "confirmed", "review")  # under which no may mean not yet
_REVIEW = [
    name + hint
    for name in ("verdict", "correct", "valid", "validation", "present", "presence", *_CHECKED)
    for hint in ("", "yn", "yesno", "10", "01", "truefalse")  # as in Correct (Y/N)
]
_SCORE = re.compile(r"confidence|score|logit|probability|^conf$|probs?$")


@dataclass(frozen=True)
class VerdictHistory:
    """What an exported verdict carries besides its answer."""

    given_at: str | None = None
    seconds_spent: float | None = None
    note: str | None = None
    overrides: bool = False
    left_out: bool = False
    hearing: int = 1


@dataclass(frozen=True)
class LabelRow:
    """A stretch of a recording, and what someone or something called it."""

    source: Path
    line: int
    recording: str | None  # as the file names it; None if the file is about just one
    start_s: float
    end_s: float
    names: tuple[str, ...]  # of one label: common name, scientific name, code
    answer: Answer | None  # None if nobody has reviewed it
    confidence: float | None = None
    annotator: str | None = None
    is_verdict: bool = False  # on the stretch as a whole, rather than a box round a call
    fingerprint: str | None = None  # of its recording
    history: VerdictHistory = VerdictHistory()

    def error(self, problem: str) -> BadRowError:
        return BadRowError(self.source, self.line, problem)


class LabelRowReader:
    """Makes marks of a table's rows. Scores make it a machine's, until a person reviews it."""

    def __init__(self, table: Table, *, review: int | None = None) -> None:
        self._review = table.column(*_REVIEW) if review is None else review
        self._confidence = table.column("confidence", *filter(_SCORE.search, table.header))
        self._annotator = table.column("annotator")
        if self._review is None:
            _announce_answers(table)

    def mark(
        self, row: Row, recording: str | None, start_s: float, end_s: float, *names: str
    ) -> LabelRow:
        if end_s < start_s:
            raise row.error(f"it ends at {end_s:g} s, before it starts at {start_s:g} s.")
        # People write words there: "high", "certain".
        score = row.text(self._confidence).rstrip("% ")
        confidence = row.number(self._confidence) if score[-1:].isdigit() else None
        answer = Answer.POSITIVE if confidence is None else None
        if self._review is not None:
            answer = _answer(row, self._review)
        return LabelRow(
            *(row.table.path, row.line, recording, start_s, end_s),
            *(tuple(name for name in names if name), answer, confidence),
            *(row.optional(self._annotator), self._review is not None),
        )


def _answer(row: Row, column: int) -> Answer | None:
    if not (typed := row.optional(column)):
        return None
    if fold(typed) not in ANSWERS:
        raise row.error(f"'{typed}' is not a verdict. Write positive, negative or unsure.")
    if fold(typed) in _BARE_NO and row.table.header[column].startswith(_CHECKED):
        raise row.error(
            f"'{typed}' under '{row.table.titles[column]}' could mean wrong, or not checked yet. "
            "Call the column 'verdict', and leave it empty where nobody has checked."
        )
    return ANSWERS[fold(typed)]


def _announce_answers(table: Table) -> None:
    """A column of yes and no may hold the verdicts, under a title that is not understood."""
    for column, title in enumerate(table.titles):
        typed = {cells[column] for _, cells in table.lines if column < len(cells)} - {"", "NA"}
        is_answers = all(fold(each) in ANSWERS for each in typed) and not typed <= {"0", "1"}
        if title and is_answers and Answer.NEGATIVE in (ANSWERS[fold(each)] for each in typed):
            log.warning(
                "The column '%s' of %s was not read. If it says which rows are the call, name it "
                "'verdict' and import again.",
                *(title, table.path),
            )
