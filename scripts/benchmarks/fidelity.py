"""The lowest cosine between callsift's BirdNET and LiteRT's, over all the real audio."""

import os

import numpy as np

from callsift.audio.decoding import open_audio
from callsift.audio.segments import cut, padded
from callsift.encoders import BIRDNET, runtimes
from callsift.encoders.birdnet_2 import WEIGHTS
from callsift.encoders.weights import fetch
from callsift.store.rows import unit_length
from scripts.benchmarks.datasets import NAMES, REFERENCE
from scripts.benchmarks.measuring import start_benchmark


def main() -> None:
    start_benchmark(__doc__).parse_args()
    framing = BIRDNET.framing()
    default = BIRDNET.load()
    reference = runtimes.tflite(fetch(WEIGHTS), 545, framing.samples)
    os.environ["CALLSIFT_FLOAT32"] = "1"
    encoders = default, BIRDNET.load()
    for name in NAMES:
        cosines = []
        for path in sorted((REFERENCE / "data" / name / "audio").rglob("*.*")):
            with open_audio(path) as audio:
                for segment in cut(audio, framing):
                    if segment.samples is None:
                        continue
                    whole = padded(segment.samples, framing.samples)
                    exact = unit_length(reference(whole))
                    cosines.append([unit_length(encode(whole)) @ exact for encode in encoders])
        lowest = np.min(cosines, axis=0)
        print(
            f"{name}, {len(cosines):,} segments: default {lowest[0]:.5f}, float32 {lowest[1]:.6f}"
        )


if __name__ == "__main__":
    main()
