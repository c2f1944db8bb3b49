"""The things that callsift talks about."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from callsift.core.options import Metric, Plan
from callsift.core.units import Floats


@dataclass(frozen=True)
class Recording:
    id: int
    fingerprint: str | None
    path: Path
    site: str | None
    start: datetime | None  # as found: it has an offset only if the recorder gave one
    sample_rate: int
    duration_us: int  # how much has been embedded, until it is complete
    complete: bool
    replaced: bool  # its file now holds other audio

    def time_at(self, offset_us: int) -> datetime | None:
        return self.start and self.start + timedelta(microseconds=offset_us)


class Segment(NamedTuple):
    recording: int
    start_us: int
    end_us: int


@dataclass(frozen=True)
class Sound:
    """Mono samples, and where in their file they begin."""

    samples: Floats
    rate: int
    start_us: int = 0


@dataclass(frozen=True)
class Target:
    id: int
    name: str


@dataclass(frozen=True)
class Example:
    id: int
    source: Path
    embedding: Floats


class Answer(StrEnum):
    """What an annotation says. The first three are verdicts; only the first two train."""

    POSITIVE = "positive"
    NEGATIVE = "negative"
    UNSURE = "unsure"
    SKIPPED = "skipped"
    INVALID = "invalid"
    WITHDRAWN = "withdrawn"


VERDICTS = (Answer.POSITIVE, Answer.NEGATIVE, Answer.UNSURE)


@dataclass(frozen=True)
class Annotation:
    """One annotator's answer to a task, as Label Studio holds it."""

    id: int
    annotator: str
    answer: Answer
    given_at: str
    seconds_spent: float | None


@dataclass(frozen=True)
class Verdict:
    id: int
    segment: Segment
    annotator: str
    answer: Answer


@dataclass(frozen=True)
class Round:
    """A recogniser. It scores an embedding x as `weights @ x / |x| + bias`."""

    number: int
    weights: Floats
    bias: float
    seed: int
    last_verdict: int
    basis: str  # a digest of the examples and labels that it learnt from


@dataclass(frozen=True)
class Campaign:
    id: int
    plan: Plan
    metric: Metric
    targets: tuple[Target, ...]
    project: int
    project_created: str  # with the id, this tells our project from one on another server


@dataclass(frozen=True)
class Question:
    """A segment that a plan wants a verdict on."""

    target: Target
    segment: Segment
    example: int  # the nearest one, to show beside it
    round: int
    confidence: float


@dataclass(frozen=True)
class Task:
    key: str
    question: Question
    studio_id: int | None  # None until Label Studio is known to hold it
    opened: bool
