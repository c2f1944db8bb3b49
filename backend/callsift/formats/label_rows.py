"""The common form that every format of labels is read into."""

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
# Under these headings, "no" may mean that the row has not been checked yet.
_CHECKED = ("validated", "verified", "confirmed", "review")
_REVIEW = [
    name + hint
    for name in ("verdict", "correct", "valid", "validation", "present", "presence", *_CHECKED)
    for hint in ("", "yn", "yesno", "10", "01", "truefalse")  # This allows "Correct (Y/N)".
]
_SCORE = re.compile(r"confidence|score|logit|probability|^conf$|probs?$")


@dataclass(frozen=True)
class VerdictHistory:
    """What an exported verdict carries besides its answer.

    Attributes:
        given_at: When the verdict was given.
        seconds_spent: How long the annotator took.
        note: What the annotator wrote.
        overrides: Whether an expert gave it in a review.
        left_out: Whether its annotator's verdicts are left out of the labels.
        hearing: It is above 1 if the segment was asked about again.
    """

    given_at: str | None = None
    seconds_spent: float | None = None
    note: str | None = None
    overrides: bool = False
    left_out: bool = False
    hearing: int = 1


@dataclass(frozen=True)
class LabelRow:
    """A stretch of a recording, and what a person or a machine called it.

    Attributes:
        source: The file that the row came from.
        line: The row's line in that file.
        recording: The recording, as the file names it. It is None if the file is about just one.
        start_s, end_s: Where the stretch lies in the recording.
        names: The names of its one label, such as a common name, a scientific name and a code.
        answer: Whether it is that call. It is None if nobody has reviewed the row.
        confidence: A machine's score.
        annotator: Who gave the answer, if the file says.
        is_verdict: Whether it judges the stretch as a whole, rather than boxing a call.
        fingerprint: The SHA-256 of the recording, if the file gives it.
        history: What else an exported verdict carries.
    """

    source: Path
    line: int
    recording: str | None
    start_s: float
    end_s: float
    names: tuple[str, ...]
    answer: Answer | None
    confidence: float | None = None
    annotator: str | None = None
    is_verdict: bool = False
    fingerprint: str | None = None
    history: VerdictHistory = VerdictHistory()

    def error(self, problem: str) -> BadRowError:
        """Return an error that names this row's file and line."""
        return BadRowError(self.source, self.line, problem)


class LabelRowReader:
    """Turns a table's rows into `LabelRow`s, by its verdict, confidence and annotator columns.

    A row with a score is a machine's, so it has no answer until a person reviews it.

    Args:
        table: The table whose rows will be read.
        review: The column of verdicts. By default it is found by its heading.
    """

    def __init__(self, table: Table, *, review: int | None = None) -> None:
        self._review = table.column(*_REVIEW) if review is None else review
        self._confidence = table.column("confidence", *filter(_SCORE.search, table.header))
        self._annotator = table.column("annotator")
        if self._review is None:
            _announce_answers(table)

    def read(
        self, row: Row, recording: str | None, start_s: float, end_s: float, *names: str
    ) -> LabelRow:
        """Return the `LabelRow` for `row`, given the values that differ between formats."""
        if end_s < start_s:
            raise row.error(f"it ends at {end_s:g} s, before it starts at {start_s:g} s.")
        # People also write words such as "high" or "certain" as a confidence.
        score = row.text(self._confidence).rstrip("% ")
        confidence = row.number(self._confidence) if score[-1:].isdigit() else None
        answer = Answer.POSITIVE if confidence is None else None
        if self._review is not None:
            answer = _answer(row, self._review)
        return LabelRow(
            source=row.table.path,
            line=row.line,
            recording=recording,
            start_s=start_s,
            end_s=end_s,
            names=tuple(name for name in names if name),
            answer=answer,
            confidence=confidence,
            annotator=row.optional(self._annotator),
            is_verdict=self._review is not None,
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
    """Warn of any column of yes and no, which may hold verdicts under an unknown title."""
    for column, title in enumerate(table.titles):
        typed = {cells[column] for _, cells in table.lines if column < len(cells)} - {"", "NA"}
        is_answers = all(fold(each) in ANSWERS for each in typed) and not typed <= {"0", "1"}
        if title and is_answers and Answer.NEGATIVE in (ANSWERS[fold(each)] for each in typed):
            log.warning(
                "The column '%s' of %s was not read. If it says which rows are the call, name it "
                "'verdict' and import again.",
                title,
                table.path,
            )
