"""Encoding sound as a file: levelled for listening, or just as it was recorded."""

from io import BytesIO

import av
import numpy as np

from callsift.audio.decoding import at_rate
from callsift.core.nouns import Sound
from callsift.core.units import Floats

_RATE = 48_000  # Every browser plays this rate.
_LEVEL = 0.5
_MOST_GAIN = 1000  # This is 60 dB.


def normalised_wav(sound: Sound, speed: float = 1) -> bytes:
    """Encode a WAV file at a standard level, so that nobody has to adjust the volume.

    A `speed` below 1 slows the sound down.
    """
    return _encoded(_levelled(sound, speed), _RATE, "wav", "pcm_s16le")


def normalised_mp3(sound: Sound, speed: float = 1) -> bytes:
    """Encode an MP3 file at the same level and speed as `normalised_wav`."""
    return _encoded(_levelled(sound, speed), _RATE, "mp3", "libmp3lame", bit_rate=96_000)


def original_wav(sound: Sound) -> bytes:
    """Encode a WAV file at the recording's own rate and level."""
    return _encoded(sound.samples, sound.rate, "wav", "pcm_s24le")


def _levelled(sound: Sound, speed: float) -> Floats:
    samples = at_rate(sound, _RATE / speed)
    samples = samples - samples.mean()
    # Going by the very peak, one click would leave the rest of a quiet clip inaudible.
    loud = np.percentile(np.abs(samples), 99.9)
    return np.asarray(np.clip(samples * _LEVEL / max(loud, _LEVEL / _MOST_GAIN), -1, 1), np.float32)


def _encoded(samples: Floats, rate: int, container: str, codec: str, bit_rate: int = 0) -> bytes:
    buffer = BytesIO()
    with av.open(buffer, "w", container) as file:
        stream = file.add_stream(codec, rate, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "flt", "mono")
        frame.sample_rate = rate
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()
