"""What every table of labels comes down to."""

from dataclasses import dataclass
from pathlib import Path

from callsift.core.nouns import Answer
from callsift.core.text import fold
from callsift.formats.tables import BadRowError, Row, Table

ANSWERS = {
    **dict.fromkeys(("positive", "pos", "yes", "y", "true", "tp", "correct", "1"), Answer.POSITIVE),
    **dict.fromkeys(("negative", "neg", "no", "n", "false", "fp", "0"), Answer.NEGATIVE),
    **dict.fromkeys(("incorrect", "hard negative"), Answer.NEGATIVE),
    **dict.fromkeys(("unsure", "uncertain", "maybe", "?"), Answer.UNSURE),
}
_REVIEW = ("verdict", "correct", "valid", "validation", "validated", "verified", "review")


@dataclass(frozen=True)
class History:
    """What an exported verdict carries besides its answer."""

    given_at: str | None = None
    seconds_spent: float | None = None
    note: str | None = None
    overrides: bool = False
    left_out: bool = False


@dataclass(frozen=True)
class Mark:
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
    history: History = History()

    def error(self, problem: str) -> BadRowError:
        return BadRowError(self.source, self.line, problem)


class Marker:
    """Makes marks of a table's rows. Scores make it a machine's, until a person reviews it."""

    def __init__(self, table: Table, *, review: int | None = None) -> None:
        self._review = table.column(*_REVIEW) if review is None else review
        self._confidence = table.column("confidence", "score", "probability")
        self._annotator = table.column("annotator")

    def mark(
        self, row: Row, recording: str | None, start_s: float, end_s: float, *names: str
    ) -> Mark:
        if end_s < start_s:
            raise row.error(f"it ends at {end_s:g} s, before it starts at {start_s:g} s.")
        # People write words there: "high", "certain".
        score = row.text(self._confidence)
        confidence = row.number(self._confidence) if score[-1:].isdigit() else None
        answer = None if self._review is not None or confidence is not None else Answer.POSITIVE
        if (review := row.optional(self._review)) and not (answer := ANSWERS.get(fold(review))):
            raise row.error(f"'{review}' is not a verdict. Write positive, negative or unsure.")
        return Mark(
            *(row.table.path, row.line, recording, start_s, end_s),
            *(tuple(name for name in names if name), answer, confidence),
            *(row.optional(self._annotator), self._review is not None),
        )
