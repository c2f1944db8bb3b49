"""What the rest of callsift knows about an encoder."""

from collections.abc import Callable
from dataclasses import dataclass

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

    @property
    def segment_samples(self) -> int:
        return to_samples(self.segment_us, self.rate)
