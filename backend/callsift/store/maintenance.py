"""Checking, mending and backing up a workspace."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from callsift.core.errors import CallsiftError
from callsift.core.files import write_atomically
from callsift.core.nouns import RecordingRole
from callsift.core.text import counted
from callsift.store import recordings, shards
from callsift.store.archive import Shard
from callsift.store.catalogue import Catalogue
from callsift.store.rows import Rows, row_bytes, unit_length

_ROWS_AT_ONCE = 1 << 12
_STUDIO_DATABASE = "label-studio/label_studio.sqlite3"


@dataclass(frozen=True)
class Problem:
    """Something that `check` found, and its remedy. `is_damage` means the workspace is harmed."""

    problem: str
    remedy: str
    is_damage: bool = True


def check(catalogue: Catalogue) -> Iterator[Problem]:
    """Yield each problem with a workspace. This reads every embedding, and changes nothing."""
    faults = [row[0] for row in catalogue.rows("PRAGMA integrity_check(3)") if row[0] != "ok"]
    if faults or catalogue.rows("PRAGMA foreign_key_check"):
        detail = " ".join(faults[0].split()) if faults else "rows are missing"
        yield Problem(
            f"The catalogue is damaged ({detail}).",
            "Save its verdicts with `callsift export labels --all --out labels.csv` if you can, "
            "restore a backup, and import them there.",
        )
        return
    for _, path in _damaged_shards(catalogue):
        yield Problem(
            f"{path} is missing or damaged.",
            "Copy it from a backup; or run `callsift check --mend`, and then embed or import its "
            "recordings again. No verdict is lost.",
        )
    archived = recordings.every(catalogue, RecordingRole.ARCHIVE)
    if missing := [each.path for each in archived if each.fingerprint and not each.path.exists()]:
        yield Problem(
            f"The audio of {counted(len(missing), 'recording')} is not where it was, such as "
            f"{missing[0]}.",
            "Connect its drive, or run `callsift embed` on the folder where it is now.",
            is_damage=False,
        )


def mend(catalogue: Catalogue) -> int:
    """Forget damaged shards so that `embed` makes them again, and count their segments."""
    with shards.writing(catalogue):
        return sum(
            shards.forget(catalogue, number) for number, _ in list(_damaged_shards(catalogue))
        )


def back_up(catalogue: Catalogue, folder: Path) -> None:
    """Copy one moment's state of a workspace into an empty folder, whatever is running.

    The catalogue is put in place last, so an unfinished backup is not taken for a workspace.
    """
    require_empty(folder, catalogue)
    draft = folder / "catalogue.part"
    while True:
        catalogue.copy_to(draft)
        with closing(Catalogue(draft)) as copy:
            names = [name for (name,) in copy.rows("SELECT file FROM shards")]
        missing = [
            name
            for name in names
            if not _try_to_copy(shards.folder(catalogue) / name, folder / "shards" / name)
        ]
        if not missing:
            break
        # A shard that is no longer listed was merged meanwhile, so the copy is tried again.
        if catalogue.value("SELECT 1 FROM shards WHERE file = ?", missing[0]):
            raise CallsiftError(f"The shard {missing[0]} is missing. Run `callsift check` first.")
    if (catalogue.folder / "private").exists():
        shutil.copytree(catalogue.folder / "private", folder / "private")
    if (studio := catalogue.folder / _STUDIO_DATABASE).exists():
        (folder / _STUDIO_DATABASE).parent.mkdir(0o700)
        with (
            closing(sqlite3.connect(studio)) as live,
            closing(sqlite3.connect(folder / _STUDIO_DATABASE)) as kept,
        ):
            live.backup(kept)
        for other in (".env", "media"):  # These hold Label Studio's key and uploaded audio.
            if (path := studio.with_name(other)).exists():
                destination = folder / path.relative_to(catalogue.folder)
                if path.is_dir():
                    shutil.copytree(path, destination)
                else:
                    shutil.copy(path, destination)
    Catalogue.adopt(draft)


def forget_embeddings(catalogue: Catalogue) -> None:
    """Drop the catalogue's record of the embeddings, and of all that depends on them.

    An audit's questions go. Other frozen lists stay, because their verdicts still hold.
    """
    catalogue.rows("DELETE FROM questions WHERE campaign IN (SELECT campaign FROM strata)")
    for table in ("runs", "shards", "rounds", "strata", "table_changes"):
        catalogue.rows(f"DELETE FROM {table}")
    catalogue.rows(
        """UPDATE recordings SET covered = '[]', complete = 0, duration_us = 0
           WHERE role != 'replaced'"""
    )
    catalogue.rows("UPDATE campaigns SET closed = 1")
    catalogue.rows("UPDATE projects SET current = 0")


def require_empty(folder: Path, catalogue: Catalogue) -> None:
    """Raise unless a folder is new or empty, and outside the workspace."""
    if folder.is_relative_to(catalogue.folder) or (folder.exists() and any(folder.iterdir())):
        raise CallsiftError(f"{folder} must be a new or empty folder, outside the workspace.")


def _try_to_copy(source: Path, destination: Path) -> bool:
    """Copy a file unless the copy exists. Return False if the source has gone."""
    if not destination.exists():
        try:
            with source.open("rb") as original, write_atomically(destination) as file:
                shutil.copyfileobj(original, file)
        except FileNotFoundError:
            return False
    return True


def _damaged_shards(catalogue: Catalogue) -> Iterator[tuple[int, Path]]:
    """Yield the id and path of each shard that is missing, the wrong size or corrupt."""
    dimensions = catalogue.encoder.dimensions
    for row in catalogue.rows("SELECT * FROM shards"):
        shard = Shard(shards.folder(catalogue) / row["file"], row["segments"], dimensions)
        expected_size = shard.segments * row_bytes(dimensions)
        is_whole = shard.path.exists() and shard.path.stat().st_size == expected_size
        is_intact = is_whole and _adds_up(shard.map(), np.frombuffer(row["unit_sum"], "<f8"))
        if not is_intact and catalogue.value("SELECT 1 FROM shards WHERE id = ?", row["id"]):
            yield row["id"], shard.path


def _adds_up(rows: Rows, unit_sum: NDArray[np.float64]) -> bool:
    """Say whether rows match their stored lengths and their shard's sum, as a checksum."""
    total = np.zeros(len(unit_sum))
    with np.errstate(all="ignore"):
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = Rows(rows.data[start : start + _ROWS_AT_ONCE])
            embeddings = part.embeddings()
            lengths = np.linalg.norm(embeddings, axis=1)
            if not np.allclose(lengths, part.trailer[:, 2], rtol=1e-5, atol=0):
                return False
            total += unit_length(embeddings).sum(axis=0, dtype=np.float64)
    return bool(np.allclose(total, unit_sum, rtol=1e-7, atol=1e-5))
