"""The invented animals of the demo. No two calls are quite alike."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

RATE = 24_000
Wave = NDArray[np.float64]
Voice = Callable[[Generator], Wave]
"""A function that makes one call of an animal, at `RATE` samples a second."""


def reed_piper(rng: Generator) -> Wave:
    """Make a call of the target: a few rising whistles, then a long falling one."""
    pitch, pace = rng.uniform(1700, 2900), rng.uniform(0.8, 1.25)
    rising = _note(pitch * np.array([0.85, 0.95, 1.3]), 0.13 * pace)
    falling = _note(pitch * np.array([1.45, 1.3, 0.8]), 0.42 * pace)
    return _phrase([rising] * rng.integers(2, 5) + [falling], 0.1 * pace)


def false_piper(rng: Generator) -> Wave:
    """Make a call of the look-alike: the same whistles, but the last one stays up and quavers."""
    pitch, pace = rng.uniform(1700, 2900), rng.uniform(0.8, 1.25)
    rising = _note(pitch * np.array([0.85, 0.95, 1.3]), 0.13 * pace)
    quaver = _note(pitch * (1.2 + 0.05 * (-1) ** np.arange(12)), 0.36 * pace)
    return _phrase([rising] * rng.integers(2, 5) + [quaver], 0.1 * pace)


def frog(rng: Generator) -> Wave:
    """Make a few low, pulsed croaks."""
    croak = _note(np.array([1, 1.1, 0.9]) * rng.uniform(280, 480), 0.25, overtones=6)
    croak *= _pulses(len(croak), rng.uniform(25, 45))
    return _phrase([croak] * rng.integers(2, 5), rng.uniform(0.15, 0.3))


def cricket(rng: Generator) -> Wave:
    """Make a few high, pulsed chirps."""
    chirp = _note(np.full(2, rng.uniform(4200, 6500)), rng.uniform(0.12, 0.3), overtones=0)
    chirp *= _pulses(len(chirp), rng.uniform(40, 70))
    return _phrase([chirp] * rng.integers(3, 6), 0.15)


def owl(rng: Generator) -> Wave:
    """Make two or three low hoots."""
    hoot = _note(np.array([0.9, 1, 0.95]) * rng.uniform(450, 750), rng.uniform(0.25, 0.5))
    return _phrase([hoot] * rng.integers(2, 4), 0.25)


def warbler(rng: Generator) -> Wave:
    """Make a quick run of nine high notes."""
    notes = [_note(rng.uniform(2500, 6000, 3), rng.uniform(0.05, 0.15)) for _ in range(9)]
    return _phrase(notes, 0.04)


def background(rng: Generator, seconds: float, colour: float) -> Wave:
    """Make noise of unit level, whose amplitude falls as frequency to the power `colour`."""
    length = round(seconds * RATE)
    slope = np.maximum(np.fft.rfftfreq(length, 1 / RATE), 60) ** -colour
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) * slope, length)
    scaled: Wave = noise / noise.std()
    return scaled


def _note(contour_hz: Wave, seconds: float, overtones: int = 2) -> Wave:
    """Make a tone that fades in and out, and glides through the pitches of `contour_hz`."""
    progress = np.linspace(0, 1, round(seconds * RATE))
    hertz = np.interp(progress, np.linspace(0, 1, len(contour_hz)), contour_hz)
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    harmonics = [
        harmonic for harmonic in range(1, overtones + 2) if harmonic * hertz.max() < RATE / 2
    ]
    tone = np.sum([np.sin(harmonic * phase) / harmonic**2 for harmonic in harmonics], axis=0)
    shaped: Wave = tone * np.sin(np.pi * progress) ** 0.5
    return shaped


def _pulses(length: int, hertz: float) -> Wave:
    """Make an envelope of `length` samples that pulses `hertz` times a second."""
    pulses: Wave = np.sin(np.pi * hertz * np.arange(length) / RATE) ** 2
    return pulses


def _phrase(notes: list[Wave], gap_seconds: float) -> Wave:
    """Join notes, with a silent gap between each and the next."""
    gap = np.zeros(round(gap_seconds * RATE))
    return np.concatenate([part for note in notes for part in (gap, note)][1:])
