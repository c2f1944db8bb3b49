"""An archive of any size, generated from the embeddings of real audio."""

import math
import shutil
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from callsift.core.framing import IDS_PER_RECORDING
from callsift.core.nouns import RecordingRole, Sound
from callsift.core.units import HOUR
from callsift.encoders import BIRDNET
from callsift.store import examples, files, shards, targets
from callsift.store.catalogue import Catalogue
from callsift.store.files import FileStamp, ProbedFile
from callsift.store.shards import EmbeddedBatch
from scripts.benchmarks.datasets import NAMES, load
from scripts.benchmarks.measuring import write_recording

TARGET = "gibbon_female"
SEGMENTS_PER_HOUR = 1200  # An hour has this many segments.
SITES = 20
_CALLS_PER_MILLION = 200


def generate(folder: Path, segments: int) -> None:
    """Write a workspace of hour-long recordings at 20 sites, unless it is already there.

    Each segment's embedding is a blend of three real ones.
    """
    if (folder / "done").exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if shutil.disk_usage(folder).free < 1.5 * 1100 * segments:
        raise SystemExit(f"{segments:,} segments need {1.5 * 1100 * segments / 1e9:.0f} GB free.")
    danum = load("danum")
    rng = np.random.default_rng(0)
    calls = danum.embeddings[danum.truth[TARGET]]
    others = np.vstack(
        [danum.embeddings[~danum.truth[TARGET]], *(load(name).embeddings for name in NAMES[1:])]
    )
    audio = write_recording(folder / "hour.wav", 60)  # Every recording plays this audio.
    Catalogue.create(folder / "workspace", BIRDNET, BIRDNET.framing())
    with (
        closing(Catalogue.open(folder / "workspace")) as catalogue,
        shards.writing(catalogue) as writer,
    ):
        for number in range(math.ceil(segments / SEGMENTS_PER_HOUR)):
            site = f"site{number % SITES}"
            start = datetime(2024, 1, 1) + timedelta(hours=number // SITES)
            path = folder / f"{site}_{start:%Y%m%d_%H%M%S}.wav"
            path.hardlink_to(audio)
            probed = ProbedFile(
                path=path,
                stamp=FileStamp.of(path),
                partial_hash=f"{number:032}",
                fingerprint=f"{number:064}",
                sample_rate=48_000,
                start=start,
            )
            recording = files.register(catalogue, probed, site, RecordingRole.ARCHIVE).id
            parts = [others[rng.integers(len(others), size=SEGMENTS_PER_HOUR)] for _ in range(3)]
            for row in call_numbers(recording):
                parts[0][row] = calls[rng.integers(len(calls))]
            shares = rng.dirichlet([4, 1.5, 0.5], SEGMENTS_PER_HOUR).astype(np.float32)
            blend = np.einsum("prv,rp->rv", parts, shares)
            writer.add(
                EmbeddedBatch(
                    recording=recording,
                    numbers=list(range(SEGMENTS_PER_HOUR)),
                    embeddings=blend,
                    covered=[(0, IDS_PER_RECORDING)],
                    duration_us=HOUR,
                    complete=True,
                )
            )
        sound = Sound(rng.normal(size=48_000).astype(np.float32), 48_000)
        examples.add(catalogue, targets.create(catalogue, TARGET), audio, sound, calls[0])
    (folder / "done").touch()


def call_numbers(recording: int) -> list[int]:
    """Return the numbers of a recording's segments that hold the target."""
    chances = np.random.default_rng(recording).random(SEGMENTS_PER_HOUR)
    return list(np.flatnonzero(chances < _CALLS_PER_MILLION / 1e6).tolist())
