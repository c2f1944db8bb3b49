"""The publicly labelled audio that benchmarks run on, embedded once. See docs/development.md."""

import csv
import os
import wave
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from callsift import Workspace
from callsift.audio.decoding import read
from callsift.core.units import HOUR, SECOND, Floats, Integers
from callsift.store import recordings
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from scripts.answering import truth_of
from scripts.start import ROOT

NAMES = ("danum", "nips4bplus", "powdermill")
# This set has danum's argus and hornbills, among hours that are mixed from its other clips.
RARE = "rare"
REFERENCE = Path(os.environ.get("CALLSIFT_TEST_DATA", ROOT.parent / "shared")).resolve()

_NOT_CALLS = ("noise", "Unknown", "Human", "")
_RARE_CALLS = ("argus_long_call", "argus_short_call", "helmeted_hornbill", "rhinoceros_hornbill")
_BACKGROUND_HOURS = 20
_DANUM_RATE = 16_000


@dataclass(frozen=True)
class Data:
    """An embedded data set and its labels. Each array has a row for each segment.

    Attributes:
        name: One of `NAMES`, or `RARE`.
        catalogue: The catalogue of the workspace that it is embedded in.
        archive: All of its segments.
        ids: The segments' ids.
        embeddings: Their embeddings, of shape (segments, dimensions).
        files: The id of each segment's file.
        groups: Each segment's group. Files that were cut from one recording share a group.
        truth: For each class, whether each segment holds it.
    """

    name: str
    catalogue: Catalogue
    archive: Archive
    ids: Integers
    embeddings: Floats
    files: Integers
    groups: Integers
    truth: dict[str, NDArray[np.bool]]


@cache
def load(name: str) -> Data:
    """Embed a data set if that has not been done, and read it with its labels."""
    folder = REFERENCE / "data" / ("danum" if name == RARE else name)
    path = ROOT / ".cache" / "embedded" / name
    if not (done := path / "done").exists():
        with Workspace(path) as workspace:
            workspace.embed(folder / "audio")
            if name == RARE:
                workspace.embed(_mix_background(folder, ROOT / ".cache" / "background"))
        done.touch()
    catalogue = Catalogue.open(path)
    archive = Archive(catalogue)
    ids = archive.pool.at(np.arange(archive.pool.size))
    segments = archive.segments(ids)
    paths = {each.id: each.path for each in recordings.every(catalogue)}
    places = [
        (paths[number], start_us / SECOND, end_us / SECOND) for number, start_us, end_us in segments
    ]
    group_of = {folder / row["file"]: row.get("group") for row in _rows(folder / "files.csv")}
    groups = [group_of.get(file) or str(file) for file, *_ in places]
    labels = sorted({row["label"] for row in _rows(folder / "labels.csv")} - set(_NOT_CALLS))
    return Data(
        name=name,
        catalogue=catalogue,
        archive=archive,
        ids=ids,
        embeddings=archive.rows(ids).embeddings(),
        files=np.array([segment.recording for segment in segments]),
        groups=np.unique(groups, return_inverse=True)[1],
        truth={
            label: np.array([truth_of(folder / "labels.csv", label)(*place) for place in places])
            for label in (_RARE_CALLS if name == RARE else labels)
        },
    )


def _mix_background(danum: Path, folder: Path) -> Path:
    """Write hours in which each segment is the sum of two random cuts without a rare call."""
    rng = np.random.default_rng(0)
    length = 3 * _DANUM_RATE
    others = (row for row in _rows(danum / "labels.csv") if row["label"] not in _RARE_CALLS)
    sounds = (read(danum / row["file"], 0, HOUR).samples for row in others)
    clips = [samples for samples in sounds if len(samples) >= length]

    def random_cut() -> Floats:
        clip = clips[rng.integers(len(clips))]
        start = rng.integers(len(clip) - length + 1)
        return clip[start : start + length]

    folder.mkdir(parents=True, exist_ok=True)
    for hour in range(_BACKGROUND_HOURS):
        with wave.open(str(folder / f"hour{hour:02}.wav"), "wb") as file:
            file.setparams((1, 2, _DANUM_RATE, 0, "NONE", ""))
            for _ in range(1200):
                mixed = random_cut() + rng.uniform(0.1, 1) * random_cut()
                file.writeframes((np.clip(mixed / 2, -1, 1) * 32_767).astype(np.int16).tobytes())
    return folder


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))
