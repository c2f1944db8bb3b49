"""Finding the strongest call in a long example."""

import numpy as np

from callsift.audio.decoding import AudioFile, windows
from callsift.core.framing import Framing
from callsift.core.units import Floats, to_microseconds

_FRAMES_A_SECOND = 50
_STRETCH_FRAMES = 60 * _FRAMES_A_SECOND  # the background is judged afresh each minute
_LOWEST_HZ = 150  # wind and handling noise lie below


def strongest_call_start(audio: AudioFile, framing: Framing) -> int:
    """The start, to a tenth of a second, of the stretch that stands out most from the background.

    It goes by the loudest frequency in each frame, which favours calls over clicks and bumps.
    Times and frequencies are as the encoder hears them.
    """
    frame = max(8, round(audio.rate * framing.speed / _FRAMES_A_SECOND))
    stretches = windows(audio.blocks(), frame * _STRETCH_FRAMES)
    strength = np.concatenate([[], *(_strength(samples, frame) for samples in stretches)])
    frames = max(1, framing.length_us // to_microseconds(frame, audio.rate))
    if len(strength) <= frames:
        return 0
    # The taper puts a call that is shorter than a segment in its middle.
    totals = np.convolve(strength, 1 + np.hanning(frames), mode="valid")
    start_us = to_microseconds(int(totals.argmax()) * frame, audio.rate)
    return start_us - start_us % round(100_000 * framing.speed)


def _strength(samples: Floats, frame: int) -> Floats:
    frames = samples[: len(samples) // frame * frame].reshape(-1, frame)
    if not len(frames):
        return samples[:0]
    spectra = np.abs(np.fft.rfft(frames * np.hanning(frame).astype(np.float32)))
    spectra = spectra[:, _LOWEST_HZ // _FRAMES_A_SECOND :]
    # Steady noise seldom reaches five times its own 20th percentile.
    rise = spectra - 5 * np.percentile(spectra, 20, axis=0)
    peaks: Floats = rise.max(axis=1, initial=0)
    return peaks
