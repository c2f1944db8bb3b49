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
    name: str
    file: str
    rate: int
    seconds: float
    output: str | int
    peak: float | None = None  # to which each segment is scaled, once its mean is removed
    top_hz: int | None = None
    licence: str | None = None
    citation: str | None = None
    dimensions: int = 0
    sha256: str = ""

    @property
    def samples(self) -> int:
        return round(self.rate * self.seconds)


def from_file(path: Path) -> Encoder:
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
    """With the checksum of its file, and the size of its embeddings."""
    description = replace(description, sha256=_digest(Path(description.file)))
    if not description.dimensions:
        description = replace(description, dimensions=_tried(description, "cpu")[1])
    return _encoder(description)


def from_key(key: str) -> Encoder:
    return _encoder(Description(**json.loads(key)))


def _encoder(description: Description) -> Encoder:
    return Encoder(
        description.name,
        description.rate,
        round(description.seconds * SECOND),
        description.dimensions,
        top_hz=description.top_hz or description.rate // 2,
        loader=lambda device: _tried(description, device)[0],
        sha256=description.sha256,
        options=(description.output, description.peak),
        licence=description.licence,
        citation=description.citation,
        description=json.dumps(asdict(description)),
    )


def _tried(description: Description, device: Device) -> tuple[Encode, int]:
    path, noise = (
        _located(description),
        np.random.default_rng(0).normal(0, 0.1, description.samples),
    )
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
        encode = partial(_at_peak, encode, description.peak) if description.peak else encode
        dimensions = len(encode(noise.astype(np.float32)))
    except CallsiftError:
        raise
    except Exception as error:  # each runtime has errors of its own
        raise CallsiftError(
            f"{path} does not run on {description.samples:,} samples ({description.seconds:g} s at "
            f"{description.rate} Hz): {' '.join(str(error).split())[:300]}"
        ) from error
    if dimensions < 2 or description.dimensions not in (0, dimensions):
        raise CallsiftError(
            f"{path} gives {dimensions} values, so it is not {description.name}'s embedding."
        )
    return encode, dimensions


def _at_peak(encode: Encode, peak: float, samples: Floats) -> Floats:
    centred = samples - samples.mean()
    return encode(centred * np.float32(peak / (np.abs(centred).max() or 1)))


def _located(description: Description) -> Path:
    """Where it was, or by its checksum in a folder of models."""
    moved = (path for folder in model_folders() for path in sorted(folder.rglob("*")))
    for path in chain([Path(description.file)], moved):
        if (path.is_file() or (path / "saved_model.pb").exists()) and _digest(
            path
        ) == description.sha256:
            return path
    raise WeightsMissingError(
        f"{description.file}, with which this workspace was embedded, has gone or changed. Put it "
        "back, or in a folder that CALLSIFT_MODEL_DIR names."
    )


def _digest(path: Path) -> str:
    if path.is_file():
        return sha256(path)
    parts = [path / "saved_model.pb", *sorted(path.glob("variables/variables.*"))]
    return hashlib.sha256("".join(map(sha256, parts)).encode()).hexdigest()
