"""Time embedding archives of several shapes, beside `birdnet` 1.3.1, and time --help."""

import shutil
import statistics
import subprocess
import tempfile
import timeit
import wave
from itertools import chain
from pathlib import Path

import av

from callsift import Workspace
from callsift.encoders import BIRDNET
from callsift.encoders.birdnet_2 import WEIGHTS
from callsift.encoders.weights import fetch
from scripts.benchmarks.measuring import (
    CALLSIFT,
    Cost,
    install_peer,
    measure,
    start_benchmark,
    write_recording,
)

PEER_PROGRAM = """
import os, sys
import birdnet

if __name__ == "__main__":
    weights, labels, audio = sys.argv[1:]
    model = birdnet.load_custom(
        "acoustic", "2.4", "tf", weights, labels, library="litert", check_validity=False
    )
    assert model.encode(audio, n_workers=os.cpu_count()).embeddings.shape[2] == 1024
"""


def main() -> None:
    parser = start_benchmark(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--long", action="store_true", help="also a 12-hour file (4 GB of disk)")
    arguments = parser.parse_args()
    python = install_peer("birdnet==1.3.1")
    BIRDNET.load()  # This compiles the model, which only a user's first run has to wait for.

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        program, weights, labels = (folder / name for name in ("p.py", "w.tflite", "labels.txt"))
        program.write_text(PEER_PROGRAM)
        weights.write_bytes(fetch(WEIGHTS))
        labels.write_text("\n".join(f"class{number}_Class {number}" for number in range(6522)))

        cases = {
            "1 h of 48 kHz WAV": (write_recording(folder / "hour.wav", 60), 1200),
            "1 h of 22.05 kHz FLAC": (as_flac(folder / "hour.wav"), 1200),
            "2,000 files of 10 s": (short_files(folder / "hour.wav", 2000), 8000),
        }
        print("| audio | callsift | in float32 | `birdnet` 1.3.1 | times as fast | cores busy |")
        for name, (audio, segments) in cases.items():
            runs = [
                (
                    embed(audio, segments),
                    embed(audio, segments, float32=True),
                    measure(python, program, weights, labels, audio),
                )
                for _ in range(arguments.repeats if segments == 1200 else 1)
            ]
            ours, exact, theirs = (
                sorted(costs, key=lambda cost: cost.seconds)[len(runs) // 2]
                for costs in zip(*runs, strict=True)
            )
            ratios = f"{theirs.seconds / ours.seconds:.1f}, {theirs.seconds / exact.seconds:.1f}"
            print(
                f"| {name} | {ours} | {exact} | {theirs} | {ratios} | {ours.cores:.2f} |",
                flush=True,
            )
        if arguments.long:
            cost = embed(write_recording(folder / "long.wav", 720), 14_400)
            print(f"| one 12 h WAV | {cost} | | | | {cost.cores:.2f} |")

    help_seconds = timeit.repeat(
        lambda: subprocess.run([CALLSIFT, "--help"], capture_output=True, check=True), number=1
    )
    print(f"callsift --help: median {statistics.median(help_seconds):.2f} s")


def embed(audio: Path, segments: int, *, float32: bool = False) -> Cost:
    """Measure `callsift embed` in a new workspace, and check that it made this many segments."""
    folder = audio.with_name("workspace")
    switch = "1" if float32 else ""
    cost = measure(CALLSIFT, "embed", audio, "--workspace", folder, CALLSIFT_FLOAT32=switch)
    with Workspace(folder) as workspace:
        assert workspace.status().segments == segments
    shutil.rmtree(folder)
    return cost


def as_flac(source: Path) -> Path:
    """Write a 22.05 kHz FLAC copy beside a recording, and return its path."""
    with av.open(source) as original, av.open(source.with_suffix(".flac"), "w") as copy:
        stream = copy.add_stream("flac", 22_050, layout="mono")
        assert isinstance(stream, av.AudioStream)
        for frame in chain(original.decode(audio=0), [None]):
            copy.mux(stream.encode(frame))
    return source.with_suffix(".flac")


def short_files(source: Path, count: int) -> Path:
    """Cut overlapping 10 s files from a 48 kHz recording, and return their folder."""
    folder = source.with_name("short")
    folder.mkdir()
    with wave.open(str(source)) as original:
        for number in range(count):
            original.setpos(number * 80_000)
            with wave.open(str(folder / f"{number}.wav"), "wb") as file:
                file.setparams(original.getparams())
                file.writeframes(original.readframes(480_000))
    return folder


if __name__ == "__main__":
    main()
