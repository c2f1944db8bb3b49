"""Finding the strongest call in a long example."""

import numpy as np

from callsift.audio.decoding import AudioFile, windows
from callsift.core.framing import Framing
from callsift.core.units import Floats, to_microseconds

_FRAMES_A_SECOND = 50
_STRETCH_FRAMES = 60 * _FRAMES_A_SECOND  # The background is judged afresh each minute.
_LOWEST_HZ = 150  # Wind and handling noise lie below this.


def strongest_call_start(audio: AudioFile, framing: Framing) -> int:
    """Find the segment that stands out most from the background, and return its start.

    The start is in microseconds, rounded down to a tenth of a second. The search goes by the
    loudest frequency in each frame, which favours calls over clicks and bumps. Its durations and
    frequencies are as the encoder hears them.
    """
    frame_length = max(8, round(audio.rate * framing.speed / _FRAMES_A_SECOND))
    stretches = windows(audio.blocks(), frame_length * _STRETCH_FRAMES)
    strength = np.concatenate([[], *(_strength(samples, frame_length) for samples in stretches)])
    segment_frames = max(1, framing.length_us // to_microseconds(frame_length, audio.rate))
    if len(strength) <= segment_frames:
        return 0
    # The taper puts a call that is shorter than a segment in its middle.
    totals = np.convolve(strength, 1 + np.hanning(segment_frames), mode="valid")
    start_us = to_microseconds(int(totals.argmax()) * frame_length, audio.rate)
    return start_us - start_us % round(100_000 * framing.speed)


def _strength(samples: Floats, frame_length: int) -> Floats:
    """Return how far each frame's loudest frequency rises above the background."""
    frames = samples[: len(samples) // frame_length * frame_length].reshape(-1, frame_length)
    if not len(frames):
        return samples[:0]
    spectra = np.abs(np.fft.rfft(frames * np.hanning(frame_length).astype(np.float32)))
    spectra = spectra[:, _LOWEST_HZ // _FRAMES_A_SECOND :]
    # Steady noise seldom reaches five times its own 20th percentile.
    rise = spectra - 5 * np.percentile(spectra, 20, axis=0)
    peaks: Floats = rise.max(axis=1, initial=0)
    return peaks
