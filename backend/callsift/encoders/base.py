"""What the rest of callsift knows about an encoder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from callsift.core.framing import Framing
from callsift.core.options import Device
from callsift.core.units import Floats, to_samples

Encode = Callable[[Floats], Floats]
"""A function from one segment's samples to its embedding. Many threads may call it at once."""


@dataclass(frozen=True)
class Encoder:
    """A model that embeds segments. Two encoders are equal if their embeddings can be mixed.

    Attributes:
        rate: The sample rate of its input, in Hz.
        segment_us: The length of its input.
        dimensions: The number of values in an embedding.
        top_hz: The highest frequency that it hears.
        loader: Loads the model on a device.
        is_present: Says whether its weights are on this machine.
        sha256: The checksum of its weights.
        options: Whatever else changes its embeddings.
        never_negative: Whether every value of every embedding is 0 or more.
        graph: Returns it as an ONNX model from (batch, samples) to the embedding alone.
        description: The JSON that describes it, or None if it is built in.
    """

    name: str
    rate: int
    segment_us: int
    dimensions: int
    top_hz: int = field(compare=False)
    loader: Callable[[Device], Encode] = field(compare=False)
    is_present: Callable[[], bool] = field(default=lambda: True, compare=False)
    sha256: str | None = None
    options: tuple[object, ...] = ()
    never_negative: bool = False
    licence: str | None = field(default=None, compare=False)
    citation: str | None = field(default=None, compare=False)
    graph: Callable[[], bytes] | None = field(default=None, compare=False)
    description: str | None = field(default=None, compare=False)

    @property
    def key(self) -> str:
        """The text that a workspace stores, from which `stored_encoder` rebuilds this encoder."""
        return self.description or self.name

    def load(self, device: Device = "cpu") -> Encode:
        """Load the model, and return the function that embeds a segment."""
        return self.loader(device)

    def framing(self, overlap: float = 0, speed: float = 1) -> Framing:
        """Return how to cut recordings for this encoder. `Framing` explains the arguments."""
        samples = to_samples(self.segment_us, self.rate)
        return Framing(samples=samples, heard_us=self.segment_us, overlap=overlap, speed=speed)


@dataclass(frozen=True)
class TwoStageEncode:
    """An `Encode` in two stages, which are faster if each takes several segments in a row."""

    first: Callable[[Floats], Floats]
    second: Callable[[Floats], Floats]

    def __call__(self, samples: Floats) -> Floats:
        return self.second(self.first(samples))


def encode_all(encode: Encode, segments: Iterable[Floats]) -> list[Floats]:
    """Embed several segments. A two-stage encoder finishes each stage for all of them in turn."""
    if isinstance(encode, TwoStageEncode):
        return list(map(encode.second, list(map(encode.first, segments))))
    return list(map(encode, segments))


def is_usable(embedding: Floats) -> bool:
    """Say whether an embedding is finite and not all zero."""
    return bool(np.isfinite(embedding).all() and embedding.any())
