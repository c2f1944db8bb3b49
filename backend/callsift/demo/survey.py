"""A small survey, the same every time: four sites, four nights, two recordings a night."""

import csv
import wave
from dataclasses import dataclass
from datetime import datetime, timedelta
from io import StringIO
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator

from callsift.core.files import write_atomically
from callsift.demo import sounds
from callsift.demo.sounds import RATE, Voice, Wave

TARGET = sounds.reed_piper.__name__
_SEED = 7
_SECONDS = 60
_SLOT_SECONDS = 3  # A call lies within one slot, so the truth of each segment is plain.
_NOISE_LEVEL = 0.01
_FIRST_NIGHT = datetime(2024, 11, 4, 21)
# Each site has a chance of the target in a slot, and a colour of noise.
_SITES = {"billabong": (0.1, 0.5), "creek": (0.07, 0.3), "ridge": (0, 0.8), "swamp": (0.05, 0.6)}
_SITES_CSV = """site,latitude,longitude,timezone,region
billabong,-19.352,146.741,Australia/Brisbane,lowland
creek,-19.381,146.792,Australia/Brisbane,upland
ridge,-19.405,146.815,Australia/Brisbane,upland
swamp,-19.338,146.784,Australia/Brisbane,lowland
"""
_CHANCES_OF_OTHERS: dict[Voice, float] = {
    sounds.false_piper: 0.14,
    sounds.frog: 0.1,
    sounds.cricket: 0.12,
    sounds.owl: 0.05,
    sounds.warbler: 0.08,
}


@dataclass(frozen=True)
class Survey:
    """The files of the synthetic survey, all within `folder`."""

    folder: Path

    @property
    def recordings(self) -> Path:
        """The folder of recordings, which has a subfolder for each site."""
        return self.folder / "recordings"

    @property
    def example(self) -> Path:
        """A clip of the target's call."""
        return self.folder / f"{TARGET}.wav"

    @property
    def sites(self) -> Path:
        """The table of the sites' positions, time zones and regions."""
        return self.folder / "sites.csv"

    @property
    def truth(self) -> Path:
        """The table of every call in the recordings."""
        return self.folder / "truth.csv"

    def generate(self) -> None:
        """Write the survey's files, unless they are complete already."""
        if self.truth.exists():  # This file is written last.
            return
        rng = np.random.default_rng(_SEED)
        example = _NOISE_LEVEL * sounds.background(rng, _SLOT_SECONDS, 0.5)
        _mix(example, 0.06 * sounds.reed_piper(rng), 0.8)
        _write(self.example, example)

        with write_atomically(self.sites) as file:
            file.write(_SITES_CSV.encode())

        table = StringIO()
        truth = csv.writer(table, lineterminator="\n")
        truth.writerow(["file", "start_s", "end_s", "label"])
        for site, night, hours in product(_SITES, range(4), (0, 5)):
            start = _FIRST_NIGHT + timedelta(days=night, hours=hours)
            path = self.recordings / site / f"{site}_{start:%Y%m%d_%H%M%S}.wav"
            target_chance, colour = _SITES[site]
            samples, calls = _soundscape(rng, target_chance, colour)
            _write(path, samples)
            truth.writerows((path.relative_to(self.folder).as_posix(), *call) for call in calls)
        with write_atomically(self.truth) as file:
            file.write(table.getvalue().encode())


def _soundscape(
    rng: Generator, target_chance: float, colour: float
) -> tuple[Wave, list[tuple[float, float, str]]]:
    """Make one recording, and return its samples and each call's start, end and animal."""
    samples = _NOISE_LEVEL * rng.uniform(0.6, 1.6) * sounds.background(rng, _SECONDS, colour)
    chances = {sounds.reed_piper: target_chance, **_CHANCES_OF_OTHERS}
    calls = []
    for slot, voice in product(range(0, _SECONDS, _SLOT_SECONDS), chances):
        if rng.random() < chances[voice]:
            call = voice(rng) * _NOISE_LEVEL * 10 ** rng.uniform(0, 0.9)
            seconds = len(call) / RATE
            start = round(slot + rng.uniform(0.01, _SLOT_SECONDS - seconds - 0.01), 3)
            _mix(samples, call, start)
            calls.append((start, round(start + seconds, 3), voice.__name__))
    return samples, calls


def _mix(samples: Wave, call: Wave, start_s: float) -> None:
    """Add a call to `samples` in place, beginning at `start_s`."""
    samples[round(start_s * RATE) :][: len(call)] += call


def _write(path: Path, samples: Wave) -> None:
    """Write samples as a mono, 16-bit WAV file."""
    with write_atomically(path) as file, wave.open(file, "wb") as audio:
        audio.setparams((1, 2, RATE, len(samples), "NONE", ""))
        audio.writeframes(np.rint(samples * 32767).astype(np.int16).tobytes())
