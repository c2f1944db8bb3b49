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
    problem: str
    remedy: str
    is_damage: bool = True  # to the workspace itself


def check(catalogue: Catalogue) -> Iterator[Problem]:
    """It reads every embedding, and changes nothing."""
    faults = [row[0] for row in catalogue.rows("PRAGMA integrity_check(3)") if row[0] != "ok"]
    if faults or catalogue.rows("PRAGMA foreign_key_check"):
        yield Problem(
            "The catalogue is damaged "
            f"({' '.join(faults[0].split()) if faults else 'rows are missing'}).",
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
    every = recordings.every(catalogue, RecordingRole.ARCHIVE)
    if away := [each.path for each in every if each.fingerprint and not each.path.exists()]:
        yield Problem(
            f"The audio of {counted(len(away), 'recording')} is not where it was, such as "
            f"{away[0]}.",
            "Connect its drive, or run `callsift embed` on the folder where it is now.",
            is_damage=False,
        )


def mend(catalogue: Catalogue) -> int:
    """Forget damaged shards, so that `embed` makes them again. Returns how many segments."""
    with shards.writing(catalogue):
        return sum(
            shards.forget(catalogue, number) for number, _ in list(_damaged_shards(catalogue))
        )


def back_up(catalogue: Catalogue, folder: Path) -> None:
    """One moment's state, whatever is running. Its catalogue comes last."""
    require_empty(folder, catalogue)
    draft = folder / "catalogue.part"
    while True:
        catalogue.copy_to(draft)
        with closing(Catalogue(draft)) as copy:
            names = [name for (name,) in copy.rows("SELECT file FROM shards")]
        missing = [
            name
            for name in names
            if not _copied(shards.folder(catalogue) / name, folder / "shards" / name)
        ]
        if not missing:
            break
        if catalogue.value("SELECT 1 FROM shards WHERE file = ?", missing[0]):  # not just merged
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
        for other in (".env", "media"):  # its key, and uploaded audio
            if (path := studio.with_name(other)).exists():
                (shutil.copytree if path.is_dir() else shutil.copy)(
                    path, folder / path.relative_to(catalogue.folder)
                )
    Catalogue.adopt(draft)


def forget_embeddings(catalogue: Catalogue) -> None:
    """And all that depends on them. A survey's list stays, for its verdicts still hold."""
    for statement in (
        "DELETE FROM questions WHERE campaign IN (SELECT campaign FROM strata)",
        *(
            f"DELETE FROM {table}"
            for table in ("runs", "shards", "rounds", "strata", "table_changes")
        ),
        """UPDATE recordings SET covered = '[]', complete = 0, duration_us = 0
           WHERE role != 'replaced'""",
        "UPDATE campaigns SET closed = 1",
        "UPDATE projects SET current = 0",
    ):
        catalogue.rows(statement)


def require_empty(folder: Path, catalogue: Catalogue) -> None:
    if folder.is_relative_to(catalogue.folder) or (folder.exists() and any(folder.iterdir())):
        raise CallsiftError(f"{folder} must be a new or empty folder, outside the workspace.")


def _copied(source: Path, destination: Path) -> bool:
    if not destination.exists():
        try:
            with source.open("rb") as original, write_atomically(destination) as file:
                shutil.copyfileobj(original, file)
        except FileNotFoundError:
            return False
    return True


def _damaged_shards(catalogue: Catalogue) -> Iterator[tuple[int, Path]]:
    dimensions = catalogue.encoder.dimensions
    for row in catalogue.rows("SELECT * FROM shards"):
        shard = Shard(shards.folder(catalogue) / row["file"], row["segments"], dimensions)
        is_whole = shard.path.exists() and shard.path.stat().st_size == shard.segments * row_bytes(
            dimensions
        )
        is_sound = is_whole and _adds_up(shard.map(), np.frombuffer(row["unit_sum"], "<f8"))
        if not is_sound and catalogue.value("SELECT 1 FROM shards WHERE id = ?", row["id"]):
            yield row["id"], shard.path


def _adds_up(rows: Rows, unit_sum: NDArray[np.float64]) -> bool:
    """Each row stores its length and each shard its sum, and together they are a checksum."""
    total = np.zeros(len(unit_sum))
    with np.errstate(all="ignore"):
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = Rows(rows.data[start : start + _ROWS_AT_ONCE])
            embeddings = part.embeddings()
            if not np.allclose(
                np.linalg.norm(embeddings, axis=1), part.trailer[:, 2], rtol=1e-5, atol=0
            ):
                return False
            total += unit_length(embeddings).sum(axis=0, dtype=np.float64)
    return bool(np.allclose(total, unit_sum, rtol=1e-7, atol=1e-5))
