"""Any ONNX, TFLite or SavedModel encoder, from a few lines that describe it."""

import hashlib
import json
import tomllib
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from callsift.core.errors import CallsiftError, WeightsMissingError
from callsift.core.files import sha256
from callsift.core.option_names import option
from callsift.core.options import Device
from callsift.core.text import checked_name
from callsift.core.units import SECOND, Floats
from callsift.encoders import runtimes
from callsift.encoders.base import Encode, Encoder
from callsift.encoders.weights import model_folders

_FIELDS: dict[str, tuple[type, ...]] = {
    "file": (str,),
    "rate": (int,),
    "seconds": (int, float),
    "output": (str, int),
    "name": (str,),
    "peak": (int, float),
    "top_hz": (int,),
    "licence": (str,),
    "citation": (str,),
}
_REQUIRED = ("file", "rate", "seconds", "output")


@dataclass(frozen=True)
class Description:
    """A model file and how to run it, as a TOML file gives it and a workspace stores it.

    Attributes:
        file: The path of an ONNX or TFLite file, or of a SavedModel folder.
        rate: The sample rate of its input, in Hz.
        seconds: The length of its input.
        output: The name or number of the tensor that holds the embedding.
        peak: The peak to which each segment is scaled, once its mean is removed.
        top_hz: The highest frequency that it hears; by default, half the rate.
        dimensions: The size of an embedding, or 0 until `completed` has measured it.
        sha256: The model's checksum, or empty until `completed` has taken it.
    """

    name: str
    file: str
    rate: int
    seconds: float
    output: str | int
    peak: float | None = None
    top_hz: int | None = None
    licence: str | None = None
    citation: str | None = None
    dimensions: int = 0
    sha256: str = ""

    @property
    def samples(self) -> int:
        return round(self.rate * self.seconds)


def from_file(path: Path) -> Encoder:
    """Read and check a TOML description, and return its encoder."""
    try:
        given = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise CallsiftError(f"{path} is not TOML: {error}. Put text in 'single quotes'.") from None
    given = {key.lower(): value for key, value in given.items()}
    for key in (*_REQUIRED, *given):
        if key not in _FIELDS:
            raise CallsiftError(f"{path} has '{key}'. It may have only: {', '.join(_FIELDS)}.")
        if type(given.get(key)) not in _FIELDS[key]:
            kind = "text in quotes" if str in _FIELDS[key] else "a number, without quotes"
            raise CallsiftError(f"{path} needs '{key}', as {kind}.")
    if not (1000 <= given["rate"] <= 1_000_000 and 0.2 <= given["seconds"] <= 60):
        raise CallsiftError(
            f"{path} needs a rate from 1,000 to 1,000,000 Hz, and 0.2 to 60 seconds."
        )
    given["name"] = checked_name(given.get("name", path.stem), "model")
    given["file"] = str((path.parent / Path(given["file"]).expanduser()).resolve(strict=True))
    return completed(Description(**given))


def completed(description: Description) -> Encoder:
    """Return a description's encoder, with its file's checksum and embedding size filled in."""
    description = replace(description, sha256=_digest(Path(description.file)))
    if not description.dimensions:
        description = replace(description, dimensions=_load_and_try(description, "cpu")[1])
    return _encoder(description)


def from_key(key: str) -> Encoder:
    """Rebuild an encoder from the JSON that a workspace stored."""
    return _encoder(Description(**json.loads(key)))


def _encoder(description: Description) -> Encoder:
    return Encoder(
        name=description.name,
        rate=description.rate,
        segment_us=round(description.seconds * SECOND),
        dimensions=description.dimensions,
        top_hz=description.top_hz or description.rate // 2,
        loader=lambda device: _load_and_try(description, device)[0],
        sha256=description.sha256,
        options=(description.output, description.peak),
        licence=description.licence,
        citation=description.citation,
        description=json.dumps(asdict(description)),
    )


def _load_and_try(description: Description, device: Device) -> tuple[Encode, int]:
    """Load a model and run it on noise. Return its `Encode` and the size of its embedding."""
    path = _locate(description)
    noise = np.random.default_rng(0).normal(0, 0.1, description.samples)
    is_onnx = path.is_file() and description.file.lower().endswith(".onnx")
    if device != "cpu" and not is_onnx:
        raise CallsiftError(
            f"{option('device', device)} is for ONNX models, and {description.name} is not one."
        )
    try:
        if is_onnx:
            encode = runtimes.onnx(path, description.output, device)
        elif path.is_dir():
            encode = runtimes.saved_model(path, description.output)
        else:
            encode = runtimes.tflite(path.read_bytes(), description.output, description.samples)
        encode = partial(_encode_at_peak, encode, description.peak) if description.peak else encode
        dimensions = len(encode(noise.astype(np.float32)))
    except CallsiftError:
        raise
    except Exception as error:  # Each runtime has errors of its own.
        raise CallsiftError(
            f"{path} does not run on {description.samples:,} samples ({description.seconds:g} s at "
            f"{description.rate} Hz): {' '.join(str(error).split())[:300]}"
        ) from error
    if dimensions < 2 or description.dimensions not in (0, dimensions):
        raise CallsiftError(
            f"{path} gives {dimensions} values, so it is not {description.name}'s embedding."
        )
    return encode, dimensions


def _encode_at_peak(encode: Encode, peak: float, samples: Floats) -> Floats:
    centred = samples - samples.mean()
    return encode(centred * np.float32(peak / (np.abs(centred).max() or 1)))


def _locate(description: Description) -> Path:
    """Find a model by its checksum, either where it was or in a folder of models."""
    moved = (path for folder in model_folders() for path in sorted(folder.rglob("*")))
    for path in chain([Path(description.file)], moved):
        may_be_model = path.is_file() or (path / "saved_model.pb").exists()
        if may_be_model and _digest(path) == description.sha256:
            return path
    raise WeightsMissingError(
        f"{description.file}, with which this workspace was embedded, has gone or changed. Put it "
        "back, or in a folder that CALLSIFT_MODEL_DIR names."
    )


def _digest(path: Path) -> str:
    """Return the checksum of a model file, or of a SavedModel's graph and variables."""
    if path.is_file():
        return sha256(path)
    parts = [path / "saved_model.pb", *sorted(path.glob("variables/variables.*"))]
    return hashlib.sha256("".join(map(sha256, parts)).encode()).hexdigest()
