"""What the rest of callsift knows about an encoder."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from callsift.core.framing import Framing
from callsift.core.units import Floats, to_samples

# One segment's samples to its embedding. It may be called from many threads at once.
Encode = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Encoder:
    name: str
    rate: int
    segment_us: int
    dimensions: int
    top_hz: int  # it hears nothing above this
    load: Callable[[], Encode]
    never_negative: bool = False
    sha256: str | None = None  # of its weights
    licence: str | None = None
    citation: str | None = None
    graph: Callable[[], bytes] | None = None  # as ONNX, with the embedding its only output

    def framing(self, overlap: float = 0, speed: float = 1) -> Framing:
        return Framing(to_samples(self.segment_us, self.rate), self.segment_us, overlap, speed)


def is_usable(embedding: Floats) -> bool:
    return bool(np.isfinite(embedding).all() and embedding.any())
