"""BirdNET v2.4 (Kahl et al. 2021), compiled once, and run in the fastest way that is faithful."""

import hashlib
import logging
import os
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import as_strided

from callsift.core.files import write_atomically, write_text_atomically
from callsift.core.options import Device
from callsift.core.units import SECOND, Floats
from callsift.encoders import runtimes
from callsift.encoders.base import Encode, Encoder, TwoStageEncode
from callsift.encoders.birdnet_frames import FRAMES, SPECTROGRAMS
from callsift.encoders.weights import Weights, cache_folder, fetch, is_present

log = logging.getLogger(__name__)

WEIGHTS = Weights(
    title="BirdNET v2.4",
    licence="CC BY-NC-SA 4.0 (no commercial use)",
    url="https://zenodo.org/records/15050749/files/BirdNET_v2.4_tflite.zip",
    size=51_726_412,
    sha256="55f3e4055b1a13bfa9a2452731d0d34f6a02d6b775a334362665892794165e4c",
)
LEAST_COSINE = 0.999
"""The cosine similarity to the exact embedding that a faster way of running must reach."""

_COMPILER_VERSION = 3  # Raise this when the compiled graphs change.


def _whole_graph() -> bytes:
    from callsift.encoders.birdnet_compiler import compile_whole

    return compile_whole(fetch(WEIGHTS))


def _load(device: Device) -> Encode:
    if device == "cuda":
        return runtimes.onnx(_whole_graph(), 0, device)
    front_file, network_file = _compiled_files()
    front = runtimes.onnx_session(front_file)

    def spectrograms(samples: Floats) -> Floats:
        return np.asarray(front.run(None, _folded(samples))[0])

    return TwoStageEncode(spectrograms, _load_network(network_file, spectrograms))


def _compiled_files() -> list[Path]:
    """Return the cached ONNX files of the front end and the network, compiling them if need be."""
    flatbuffer = fetch(WEIGHTS)
    stem = f"birdnet-{WEIGHTS.sha256[:12]}-{_COMPILER_VERSION}"
    paths = [cache_folder() / f"{stem}-{part}.onnx" for part in ("front", "network")]
    if not all(path.exists() for path in paths):
        from callsift.encoders.birdnet_compiler import compile_front, compile_network

        log.info("Compiling %s for speed, once.", WEIGHTS.title)
        for path, compile_part in zip(paths, (compile_front, compile_network), strict=True):
            with write_atomically(path) as file:
                file.write(compile_part(flatbuffer))
    return paths


def _folded(samples: Floats) -> dict[str, Floats]:
    """Cut a segment into each spectrogram's frames, and add each frame's mirrored halves.

    A frame's weights are symmetric, so this halves the work of applying them.
    """
    lowest = samples.min()
    forwards = ((samples - lowest) / (samples.max() - lowest + np.float32(1e-6)) - 0.5) * 2
    backwards = forwards[::-1].copy()
    size = forwards.itemsize
    halves = {}
    for name, (length, hop) in SPECTROGRAMS.items():
        shape = FRAMES, length // 2
        # The window begins with a zero, so each frame's first sample is skipped.
        first = as_strided(forwards[1:], shape, (hop * size, size))
        halves[name] = first + as_strided(backwards[-length:], shape, (-hop * size, size))
    return halves


def _load_network(file: Path, spectrograms: Callable[[Floats], Floats]) -> Encode:
    """Load the network, in bfloat16 if that is faster here and gives the same embeddings.

    The trial runs once for each kind of processor, and its result is cached in a file.
    """
    processor = not os.environ.get("CALLSIFT_FLOAT32") and runtimes.bfloat16_processor()
    if not processor:
        return runtimes.onnx(file, 0, "cpu")
    processor_digest = hashlib.sha256(processor.encode()).hexdigest()[:12]
    choice_file = file.with_name(f"{file.stem}-{processor_digest}.txt")
    reduced = runtimes.bfloat16(file)
    if not choice_file.exists():
        inputs = [spectrograms(samples) for samples in _trial_sounds()]
        is_better = _is_better(reduced, runtimes.onnx(file, 0, "cpu"), inputs)
        with write_text_atomically(choice_file) as text:
            text.write("bfloat16" if is_better else "float32")
    return (
        reduced if choice_file.read_text("utf-8") == "bfloat16" else runtimes.onnx(file, 0, "cpu")
    )


def _is_better(reduced: Encode, full: Encode, inputs: list[Floats]) -> bool:
    """Say whether reduced precision matches full precision on these inputs, and is 10% faster."""
    for values in inputs:
        approximate, exact = reduced(values), full(values)
        if not approximate @ exact >= LEAST_COSINE * np.linalg.norm(approximate) * np.linalg.norm(
            exact
        ):
            return False

    def seconds(network: Encode) -> float:
        return min(timeit.repeat(lambda: network(inputs[0]), number=1, repeat=20))

    return seconds(reduced) < 0.9 * seconds(full)


def _trial_sounds() -> list[Floats]:
    times = np.arange(144_000) / 48_000
    noise = np.random.default_rng(0).normal(size=144_000)
    sweep = np.sin(2 * np.pi * 1500 * times**2) * (times % 0.5 < 0.2)
    return [each.astype(np.float32) for each in (noise, noise.cumsum(), sweep + noise / 30)]


BIRDNET = Encoder(
    "birdnet-2.4",
    rate=48_000,
    segment_us=3 * SECOND,
    dimensions=1024,
    top_hz=15_000,
    loader=_load,
    is_present=lambda: is_present(WEIGHTS),
    sha256=WEIGHTS.sha256,
    never_negative=True,
    licence=WEIGHTS.licence,
    citation="Kahl, S., Wood, C. M., Eibl, M. & Klinck, H. (2021). BirdNET: a deep learning "
    "solution for avian diversity monitoring. Ecological Informatics 61, 101236.",
    graph=_whole_graph,
)
