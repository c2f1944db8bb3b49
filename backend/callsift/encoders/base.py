"""What the rest of callsift knows about an encoder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from callsift.core.framing import Framing
from callsift.core.options import Device
from callsift.core.units import Floats, to_samples

# One segment's samples to its embedding. It may be called from many threads at once.
Encode = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Encoder:
    """Two are equal if their embeddings can be mixed."""

    name: str
    rate: int
    segment_us: int
    dimensions: int
    top_hz: int = field(compare=False)  # it hears nothing above this
    loader: Callable[[Device], Encode] = field(compare=False)
    is_present: Callable[[], bool] = field(default=lambda: True, compare=False)
    sha256: str | None = None  # of its weights
    options: tuple[object, ...] = ()  # whatever else changes its embeddings
    never_negative: bool = False
    licence: str | None = field(default=None, compare=False)
    citation: str | None = field(default=None, compare=False)
    # As ONNX, from (batch, samples) to the embedding alone.
    graph: Callable[[], bytes] | None = field(default=None, compare=False)
    description: str | None = field(default=None, compare=False)  # as JSON, unless it is built in

    @property
    def key(self) -> str:
        """What a workspace stores."""
        return self.description or self.name

    def load(self, device: Device = "cpu") -> Encode:
        return self.loader(device)

    def framing(self, overlap: float = 0, speed: float = 1) -> Framing:
        return Framing(to_samples(self.segment_us, self.rate), self.segment_us, overlap, speed)


@dataclass(frozen=True)
class TwoStageEncode:
    """An `Encode` in two stages, which are faster if each takes several segments in a row."""

    first: Callable[[Floats], Floats]
    second: Callable[[Floats], Floats]

    def __call__(self, samples: Floats) -> Floats:
        return self.second(self.first(samples))


def encode_all(encode: Encode, segments: Iterable[Floats]) -> list[Floats]:
    if isinstance(encode, TwoStageEncode):
        return list(map(encode.second, list(map(encode.first, segments))))
    return list(map(encode, segments))


def is_usable(embedding: Floats) -> bool:
    return bool(np.isfinite(embedding).all() and embedding.any())
