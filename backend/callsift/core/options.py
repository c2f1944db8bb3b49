"""Choices that the command line offers. `--help` loads this module, so it imports nothing heavy."""

from enum import StrEnum

BACKEND_PORT = 9090
STUDIO_PORT = 8080


class Metric(StrEnum):
    CENTRED = "centred"
    EUCLIDEAN = "euclidean"


class Plan(StrEnum):
    BUILD = "build"
    BEST = "best"
    PRESENCE = "presence"
    REVIEW = "review"
    AUDIT = "audit"


class Key(StrEnum):
    """What a ranking can be divided by."""

    SITE = "site"
    REGION = "region"
    RECORDING = "recording"
    DAY = "day"
    NIGHT = "night"
    WEEK = "week"
    MONTH = "month"
    EXAMPLE = "example"
