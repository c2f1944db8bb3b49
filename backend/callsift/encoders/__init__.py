"""Encoders, which turn segments of audio into embeddings."""

from functools import lru_cache
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.encoders import birdnet_3, custom, perch
from callsift.encoders.base import Encode, Encoder, encode_all, is_usable
from callsift.encoders.birdnet_2 import BIRDNET
from callsift.encoders.spectral import SPECTRAL

__all__ = [
    "BIRDNET",
    "BUILT_IN",
    "SPECTRAL",
    "Encode",
    "Encoder",
    "encode_all",
    "encoder_named",
    "is_usable",
    "stored_encoder",
]

BUILT_IN = {each.name: each for each in (BIRDNET, birdnet_3.BIRDNET_3, perch.PERCH, SPECTRAL)}


def encoder_named(name: str) -> Encoder:
    """Return the built-in encoder of this name, or the one that a TOML file describes."""
    if name.lower() == perch.PERCH.name:
        return perch.found()
    if encoder := BUILT_IN.get(name.lower()):
        return encoder
    if name.lower().endswith(".toml"):
        return custom.from_file(Path(name).expanduser())
    raise CallsiftError(
        f"There is no model '{name}'. Choose from {', '.join(BUILT_IN)}, or give a .toml file that "
        "describes your own."
    )


@lru_cache
def stored_encoder(key: str) -> Encoder:
    """Return the encoder with this `Encoder.key`. Its weights are not needed until it is loaded."""
    return custom.from_key(key) if key.startswith("{") else encoder_named(key)
