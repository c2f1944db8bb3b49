"""Audio segments to embeddings."""

from callsift.core.errors import CallsiftError
from callsift.encoders.base import Encode, Encoder, is_usable
from callsift.encoders.birdnet import BIRDNET
from callsift.encoders.spectral import SPECTRAL

__all__ = ["BIRDNET", "SPECTRAL", "Encode", "Encoder", "encoder_named", "is_usable"]

_ENCODERS = {encoder.name: encoder for encoder in (BIRDNET, SPECTRAL)}


def encoder_named(name: str) -> Encoder:
    if encoder := _ENCODERS.get(name.lower()):
        return encoder
    raise CallsiftError(f"There is no model '{name}'. Choose one of: {', '.join(_ENCODERS)}.")
