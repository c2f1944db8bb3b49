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
    """A file's size and modification time. While they are the same, its content is taken to be."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class ProbedFile:
    """What was learnt about a file before embedding it.

    Attributes:
        partial_hash: A digest of its first and last bytes.
        fingerprint: The SHA-256 of the whole file.
        start: When the recording began, if its header or name says.
        imported_as: The id of a recording whose embeddings were imported without this audio.
    """

    path: Path
    stamp: FileStamp
    partial_hash: str
    fingerprint: str
    sample_rate: int
    start: datetime | None
    imported_as: int | None = None


class UnreadableFile(NamedTuple):
    """A file that could not be decoded, and the reason why."""

    path: Path
    site: str
    reason: str


def stamps_by_path(catalogue: Catalogue) -> dict[str, tuple[FileStamp, int]]:
    """Map each path that has been read to its stamp at the time, and its recording's id."""
    rows = catalogue.rows("SELECT path, size, modified_ns, recording FROM files")
    return {
        path: (FileStamp(size, modified), recording) for path, size, modified, recording in rows
    }


def known_fingerprint(
    catalogue: Catalogue, path: Path, stamp: FileStamp, partial_hash: str
) -> str | None:
    """Return the stored fingerprint of a file that is unchanged or has only moved, or else None.

    This saves hashing a large drive again, which takes days.
    """
    for earlier_path, fingerprint in catalogue.rows(
        """SELECT files.path, fingerprint FROM files JOIN recordings ON id = recording
           WHERE glimpse = ? AND size = ? AND modified_ns = ?""",
        partial_hash,
        *stamp,
    ):
        if Path(earlier_path).name == path.name and (
            earlier_path == str(path) or not Path(earlier_path).exists()
        ):
            return str(fingerprint)
    return None


def register(catalogue: Catalogue, probed: ProbedFile, site: str, role: RecordingRole) -> Recording:
    """Record what a file holds, and return the recording with that content, new or not.

    A clip that turns up in the archive becomes part of it. A recording whose file has gone moves to
    this path.
    """
    with catalogue.transaction():
        found = recordings.with_fingerprint(catalogue, probed.fingerprint)
        recording_id = (
            found.id if found else _recording_for_new_audio(catalogue, probed, site, role)
        )
        catalogue.rows(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?)",
            str(probed.path),
            *probed.stamp,
            probed.partial_hash,
            recording_id,
        )
        promoted = found and found.role == RecordingRole.CLIP and role == RecordingRole.ARCHIVE
        if promoted:
            sites.assign(catalogue, recording_id, site)
        if not found or promoted or found.role == RecordingRole.REPLACED or not found.path.exists():
            catalogue.rows(
                """UPDATE recordings SET path = ?, start = coalesce(?, start),
                       role = iif(role = 'archive', role, ?) WHERE id = ?""",
                str(probed.path),
                probed.start and probed.start.isoformat(),
                role,
                recording_id,
            )
        _displace(catalogue, probed.path, keep=recording_id)
        return recordings.get(catalogue, recording_id)


def is_playable(catalogue: Catalogue, recording: Recording) -> bool:
    """Say whether a recording's file is there, and still holds the audio that was embedded."""
    if (
        recording.role == RecordingRole.REPLACED
        or not recording.fingerprint
        or not recording.path.is_file()
    ):
        return False
    path = str(recording.path)
    stamp = FileStamp.of(recording.path)
    if catalogue.value(
        "SELECT 1 FROM files WHERE path = ? AND size = ? AND modified_ns = ?", path, *stamp
    ):
        return True
    if _fingerprint(recording.path, stamp) != recording.fingerprint:
        return False
    catalogue.rows("UPDATE files SET size = ?, modified_ns = ? WHERE path = ?", *stamp, path)
    return True


def unreadable(catalogue: Catalogue) -> list[UnreadableFile]:
    """Return the files that could not be read when they were last tried."""
    rows = catalogue.rows("SELECT * FROM unreadable_files")
    return [UnreadableFile(Path(path), site, reason) for path, site, reason in rows]


def set_unreadable(
    catalogue: Catalogue, tried: set[Path], failed: Iterable[UnreadableFile]
) -> None:
    """Forget the earlier failures of the paths that were `tried`, and store the new failures."""
    with catalogue.transaction():
        for earlier in unreadable(catalogue):
            if earlier.path in tried:
                catalogue.rows("DELETE FROM unreadable_files WHERE path = ?", str(earlier.path))
        for path, site, reason in failed:
            catalogue.rows("INSERT INTO unreadable_files VALUES (?, ?, ?)", str(path), site, reason)


@lru_cache(maxsize=1024)
def _fingerprint(path: Path, stamp: FileStamp) -> str:
    """Hash a file. `stamp` is only part of the cache's key, so a changed file is hashed again."""
    return sha256(path)


def _recording_for_new_audio(
    catalogue: Catalogue, probed: ProbedFile, site: str, role: RecordingRole
) -> int:
    """Give new audio to the imported recording that awaits it, or to a new one. Return its id."""
    sql = "SELECT id FROM recordings WHERE id = ? AND fingerprint IS NULL"
    if recording_id := catalogue.value(sql, probed.imported_as):
        sites.assign(catalogue, recording_id, site)
    else:
        recording_id = recordings.create(catalogue, probed.path, site, probed.start, role)
    catalogue.rows(
        "UPDATE recordings SET fingerprint = ?, sample_rate = ? WHERE id = ?",
        probed.fingerprint,
        probed.sample_rate,
        recording_id,
    )
    return int(recording_id)


def _displace(catalogue: Catalogue, path: Path, keep: int) -> None:
    """Point any other recording at this path to a copy of its audio, or mark it as replaced."""
    for (earlier,) in catalogue.rows(
        """SELECT id FROM recordings
           WHERE path = ? AND id != ? AND role != 'replaced' AND fingerprint IS NOT NULL""",
        str(path),
        keep,
    ):
        copies = catalogue.rows("SELECT path FROM files WHERE recording = ?", earlier)
        if copy := next((name for (name,) in copies if Path(name).exists()), None):
            catalogue.rows("UPDATE recordings SET path = ? WHERE id = ?", copy, earlier)
        else:
            catalogue.rows("UPDATE recordings SET role = 'replaced' WHERE id = ?", earlier)
