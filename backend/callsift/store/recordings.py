"""The catalogue's recordings. A recording is its audio, whichever file holds it."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from callsift.core import spans
from callsift.core.nouns import Recording, RecordingRole, Site
from callsift.core.spans import Span
from callsift.core.zones import zone
from callsift.store import sites
from callsift.store.catalogue import Catalogue

# An unset clock starts in 1970 or on 2000-01-01, and runs on from there.
_RECORDINGS = """
    SELECT *, start BETWEEN '1969-12-31' AND '1971' OR start LIKE '2000-%' AND site IN (
        SELECT site FROM recordings WHERE start BETWEEN '2000-01-01' AND '2000-01-02'
    ) AS unset FROM recordings"""


def get(catalogue: Catalogue, recording: int) -> Recording:
    [row] = catalogue.rows(f"{_RECORDINGS} WHERE id = ?", recording)
    return _from_row(row, sites.by_id(catalogue, row["site"]))


def by_id(catalogue: Catalogue, numbers: Iterable[int]) -> dict[int, Recording]:
    """Load the recordings with these ids, keyed by id."""
    return {number: get(catalogue, number) for number in set(numbers)}


def every(catalogue: Catalogue, role: RecordingRole | None = None) -> list[Recording]:
    """Return all recordings, or those with this role, in the order of their ids."""
    rows = catalogue.rows(f"{_RECORDINGS} WHERE role = coalesce(?, role) ORDER BY id", role)
    sites_by_id = sites.by_id(catalogue)
    return [_from_row(row, sites_by_id) for row in rows]


def with_fingerprint(catalogue: Catalogue, fingerprint: str) -> Recording | None:
    """Return the recording whose file has this SHA-256, if there is one."""
    number = catalogue.value("SELECT id FROM recordings WHERE fingerprint = ?", fingerprint)
    return get(catalogue, number) if number else None


def create(
    catalogue: Catalogue, path: Path, site: str, start: datetime | None, role: RecordingRole
) -> int:
    """Add a recording, and return its id. It has no audio until `files.register` gives it some."""
    with catalogue.transaction():
        return int(
            catalogue.value(
                """INSERT INTO recordings (path, start, role, site, clock)
                   SELECT ?, ?, ?, id, clock FROM sites WHERE id = ? RETURNING id""",
                str(path),
                start and start.isoformat(),
                role,
                sites.get_or_create_id(catalogue, site),
            )
        )


def advance(
    catalogue: Catalogue,
    recording: int,
    covered: Iterable[Span],
    duration_us: int,
    complete: bool,
    damage: str | None,
) -> None:
    """Record how far the embedding of a recording has got.

    Args:
        recording: The recording's id.
        covered: Further segment numbers that need no more work.
        duration_us: How far it has been read.
        complete: Whether it has been read to its end, so that `duration_us` is its true length.
        damage: What was wrong with its audio. None keeps any earlier note.
    """
    earlier = _parse_spans(
        catalogue.value("SELECT covered FROM recordings WHERE id = ?", recording)
    )
    catalogue.rows(
        """UPDATE recordings SET covered = ?1, damage = coalesce(?2, damage),
               duration_us = iif(?3, ?4, iif(complete, duration_us, max(duration_us, ?4))),
               complete = complete OR ?3
           WHERE id = ?5""",
        json.dumps(spans.merged([*earlier, *covered])),
        damage,
        complete,
        duration_us,
        recording,
    )


def uncover(catalogue: Catalogue, recording: int, span: Span) -> None:
    """Mark a span of a recording's segment numbers as needing to be embedded again."""
    left = spans.difference(get(catalogue, recording).covered, [span])
    catalogue.rows("UPDATE recordings SET covered = ? WHERE id = ?", json.dumps(left), recording)


def segment_counts(catalogue: Catalogue) -> dict[int, int]:
    """Return the number of stored segments for each recording id that has any."""
    rows = catalogue.rows("SELECT recording, sum(segments) FROM runs GROUP BY recording")
    return dict(map(tuple, rows))


def with_verdicts(catalogue: Catalogue) -> set[int]:
    """Return the ids of the recordings that any verdict was ever given on."""
    return {row[0] for row in catalogue.rows("SELECT DISTINCT recording FROM verdicts")}


def totals(catalogue: Catalogue) -> tuple[int, int, int]:
    """Return the number of searchable recordings, their microseconds and their segments."""
    count, duration_us, segments = catalogue.rows(
        """SELECT count(*), total(duration_us),
                  total((SELECT sum(segments) FROM runs WHERE recording = recordings.id))
           FROM recordings WHERE role = 'archive' AND duration_us > 0"""
    )[0]
    return count, int(duration_us), int(segments)


def _from_row(row: sqlite3.Row, sites_by_id: dict[int, Site]) -> Recording:
    stamp = row["start"] and datetime.fromisoformat(row["start"])
    if stamp and not stamp.tzinfo and row["clock"]:
        stamp = stamp.replace(tzinfo=zone(row["clock"]))
    return Recording(
        id=row["id"],
        fingerprint=row["fingerprint"],
        path=Path(row["path"]),
        site=sites_by_id[row["site"]],
        stamp=stamp,
        clock_was_unset=bool(row["unset"]),
        sample_rate=row["sample_rate"],
        duration_us=row["duration_us"],
        complete=bool(row["complete"]),
        covered=_parse_spans(row["covered"]),
        role=RecordingRole(row["role"]),
        damage=row["damage"],
    )


def _parse_spans(stored: str) -> tuple[Span, ...]:
    return tuple((start, end) for start, end in json.loads(stored))
