"""Cutting a recording into encoder inputs, by BirdNET-Analyzer's rules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from callsift.audio.decoding import AudioFile, resample, windows
from callsift.core.units import SECOND, Floats, to_microseconds, to_samples

_SHORTEST_TAIL_US = SECOND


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
    for index, samples in enumerate(windows(resample(audio.blocks(), audio.rate, rate), length)):
        start_us, duration_us = index * segment_us, to_microseconds(len(samples), rate)
        kept = (index == 0 or duration_us >= _SHORTEST_TAIL_US) and not is_silent(samples)
        padded = np.pad(samples, (0, length - len(samples))) if kept else None
        yield Cut(start_us, start_us + duration_us, padded)


def is_silent(samples: Floats) -> bool:
    """Flat to within a 24-bit step, but for the ringing that resampling leaves at the ends."""
    middle = samples[len(samples) // 100 : len(samples) - len(samples) // 100]
    return not len(middle) or bool(np.ptp(middle) < 2**-23)
