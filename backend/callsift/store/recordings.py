"""Recordings, and the files that hold them."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from callsift.core.files import sha256
from callsift.core.nouns import Recording
from callsift.store.catalogue import Catalogue


class Stamp(NamedTuple):
    """While a file's stamp is the same, its content is taken to be."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class Sighting:
    """What was found at a path."""

    path: Path
    stamp: Stamp
    fingerprint: str
    sample_rate: int
    site: str | None
    start: datetime | None


def get(catalogue: Catalogue, recording: int) -> Recording:
    return _recording(catalogue.rows("SELECT * FROM recordings WHERE id = ?", recording)[0])


def every(catalogue: Catalogue) -> list[Recording]:
    return [_recording(row) for row in catalogue.rows("SELECT * FROM recordings ORDER BY path")]


def embedded_files(catalogue: Catalogue) -> dict[str, Stamp]:
    """The files that need no more work, unless they are copies of one that has gone."""
    rows = catalogue.rows(
        """SELECT files.*, recordings.path AS original FROM files
           JOIN recordings ON recordings.id = recording WHERE complete"""
    )
    return {
        row["path"]: Stamp(row["size"], row["modified_ns"])
        for row in rows
        if row["path"] == row["original"] or Path(row["original"]).exists()
    }


def register(catalogue: Catalogue, seen: Sighting) -> Recording:
    """The recording with this content, new or not. Its path follows a file that has moved."""
    with catalogue.transaction():
        catalogue.rows(
            """INSERT OR IGNORE INTO recordings (fingerprint, path, site, start, sample_rate)
               VALUES (?, ?, ?, ?, ?)""",
            seen.fingerprint,
            str(seen.path),
            seen.site,
            seen.start and seen.start.isoformat(),
            seen.sample_rate,
        )
        found = catalogue.rows("SELECT * FROM recordings WHERE fingerprint = ?", seen.fingerprint)
        recording = _recording(found[0])
        catalogue.rows(
            "REPLACE INTO files VALUES (?, ?, ?, ?)", str(seen.path), *seen.stamp, recording.id
        )
        if recording.replaced or not recording.path.exists():
            _relink(catalogue, recording.id, str(seen.path))
        _displace(catalogue, seen.path, keep=recording.id)
        return get(catalogue, recording.id)


def is_playable(catalogue: Catalogue, recording: Recording) -> bool:
    """Whether its file is there, and still holds the audio that was embedded."""
    if recording.replaced or not recording.path.is_file():
        return False
    path, stamp = str(recording.path), Stamp.of(recording.path)
    if catalogue.value(
        "SELECT 1 FROM files WHERE path = ? AND size = ? AND modified_ns = ?", path, *stamp
    ):
        return True
    if _fingerprint(recording.path, stamp) != recording.fingerprint:
        return False
    catalogue.rows("UPDATE files SET size = ?, modified_ns = ? WHERE path = ?", *stamp, path)
    return True


def totals(catalogue: Catalogue) -> tuple[int, int, int]:
    """How many recordings can be searched, their microseconds and their segments."""
    count, duration_us, segments = catalogue.rows(
        """SELECT count(*), total(duration_us),
                  total((SELECT sum(segments) FROM runs WHERE recording = recordings.id))
           FROM recordings WHERE NOT replaced AND duration_us > 0"""
    )[0]
    return count, int(duration_us), int(segments)


@lru_cache(maxsize=1024)
def _fingerprint(path: Path, stamp: Stamp) -> str:
    return sha256(path)


def _displace(catalogue: Catalogue, path: Path, keep: int) -> None:
    """Whatever lived at a path before moves to a copy of itself, or leaves the ranking."""
    for (earlier,) in catalogue.rows(
        "SELECT id FROM recordings WHERE path = ? AND id != ? AND NOT replaced", str(path), keep
    ):
        if copy := catalogue.value("SELECT path FROM files WHERE recording = ?", earlier):
            _relink(catalogue, earlier, copy)
        else:
            catalogue.rows("UPDATE recordings SET replaced = 1 WHERE id = ?", earlier)


def _relink(catalogue: Catalogue, recording: int, path: str) -> None:
    catalogue.rows("UPDATE recordings SET path = ?, replaced = 0 WHERE id = ?", path, recording)


def _recording(row: sqlite3.Row) -> Recording:
    return Recording(
        id=row["id"],
        fingerprint=row["fingerprint"],
        path=Path(row["path"]),
        site=row["site"],
        start=row["start"] and datetime.fromisoformat(row["start"]),
        sample_rate=row["sample_rate"],
        duration_us=row["duration_us"],
        complete=bool(row["complete"]),
        replaced=bool(row["replaced"]),
    )
