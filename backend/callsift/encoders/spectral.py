"""Log-mel statistics: a weak baseline that needs no weights."""

import numpy as np

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option
from callsift.core.options import Device
from callsift.core.units import SECOND, Floats
from callsift.encoders.base import Encode, Encoder

_RATE = 24_000
_BANDS = 64
_FRAME = 512


def _load(device: Device) -> Encode:
    import librosa

    if device != "cpu":
        raise CallsiftError(
            f"{option('device', device)} is for ONNX models, and spectral is not one."
        )
    mel_bank = librosa.filters.mel(sr=_RATE, n_fft=_FRAME, n_mels=_BANDS, fmin=100)

    def encode(samples: Floats) -> Floats:
        power = mel_bank @ np.abs(librosa.stft(samples, n_fft=_FRAME, hop_length=_FRAME // 2)) ** 2
        decibels = librosa.power_to_db(power, ref=np.max, amin=1e-20)
        # Each band is measured from its own median, so that gain and steady noise drop out.
        rise = decibels - np.median(decibels, axis=1, keepdims=True)
        changes = [np.abs(rise[:, lag:] - rise[:, :-lag]).mean(axis=1) for lag in (2, 8)]
        statistics = [rise.std(axis=1), *np.percentile(rise, [90, 98], axis=1), *changes]
        return np.concatenate(statistics, dtype=np.float32)

    return encode


SPECTRAL = Encoder(
    "spectral",
    rate=_RATE,
    segment_us=3 * SECOND,
    dimensions=5 * _BANDS,
    top_hz=_RATE // 2,
    loader=_load,
)
