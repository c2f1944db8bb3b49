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
    """What is recorded about a verdict beyond its answer. `link` is the address of its task."""

    given_at: str | None
    seconds_spent: float | None
    note: str | None
    link: str | None = None


def standing(
    catalogue: Catalogue,
    target: Target,
    *,
    as_of: int | None = None,
    without: Collection[str] | None = None,
) -> list[Verdict]:
    """Return a target's answers that have been neither changed nor withdrawn, oldest first.

    Args:
        as_of: The id of the last verdict to consider.
        without: The annotators to ignore; by default, those who have been left out.
    """
    without = left_out(catalogue) if without is None else without
    rows = catalogue.rows(
        """SELECT id, recording, start_us, end_us, annotator, answer, overrides, campaign,
                  task, annotation, hearing
           FROM verdicts WHERE target = ? AND id <= coalesce(?, id) ORDER BY id""",
        target.id,
        as_of,
    )
    # An annotation's last row supersedes its earlier ones. An imported verdict stands alone.
    latest: dict[object, Verdict] = {}
    for (
        verdict_id,
        recording,
        start_us,
        end_us,
        annotator,
        answer,
        overrides,
        campaign,
        task,
        annotation,
        hearing,
    ) in rows:
        segment = Segment(recording, start_us, end_us)
        latest[(task, annotation) if task else verdict_id] = Verdict(
            verdict_id, segment, annotator, _ANSWERS[answer], bool(overrides), campaign, hearing
        )
    return sorted(
        verdict
        for verdict in latest.values()
        if verdict.answer != "withdrawn" and verdict.annotator not in without
    )


def is_labelled(catalogue: Catalogue, target: Target, segment: Segment) -> bool:
    """Say whether a verdict stands on a segment, from an annotator who is not left out."""
    return bool(
        catalogue.value(
            """SELECT 1 FROM standing_verdicts WHERE target = ? AND recording = ? AND start_us = ?
               AND answer IN (?, ?, ?) AND annotator NOT IN annotators_left_out""",
            target.id,
            segment.recording,
            segment.start_us,
            *VERDICTS,
        )
    )


def annotators_of(catalogue: Catalogue, target: Target, segment: Segment) -> list[str]:
    """Name the annotator of each answer that stands on a segment, skips included."""
    rows = catalogue.rows(
        """SELECT annotator FROM standing_verdicts WHERE target = ? AND recording = ?
           AND start_us = ? AND annotator NOT IN annotators_left_out""",
        target.id,
        segment.recording,
        segment.start_us,
    )
    return [name for (name,) in rows]


def details(catalogue: Catalogue, target: Target) -> dict[int, VerdictDetails]:
    """Return the details of each of a target's verdicts, keyed by the verdict's id."""
    rows = catalogue.rows(
        """SELECT verdicts.id, given_at, seconds_spent, note,
                  server || '/projects/' || projects.studio_id || '/data?task=' || studio_task
           FROM verdicts LEFT JOIN tasks ON key = task LEFT JOIN projects ON projects.id = project
           WHERE verdicts.target = ?""",
        target.id,
    )
    return {row[0]: VerdictDetails(*row[1:]) for row in rows}


def last_id(catalogue: Catalogue) -> int:
    """Return the id of the newest verdict on any target, or 0 if there is none."""
    return int(catalogue.value("SELECT coalesce(max(id), 0) FROM verdicts"))


def reconcile(
    catalogue: Catalogue,
    task: str,
    studio_task: int,
    annotations: Sequence[Annotation],
    *,
    overrides: bool = False,
) -> list[Annotation]:
    """Bring the record in line with a task's annotations, and return what was appended.

    Args:
        task: The task's key.
        studio_task: Its id in Label Studio.
        annotations: All that it has now. An earlier one that is missing is recorded as withdrawn.
        overrides: Whether they are an expert's, from a review.
    """
    rows = catalogue.rows(
        """SELECT annotation, annotator, answer, note, hearing FROM standing_verdicts
           WHERE task = ? AND studio_task = ?""",
        task,
        studio_task,
    )
    now = datetime.now(UTC).isoformat()
    recorded = {
        row["annotation"]: Annotation(
            id=row["annotation"],
            annotator=row["annotator"],
            answer=Answer(row["answer"]),
            given_at=now,
            seconds_spent=None,
            note=row["note"],
        )
        for row in rows
    }
    recorded_answers = {(each.id, each.answer, each.note) for each in recorded.values()}
    changes = [
        each for each in annotations if (each.id, each.answer, each.note) not in recorded_answers
    ]
    gone = recorded.keys() - {annotation.id for annotation in annotations}
    changes += [replace(recorded[number], answer=Answer.WITHDRAWN) for number in sorted(gone)]
    if not changes:
        return []
    # A task can be reopened for another hearing, but an edit stays in its original one.
    hearings = {row["annotation"]: row["hearing"] for row in rows}
    with catalogue.transaction():
        for change in changes:
            catalogue.rows(
                """INSERT INTO verdicts (target, recording, start_us, end_us, campaign, task,
                       hearing, overrides, studio_task, annotation, annotator, answer, given_at,
                       seconds_spent, note)
                   SELECT target, recording, start_us, end_us, campaign, key,
                          coalesce(?, hearing), ?, ?, ?, ?, ?, ?, ?, ?
                   FROM tasks JOIN projects ON projects.id = project WHERE key = ?""",
                hearings.get(change.id),
                overrides,
                studio_task,
                change.id,
                change.annotator,
                change.answer,
                change.given_at,
                change.seconds_spent,
                change.note,
                task,
            )
        catalogue.rows(
            """UPDATE tasks SET answers = (SELECT count(*) FROM standing_verdicts WHERE task = key)
               WHERE key = ?""",
            task,
        )
    return changes


def record_imported(
    catalogue: Catalogue,
    target: Target,
    given: Iterable[tuple[Verdict, VerdictDetails]],
    source: Path,
) -> int:
    """Append the verdicts that differ from their annotators' latest, and return how many.

    Args:
        given: The verdicts that were read, each with its details.
        source: The file that they came from.
    """
    now = datetime.now(UTC).isoformat()
    with catalogue.transaction():
        earlier = standing(catalogue, target, without=())
        latest_answers = {each.opinion: each.answer for each in earlier if each.answer in VERDICTS}
        changes = [
            (verdict, detail)
            for verdict, detail in given
            if latest_answers.get(verdict.opinion) != verdict.answer
        ]
        for verdict, detail in sorted(changes, key=lambda pair: pair[0]):
            catalogue.rows(
                """INSERT INTO verdicts (target, recording, start_us, end_us, annotator, answer,
                       overrides, hearing, given_at, seconds_spent, note, source)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                target.id,
                *verdict.segment,
                verdict.annotator,
                verdict.answer,
                verdict.overrides,
                verdict.hearing,
                detail.given_at or now,
                detail.seconds_spent,
                detail.note,
                str(source),
            )
    return len(changes)


def left_out(catalogue: Catalogue) -> tuple[str, ...]:
    """Return the names of the annotators whose verdicts do not count, in order."""
    return tuple(name for (name,) in catalogue.rows("SELECT * FROM annotators_left_out ORDER BY 1"))


def set_annotator_counts(catalogue: Catalogue, name: str, counts: bool) -> None:
    """Set whether an annotator's verdicts count, under every spelling of the name."""
    annotators = [
        row[0] for row in catalogue.rows("SELECT DISTINCT annotator FROM verdicts ORDER BY 1")
    ]
    if not (spellings := [each for each in annotators if fold(each) == fold(name)]):
        remedy = (
            f"Choose from {quoted_list(annotators, 30)}"
            if annotators
            else "There are no verdicts yet"
        )
        raise CallsiftError(f"No verdict is from '{name}'. {remedy}.")
    for spelling in spellings:
        if counts:
            catalogue.rows("DELETE FROM annotators_left_out WHERE name = ?", spelling)
        else:
            catalogue.rows("INSERT OR IGNORE INTO annotators_left_out VALUES (?)", spelling)
