"""Cutting a recording into encoder inputs, by BirdNET-Analyzer's rules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from callsift.audio.decoding import AudioFile, resample, windows
from callsift.core.units import SECOND, Floats, to_microseconds, to_samples

_SHORTEST_TAIL_US = SECOND
_RINGING = 1000  # samples, at the lower rate


class Cut(NamedTuple):
    start_us: int
    end_us: int
    samples: Floats | None  # None if there is nothing to embed


def cut(audio: AudioFile, rate: int, segment_us: int) -> Iterator[Cut]:
    """Consecutive cuts that cover the whole file.

    A first segment is always kept and a later tail from 1 s up, both padded with zeros.
    Digital silence is not kept.
    """
    length = to_samples(segment_us, rate)
    # Resampling spreads a neighbour's sound a little way into a silent segment.
    ringing = 0 if audio.rate == rate else _RINGING * rate // min(audio.rate, rate)
    for index, samples in enumerate(windows(resample(audio.blocks(), audio.rate, rate), length)):
        start_us, duration_us = index * segment_us, to_microseconds(len(samples), rate)
        inner = samples[ringing:-ringing] if 0 < 2 * ringing < len(samples) else samples
        kept = (index == 0 or duration_us >= _SHORTEST_TAIL_US) and not is_silent(inner)
        padded = np.pad(samples, (0, length - len(samples))) if kept else None
        yield Cut(start_us, start_us + duration_us, padded)


def is_silent(samples: Floats) -> bool:
    """Flat to within a 24-bit step, and the ripple that resampling puts on a constant."""
    return not len(samples) or bool(np.ptp(samples) < 2**-23 + 1e-5 * abs(samples[0]))
