"""Which file holds which recording. A recording's path follows its content."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from callsift.core.files import sha256
from callsift.core.nouns import Recording, RecordingRole
from callsift.store import recordings, sites
from callsift.store.catalogue import Catalogue


class FileStamp(NamedTuple):
    """While a file's stamp is the same, its content is taken to be."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class ProbedFile:
    """What was found at a path."""

    path: Path
    stamp: FileStamp
    partial_hash: str
    fingerprint: str
    sample_rate: int
    start: datetime | None
    imported_as: int | None = None  # the recording that has been waiting for this audio


class UnreadableFile(NamedTuple):
    path: Path
    site: str
    reason: str


def known(catalogue: Catalogue) -> dict[str, tuple[FileStamp, int]]:
    """By path: the stamp when last read, and the recording that it held."""
    rows = catalogue.rows("SELECT path, size, modified_ns, recording FROM files")
    return {
        path: (FileStamp(size, modified), recording) for path, size, modified, recording in rows
    }


def known_fingerprint(
    catalogue: Catalogue, path: Path, stamp: FileStamp, partial_hash: str
) -> str | None:
    """Recognise a file that has only moved, because hashing a large drive again takes days."""
    for earlier, digest in catalogue.rows(
        """SELECT files.path, fingerprint FROM files JOIN recordings ON id = recording
           WHERE glimpse = ? AND size = ? AND modified_ns = ?""",
        *(partial_hash, *stamp),
    ):
        if Path(earlier).name == path.name and (earlier == str(path) or not Path(earlier).exists()):
            return str(digest)
    return None


def register(catalogue: Catalogue, seen: ProbedFile, site: str, role: RecordingRole) -> Recording:
    """The recording with this content, new or not."""
    with catalogue.transaction():
        found = recordings.with_fingerprint(catalogue, seen.fingerprint)
        number = found.id if found else _introduce(catalogue, seen, site, role)
        catalogue.rows(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?)",
            *(str(seen.path), *seen.stamp, seen.partial_hash, number),
        )
        promoted = found and (found.role, role) == (RecordingRole.CLIP, RecordingRole.ARCHIVE)
        if promoted:
            sites.assign(catalogue, number, site)
        if not found or promoted or found.role == RecordingRole.REPLACED or not found.path.exists():
            catalogue.rows(
                """UPDATE recordings SET path = ?, start = coalesce(?, start),
                       role = iif(role = 'archive', role, ?) WHERE id = ?""",
                *(str(seen.path), seen.start and seen.start.isoformat(), role, number),
            )
        _displace(catalogue, seen.path, keep=number)
        return recordings.get(catalogue, number)


def is_playable(catalogue: Catalogue, recording: Recording) -> bool:
    """Whether its file is there, and still holds the audio that was embedded."""
    if (
        recording.role == RecordingRole.REPLACED
        or not recording.fingerprint
        or not recording.path.is_file()
    ):
        return False
    path, stamp = str(recording.path), FileStamp.of(recording.path)
    if catalogue.value(
        "SELECT 1 FROM files WHERE path = ? AND size = ? AND modified_ns = ?", path, *stamp
    ):
        return True
    if _fingerprint(recording.path, stamp) != recording.fingerprint:
        return False
    catalogue.rows("UPDATE files SET size = ?, modified_ns = ? WHERE path = ?", *stamp, path)
    return True


def unreadable(catalogue: Catalogue) -> list[UnreadableFile]:
    rows = catalogue.rows("SELECT * FROM unreadable_files")
    return [UnreadableFile(Path(path), site, reason) for path, site, reason in rows]


def set_unreadable(
    catalogue: Catalogue, tried: set[Path], failed: Iterable[UnreadableFile]
) -> None:
    with catalogue.transaction():
        for earlier in unreadable(catalogue):
            if earlier.path in tried:
                catalogue.rows("DELETE FROM unreadable_files WHERE path = ?", str(earlier.path))
        for path, site, reason in failed:
            catalogue.rows("INSERT INTO unreadable_files VALUES (?, ?, ?)", str(path), site, reason)


@lru_cache(maxsize=1024)
def _fingerprint(path: Path, stamp: FileStamp) -> str:
    return sha256(path)


def _introduce(catalogue: Catalogue, seen: ProbedFile, site: str, role: RecordingRole) -> int:
    sql = "SELECT id FROM recordings WHERE id = ? AND fingerprint IS NULL"
    if number := catalogue.value(sql, seen.imported_as):
        sites.assign(catalogue, number, site)
    else:
        number = recordings.create(catalogue, seen.path, site, seen.start, role)
    catalogue.rows(
        "UPDATE recordings SET fingerprint = ?, sample_rate = ? WHERE id = ?",
        *(seen.fingerprint, seen.sample_rate, number),
    )
    return int(number)


def _displace(catalogue: Catalogue, path: Path, keep: int) -> None:
    """Whatever lived at a path before moves to a copy of itself, or leaves the ranking."""
    for (earlier,) in catalogue.rows(
        """SELECT id FROM recordings
           WHERE path = ? AND id != ? AND role != 'replaced' AND fingerprint IS NOT NULL""",
        *(str(path), keep),
    ):
        copies = catalogue.rows("SELECT path FROM files WHERE recording = ?", earlier)
        if copy := next((name for (name,) in copies if Path(name).exists()), None):
            catalogue.rows("UPDATE recordings SET path = ? WHERE id = ?", copy, earlier)
        else:
            catalogue.rows("UPDATE recordings SET role = 'replaced' WHERE id = ?", earlier)
