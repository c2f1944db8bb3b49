"""Small audio files, the reference data, and the command line."""

import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent


def shared(path):
    """Other people's recordings, which are not part of the repository."""
    found = Path(os.environ.get("CALLSIFT_TEST_DATA", ROOT.parent / "shared"), path)
    if not found.exists():
        pytest.skip(f"needs {path} from the reference data: see docs/development.md")
    return found.resolve()


def noise(seconds, rate=24_000, seed=0, level=0.01):
    return np.random.default_rng(seed).normal(0, level, round(seconds * rate)).astype("f4")


def tone(seconds, hertz, rate=24_000, level=0.3):
    times = np.arange(round(seconds * rate)) / rate
    return (level * np.sin(2 * np.pi * hertz * times) * np.hanning(len(times))).astype("f4")


def mixed(samples, call, at, rate=24_000):
    samples = samples.copy()
    samples[round(at * rate) :][: len(call)] += call
    return samples


def write(path, samples, rate=24_000, codec="pcm_s16le", container=None, muxing=None, **options):
    """`samples` is (time,) or (time, channels)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.asarray(samples, "f4").reshape(len(samples), -1)
    layout = {1: "mono", 2: "stereo"}.get(samples.shape[1], f"{samples.shape[1]} channels")
    with av.open(path, "w", container, muxing) as file:
        stream = file.add_stream(codec, rate, options=options, layout=layout)
        for start in range(0, len(samples), 1 << 16):
            block = np.ascontiguousarray(samples[start : start + (1 << 16)]).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(block, "flt", layout)
            frame.sample_rate, frame.pts = rate, start
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def command(*arguments):
    return [sys.executable, "-m", "callsift", *map(str, arguments)]


def callsift(*arguments, **environment):
    return subprocess.run(
        command(*arguments),
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
