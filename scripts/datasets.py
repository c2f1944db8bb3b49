"""The publicly labelled audio that benchmarks run on, embedded once. See docs/development.md."""

import csv
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from callsift import Workspace
from callsift.core.units import SECOND, Floats, Integers
from callsift.store import recordings
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from scripts.answering import truth_of
from scripts.start import ROOT

NAMES = ("danum", "nips4bplus", "powdermill")
REFERENCE = Path(os.environ.get("CALLSIFT_TEST_DATA", ROOT.parent / "shared")).resolve()

_NOT_CALLS = ("noise", "Unknown", "Human", "")


@dataclass(frozen=True)
class Data:
    """Each array has a row for each segment."""

    name: str
    archive: Archive
    ids: Integers
    embeddings: Floats
    files: Integers
    groups: Integers  # of files cut from one recording
    truth: dict[str, NDArray[np.bool]]


@cache
def load(name: str) -> Data:
    folder, path = REFERENCE / "data" / name, ROOT / ".cache" / "embedded" / name
    with Workspace(path) as workspace:
        if not workspace.exists() or workspace.status().recordings < len(
            _rows(folder / "files.csv")
        ):
            workspace.embed(folder / "audio")
    catalogue = Catalogue.open(path)
    archive = Archive(catalogue)
    ids = archive.pool.at(np.arange(archive.pool.size))
    segments, paths = archive.segments(ids), {r.id: r.path for r in recordings.every(catalogue)}
    places = [
        (paths[number], start_us / SECOND, end_us / SECOND) for number, start_us, end_us in segments
    ]
    group_of = {
        folder / row["file"]: row.get("group") or row["file"] for row in _rows(folder / "files.csv")
    }
    labels = sorted({row["label"] for row in _rows(folder / "labels.csv")} - set(_NOT_CALLS))
    return Data(
        name=name,
        archive=archive,
        ids=ids,
        embeddings=archive.rows(ids).embeddings(),
        files=np.array([segment.recording for segment in segments]),
        groups=np.unique([group_of[file] for file, *_ in places], return_inverse=True)[1],
        truth={
            label: np.array([truth_of(folder / "labels.csv", label)(*p) for p in places])
            for label in labels
        },
    )


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))
