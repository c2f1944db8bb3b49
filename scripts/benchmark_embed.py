"""Embedding an hour of WAV, beside `birdnet` 1.3.1; and how soon --help answers."""

import shutil
import statistics
import subprocess
import tempfile
import timeit
from pathlib import Path

from callsift import Workspace
from callsift.encoders import BIRDNET
from callsift.encoders.birdnet import WEIGHTS
from callsift.encoders.weights import fetch
from scripts.measuring import CALLSIFT, Cost, begin, measure, peer, write_recording

PEER_PROGRAM = """
import os, sys
import birdnet

if __name__ == "__main__":
    weights, labels, audio = sys.argv[1:]
    model = birdnet.load_custom(
        "acoustic", "2.4", "tf", weights, labels, library="litert", check_validity=False
    )
    assert model.encode(audio, n_workers=os.cpu_count()).embeddings.shape[1:] == (1200, 1024)
"""


def main() -> None:
    parser = begin(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--long", action="store_true", help="also a 12-hour file (4 GB of disk)")
    arguments = parser.parse_args()
    python = peer("birdnet==1.3.1")
    BIRDNET.load()  # compiled once, as for every run but a user's first

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        hour = write_recording(folder / "hour.wav", 60)
        program, weights, labels = (folder / name for name in ("p.py", "w.tflite", "labels.txt"))
        program.write_text(PEER_PROGRAM)
        weights.write_bytes(fetch(WEIGHTS))
        labels.write_text("\n".join(f"class{n}_Class {n}" for n in range(6522)))

        ours, theirs = [], []
        for _ in range(arguments.repeats):
            ours.append(embed(hour, segments=1200))
            theirs.append(measure(python, program, weights, labels, hour))
        ratio = show("birdnet 1.3.1, 1 h", theirs) / show("callsift, 1 h", ours)
        print(f"callsift is {ratio:.2f} times as fast")
        if arguments.long:
            show("callsift, 12 h", [embed(write_recording(folder / "long.wav", 720), 14_400)])

    helps = timeit.repeat(
        lambda: subprocess.run([CALLSIFT, "--help"], capture_output=True, check=True), number=1
    )
    print(f"callsift --help: median {statistics.median(helps):.2f} s")


def embed(audio: Path, segments: int) -> Cost:
    folder = audio.with_name("workspace")
    cost = measure(CALLSIFT, "embed", audio, "--workspace", folder)
    with Workspace(folder) as workspace:
        assert workspace.status().segments == segments
    shutil.rmtree(folder)
    return cost


def show(name: str, costs: list[Cost]) -> float:
    median = statistics.median(cost.seconds for cost in costs)
    each = ", ".join(f"{cost.seconds:.1f}" for cost in costs)
    print(f"{name}: median {median:.1f} s ({each}); {max(c.megabytes for c in costs):.0f} MB")
    return median


if __name__ == "__main__":
    main()
