"""The append-only record of what annotators answered."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.nouns import VERDICTS, Annotation, Answer, Segment, Target, Verdict
from callsift.core.text import fold, quoted_list
from callsift.store.catalogue import Catalogue

_ANSWERS = {answer.value: answer for answer in Answer}


@dataclass(frozen=True)
class VerdictDetails:
    given_at: str | None
    seconds_spent: float | None
    note: str | None
    link: str | None = None  # to its task


def standing(
    catalogue: Catalogue,
    target: Target,
    *,
    as_of: int | None = None,
    without: Collection[str] | None = None,
) -> list[Verdict]:
    """The answers that have been neither changed nor withdrawn, oldest first.

    `as_of` is the last verdict to consider. `without` is, by default, the annotators left out.
    """
    without = left_out(catalogue) if without is None else without
    rows = catalogue.rows(
        """SELECT id, recording, start_us, end_us, annotator, answer, overrides, campaign,
                  task, annotation, hearing
           FROM verdicts WHERE target = ? AND id <= coalesce(?, id) ORDER BY id""",
        *(target.id, as_of),
    )
    last = {(row[8], row[9]) if row[8] else row[0]: row for row in rows}
    return sorted(
        Verdict(row[0], Segment(*row[1:4]), row[4], _ANSWERS[row[5]], bool(row[6]), row[7], row[10])
        for row in last.values()
        if row[5] != "withdrawn" and row[4] not in without
    )


def is_labelled(catalogue: Catalogue, target: Target, segment: Segment) -> bool:
    return bool(
        catalogue.value(
            """SELECT 1 FROM standing_verdicts WHERE target = ? AND recording = ? AND start_us = ?
               AND answer IN (?, ?, ?) AND annotator NOT IN annotators_left_out""",
            *(target.id, segment.recording, segment.start_us, *VERDICTS),
        )
    )


def hearers(catalogue: Catalogue, target: Target, segment: Segment) -> list[str]:
    """Name the annotator of each answer that stands on a segment, skips included."""
    rows = catalogue.rows(
        """SELECT annotator FROM standing_verdicts WHERE target = ? AND recording = ?
           AND start_us = ? AND annotator NOT IN annotators_left_out""",
        *(target.id, segment.recording, segment.start_us),
    )
    return [name for (name,) in rows]


def details(catalogue: Catalogue, target: Target) -> dict[int, VerdictDetails]:
    rows = catalogue.rows(
        """SELECT verdicts.id, given_at, seconds_spent, note,
                  server || '/projects/' || projects.studio_id || '/data?task=' || studio_task
           FROM verdicts LEFT JOIN tasks ON key = task LEFT JOIN projects ON projects.id = project
           WHERE verdicts.target = ?""",
        target.id,
    )
    return {row[0]: VerdictDetails(*row[1:]) for row in rows}


def last_id(catalogue: Catalogue) -> int:
    return int(catalogue.value("SELECT coalesce(max(id), 0) FROM verdicts"))


def reconcile(
    catalogue: Catalogue,
    task: str,
    studio_task: int,
    annotations: Sequence[Annotation],
    *,
    overrides: bool = False,
) -> list[Annotation]:
    """Bring the record in line with all of a task's annotations. Returns what was appended."""
    rows = catalogue.rows(
        """SELECT annotation, annotator, answer, note, hearing FROM standing_verdicts
           WHERE task = ? AND studio_task = ?""",
        *(task, studio_task),
    )
    now = datetime.now(UTC).isoformat()
    known = {row[0]: Annotation(row[0], row[1], Answer(row[2]), now, None, row[3]) for row in rows}
    said = {(each.id, each.answer, each.note) for each in known.values()}
    news = [each for each in annotations if (each.id, each.answer, each.note) not in said]
    gone = known.keys() - {annotation.id for annotation in annotations}
    news += [replace(known[number], answer=Answer.WITHDRAWN) for number in sorted(gone)]
    if not news:
        return []
    # A task can be reopened for another hearing, and an edit stays in its own.
    hearings = {row["annotation"]: row["hearing"] for row in rows}
    with catalogue.transaction():
        for new in news:
            catalogue.rows(
                """INSERT INTO verdicts (target, recording, start_us, end_us, campaign, task,
                       hearing, overrides, studio_task, annotation, annotator, answer, given_at,
                       seconds_spent, note)
                   SELECT target, recording, start_us, end_us, campaign, key,
                          coalesce(?, hearing), ?, ?, ?, ?, ?, ?, ?, ?
                   FROM tasks JOIN projects ON projects.id = project WHERE key = ?""",
                hearings.get(new.id),
                *(overrides, studio_task, new.id, new.annotator, new.answer, new.given_at),
                *(new.seconds_spent, new.note, task),
            )
        catalogue.rows(
            """UPDATE tasks SET answers = (SELECT count(*) FROM standing_verdicts WHERE task = key)
               WHERE key = ?""",
            task,
        )
    return news


def record_imported(
    catalogue: Catalogue,
    target: Target,
    given: Iterable[tuple[Verdict, VerdictDetails]],
    source: Path,
) -> int:
    """Append each that is not already its annotator's last word. Returns how many."""
    now = datetime.now(UTC).isoformat()
    with catalogue.transaction():
        earlier = (v for v in standing(catalogue, target, without=()) if v.answer in VERDICTS)
        last = {verdict.opinion: verdict.answer for verdict in earlier}
        news = [(v, d) for v, d in given if last.get(v.opinion) != v.answer]
        for new, its in sorted(news, key=lambda pair: pair[0]):
            catalogue.rows(
                """INSERT INTO verdicts (target, recording, start_us, end_us, annotator, answer,
                       overrides, hearing, given_at, seconds_spent, note, source)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                *(target.id, *new.segment, new.annotator, new.answer, new.overrides, new.hearing),
                *(its.given_at or now, its.seconds_spent, its.note, str(source)),
            )
    return len(news)


def left_out(catalogue: Catalogue) -> tuple[str, ...]:
    return tuple(name for (name,) in catalogue.rows("SELECT * FROM annotators_left_out ORDER BY 1"))


def count_annotator(catalogue: Catalogue, name: str, counts: bool) -> None:
    known = [row[0] for row in catalogue.rows("SELECT DISTINCT annotator FROM verdicts ORDER BY 1")]
    if not (spellings := [each for each in known if fold(each) == fold(name)]):
        remedy = f"Choose from {quoted_list(known, 30)}" if known else "There are no verdicts yet"
        raise CallsiftError(f"No verdict is from '{name}'. {remedy}.")
    for spelling in spellings:
        if counts:
            catalogue.rows("DELETE FROM annotators_left_out WHERE name = ?", spelling)
        else:
            catalogue.rows("INSERT OR IGNORE INTO annotators_left_out VALUES (?)", spelling)
