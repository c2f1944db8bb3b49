"""Times are integer microseconds of the original audio, so they never drift."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

SECOND = 1_000_000
HOUR = 3600 * SECOND


def to_samples(microseconds: int, rate: int) -> int:
    """Convert a time to the nearest whole number of samples at `rate` Hz."""
    return (microseconds * rate + SECOND // 2) // SECOND


def to_microseconds(samples: int, rate: int) -> int:
    """Convert a number of samples at `rate` Hz to the nearest microsecond."""
    return (samples * SECOND + rate // 2) // rate


def clock_position(seconds: float, decimals: int = 1) -> str:
    """Write a position as an audio player shows it: 0:07, 12:30.5 or 1:02:03."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{decimals + 3}.{decimals}f}".rstrip("0").removesuffix(".")
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"
