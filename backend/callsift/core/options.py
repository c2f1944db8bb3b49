"""Choices that the command line offers. `--help` loads this module, so it imports nothing heavy."""

import operator
from typing import Any, Literal, SupportsIndex, get_args

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option

BACKEND_PORT = 9090
STUDIO_PORT = 8080

# Each plan is the module of that name in `callsift.learning.plans`. This is its only registration.
PlanName = Literal["build", "find", "best", "presence", "review", "audit"]
PLANS: dict[PlanName, str] = {
    "build": "asks what most improves the table of detections",
    "find": "asks the likeliest calls, to confirm as many as it can",
    "best": "asks the best clips of each group, such as each site and night",
    "presence": "asks until each site has a positive, or is given up",
    "review": "asks an expert about ties, unsure clips and each site's best positive",
    "audit": "asks a blind random sample, which gives precision and recall",
}
DEFAULT_PLAN: PlanName = "build"


Metric = Literal["centred", "euclidean"]
"""How nearness to an example is measured."""

GroupKey = Literal["site", "region", "recording", "day", "night", "week", "month", "example"]
"""What a ranking can be divided by."""

Device = Literal["cpu", "cuda"]
"""Where the encoder runs."""

Split = Literal["night", "recording", "site"]
"""What the report's 70:30 split keeps on one side."""

RichnessUnit = Literal["site", "region", "month"]
"""What taxa can be counted for."""

Format = Literal[
    "detections",
    "labels",
    "raven",
    "audacity",
    "clips",
    "history",
    "geojson",
    "embeddings",
    "birdnet",
    "onnx",
    "sklearn",
]
"""What can be exported."""

Layout = Literal["labels", "birdnet"]
"""How exported clips are put into folders."""


def parse_choice(choices: Any, typed: str, keyword: str) -> Any:
    """Return the value that the user typed for an option, in any letter case.

    Args:
        choices: A `Literal` type that lists the values allowed.
        typed: What the user gave.
        keyword: The option's name, for the error message.
    """
    if (choice := typed.strip().lower()) not in get_args(choices):
        raise CallsiftError(
            f"{option(keyword)} has no '{typed}'. Choose from {', '.join(get_args(choices))}."
        )
    return choice


def whole_number(value: SupportsIndex | None, keyword: str) -> int | None:
    """Return an option's value as an `int`. SQLite and JSON do not take NumPy's integers."""
    try:
        return None if value is None else operator.index(value)
    except TypeError:
        raise CallsiftError(f"{option(keyword)} must be a whole number, not {value!r}.") from None
