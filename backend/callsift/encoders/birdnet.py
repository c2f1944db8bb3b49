"""BirdNET v2.4 (Kahl et al. 2021), compiled once and run by ONNX Runtime."""

import logging
from pathlib import Path

import numpy as np

from callsift.core.files import write_whole
from callsift.core.units import SECOND, Floats
from callsift.encoders.base import Encode, Encoder
from callsift.encoders.weights import Weights, cache_folder, fetch

log = logging.getLogger(__name__)

WEIGHTS = Weights(
    title="BirdNET v2.4",
    licence="CC BY-NC-SA 4.0 (no commercial use)",
    url="https://zenodo.org/records/15050749/files/BirdNET_v2.4_tflite.zip",
    size=51_726_412,
    sha256="55f3e4055b1a13bfa9a2452731d0d34f6a02d6b775a334362665892794165e4c",
)
_COMPILER_VERSION = 2  # raise it when the compiled graph changes


def _compiled() -> Path:
    flatbuffer = fetch(WEIGHTS)
    compiled = cache_folder() / f"birdnet-{WEIGHTS.sha256[:12]}-{_COMPILER_VERSION}.onnx"
    if not compiled.exists():
        from callsift.encoders.birdnet_compiler import compile_birdnet

        log.info("Compiling %s for speed, once.", WEIGHTS.title)
        with write_whole(compiled) as file:
            file.write(compile_birdnet(flatbuffer))
    return compiled


def _load() -> Encode:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a segment on each core beats all cores on one segment
    options.add_free_dimension_override_by_name("batch", 1)
    session = onnxruntime.InferenceSession(_compiled(), options, ["CPUExecutionProvider"])

    def encode(samples: Floats) -> Floats:
        return np.ravel(session.run(None, {"audio": samples[None]})[0])

    return encode


BIRDNET = Encoder(
    "birdnet-2.4",
    48_000,
    3 * SECOND,
    dimensions=1024,
    top_hz=15_000,
    load=_load,
    never_negative=True,
    sha256=WEIGHTS.sha256,
    licence=WEIGHTS.licence,
    graph=lambda: _compiled().read_bytes(),
    citation="Kahl, S., Wood, C. M., Eibl, M. & Klinck, H. (2021). BirdNET: a deep learning "
    "solution for avian diversity monitoring. Ecological Informatics 61, 101236.",
)
