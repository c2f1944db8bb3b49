"""BirdNET+ v3.0, as its makers' ONNX file."""

from callsift.core.units import SECOND
from callsift.encoders import runtimes
from callsift.encoders.base import Encoder
from callsift.encoders.birdnet_2 import BIRDNET
from callsift.encoders.weights import Weights, fetch, is_present

WEIGHTS = Weights(
    title="BirdNET+ v3.0",
    licence="Apache-2.0",
    url="https://zenodo.org/records/24162518/files/BirdNET+_V3.0_Global_12K_FP16.onnx",
    size=None,
    sha256="9891d615f12a7a51fbc15dc40ffbd65a841dae9a2d9a80874ddc892729796dd3",
)

BIRDNET_3 = Encoder(
    "birdnet-3.0",
    rate=32_000,
    segment_us=3 * SECOND,
    dimensions=1280,
    top_hz=15_000,
    loader=lambda device: runtimes.onnx(fetch(WEIGHTS), "embeddings_out", device),
    is_present=lambda: is_present(WEIGHTS),
    sha256=WEIGHTS.sha256,
    licence=WEIGHTS.licence,
    citation=BIRDNET.citation,
)
