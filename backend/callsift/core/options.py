"""Choices that the command line offers. `--help` loads this module, so it imports nothing heavy."""

from enum import StrEnum
from typing import TypeVar

from callsift.core.errors import CallsiftError

BACKEND_PORT = 9090
STUDIO_PORT = 8080

# Each plan is the module of that name in `callsift.learning.plans`. This is its only registration.
PLANS = {
    "build": "asks what most improves the table of detections",
    "find": "asks the likeliest calls, to confirm as many as it can",
    "best": "asks the best clips of each group, such as each site and night",
    "presence": "asks until each site has a positive, or is given up",
    "review": "asks an expert about ties, unsure clips and each site's best positive",
    "audit": "asks a blind random sample, which gives precision and recall",
}
DEFAULT_PLAN = "build"


class Metric(StrEnum):
    CENTRED = "centred"
    EUCLIDEAN = "euclidean"


class GroupKey(StrEnum):
    """What a ranking can be divided by."""

    SITE = "site"
    REGION = "region"
    RECORDING = "recording"
    DAY = "day"
    NIGHT = "night"
    WEEK = "week"
    MONTH = "month"
    EXAMPLE = "example"


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"


class Split(StrEnum):
    """What a 70:30 split keeps on one side."""

    NIGHT = "night"
    RECORDING = "recording"
    SITE = "site"


class Format(StrEnum):
    DETECTIONS = "detections"
    LABELS = "labels"
    RAVEN = "raven"
    AUDACITY = "audacity"
    CLIPS = "clips"
    HISTORY = "history"
    GEOJSON = "geojson"
    EMBEDDINGS = "embeddings"
    BIRDNET = "birdnet"
    ONNX = "onnx"
    SKLEARN = "sklearn"


class Layout(StrEnum):
    """Of exported clips."""

    LABELS = "labels"
    BIRDNET = "birdnet"


Choice = TypeVar("Choice", bound=StrEnum)


def parse_choice(kind: type[Choice], typed: str, option: str) -> Choice:
    try:
        return kind(typed.strip().lower())
    except ValueError:
        raise CallsiftError(f"{option} has no '{typed}'. Choose from {', '.join(kind)}.") from None
