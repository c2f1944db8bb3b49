"""Sound for an annotator's ears."""

import wave
from io import BytesIO

import numpy as np

from callsift.audio.decoding import at_rate
from callsift.core.nouns import Sound

_RATE = 48_000  # every browser plays it
_LEVEL = 0.5
_MOST_GAIN = 1000  # 60 dB


def playable(sound: Sound, speed: float = 1) -> bytes:
    """A WAV file at an even level, so that nobody has to ride the volume control."""
    samples = at_rate(sound, _RATE / speed)
    samples = samples - samples.mean()
    # Not the very peak: one click would leave the rest of a quiet clip inaudible.
    loud = np.percentile(np.abs(samples), 99.9)
    samples = np.clip(samples * _LEVEL / max(loud, _LEVEL / _MOST_GAIN), -1, 1)
    buffer = BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(_RATE)
        file.writeframes(np.rint(samples * 32767).astype(np.int16).tobytes())
    return buffer.getvalue()
