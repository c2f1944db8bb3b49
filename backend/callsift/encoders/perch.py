"""Google's Perch 2.0, a TensorFlow SavedModel that users fetch from Kaggle."""

from pathlib import Path

from callsift.core.errors import WeightsMissingError
from callsift.core.units import SECOND
from callsift.encoders import custom
from callsift.encoders.base import Encoder
from callsift.encoders.custom import Description
from callsift.encoders.weights import model_folders

_SOURCE = "google/bird-vocalization-classifier/tensorFlow2/perch_v2_cpu"


def found() -> Encoder:
    """Return the encoder for the copy of Perch on this machine.

    Its makers publish no checksum, so a workspace keeps that of the copy it began with.
    """
    folder = _folder()
    if not folder:
        raise WeightsMissingError(
            f"The Perch 2 weights are not on this machine. Download {_SOURCE} from Kaggle, and "
            f"unpack it as a folder named perch in {model_folders()[0]}, or in a folder that "
            "CALLSIFT_MODEL_DIR names."
        )
    description = Description(
        name=PERCH.name,
        file=str(folder),
        rate=PERCH.rate,
        seconds=PERCH.segment_us / SECOND,
        output="embedding",
        peak=0.25,  # perch-hoplite scales segments to this peak.
        top_hz=PERCH.top_hz,
        licence=PERCH.licence,
        citation=PERCH.citation,
        dimensions=PERCH.dimensions,
    )
    return custom.completed(description)


def _folder() -> Path | None:
    """Find a SavedModel with "perch" in its path, or else the only SavedModel there is."""
    saved = sorted(path.parent for root in model_folders() for path in root.rglob("saved_model.pb"))
    named = [path for path in saved if "perch" in str(path).lower()]
    if named:
        return named[-1]
    return saved[0] if len(saved) == 1 else None


PERCH = Encoder(
    "perch-2",
    rate=32_000,
    segment_us=5 * SECOND,
    dimensions=1536,
    top_hz=16_000,
    loader=lambda device: found().load(device),
    is_present=lambda: bool(_folder()),
    licence="Apache-2.0",
    citation="van Merriënboer, B., Dumoulin, V., Hamer, J., Harrell, L., Burns, A. & Denton, T. "
    "(2025). Perch 2.0: the bittern lesson for bioacoustics. arXiv:2508.04665.",
)
