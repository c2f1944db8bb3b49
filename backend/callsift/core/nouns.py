"""The things that callsift talks about."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from callsift.core.errors import CallsiftError
from callsift.core.option_names import Command
from callsift.core.spans import Span
from callsift.core.units import Floats
from callsift.core.zones import zone


@dataclass(frozen=True)
class Site:
    name: str
    latitude: float | None = None
    longitude: float | None = None
    timezone: str | None = None
    region: str | None = None


class RecordingRole(StrEnum):
    ARCHIVE = "archive"  # only these are searched
    CLIP = "clip"  # imported with a label, to train on
    REPLACED = "replaced"  # its file now holds other audio


@dataclass(frozen=True)
class Recording:
    id: int
    fingerprint: str | None  # None for embeddings that came without their audio
    path: Path
    site: Site
    stamp: datetime | None  # it has an offset only if the recorder or --clock gave one
    clock_was_unset: bool
    sample_rate: int | None
    duration_us: int  # as far as it has been read
    complete: bool  # read to its end
    covered: tuple[Span, ...]  # the numbers of the segments that need no more work
    role: RecordingRole
    damage: str | None

    @property
    def is_timed(self) -> bool:
        return bool(self.stamp) and not self.clock_was_unset

    @property
    def is_only_utc(self) -> bool:
        """Any other offset was set by someone who meant local time."""
        return not self.site.timezone and bool(self.stamp and self.stamp.utcoffset() == timedelta())

    def time_at(self, offset_us: int) -> datetime | None:
        """Return the time so far into the recording, unless its clock is unknown or was unset."""
        return (
            time_after(self.stamp, self.site, offset_us) if self.stamp and self.is_timed else None
        )

    def local_time(self, offset_us: int) -> datetime:
        """For a recording that `is_timed`."""
        assert self.stamp
        if self.is_only_utc:
            raise CallsiftError(
                f"The recordings of site '{self.site.name}' are stamped in UTC, so their local "
                "time is unknown. Give the site's zone with "
                f"{Command('embed', 'FOLDER', timezone='Australia/Brisbane')} or in a table of "
                "sites; nothing is embedded twice."
            )
        return time_after(self.stamp, self.site, offset_us)


def time_after(stamp: datetime, site: Site, offset_us: int = 0) -> datetime:
    """So long after a stamp, on the site's clock if that is known."""
    elapsed = timedelta(microseconds=offset_us)
    if not site.timezone:
        return stamp + elapsed
    local = zone(site.timezone)
    # By way of UTC, because the clocks may change during a recording.
    return (stamp.replace(tzinfo=stamp.tzinfo or local).astimezone(UTC) + elapsed).astimezone(local)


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
    name: str = field(compare=False)
    taxon: str | None = field(default=None, compare=False)
    group: str | None = field(default=None, compare=False)
    instructions: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Example:
    id: int
    name: str
    source: Path
    start_us: int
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
    note: str | None = None


class Verdict(NamedTuple):
    id: int
    segment: Segment
    annotator: str
    answer: Answer
    overrides: bool = False  # an expert gave it, in a review
    campaign: int | None = None  # None if it was imported
    hearing: int = 1  # It is above 1 if the segment was asked about again.

    @property
    def opinion(self) -> tuple[Segment, str, bool, int]:
        """A later verdict replaces an earlier one if this is the same, and else both count."""
        return self.segment, self.annotator, self.overrides, self.hearing


@dataclass(frozen=True)
class Round:
    """A recogniser. It scores an embedding x as `weights @ x / |x| + bias`.

    A score of 0, which is a confidence of 0.5, is its threshold.
    """

    number: int
    weights: Floats
    bias: float
    seed: int
    last_verdict: int
    basis: str  # a digest of the examples and labels that it learnt from
    examples: tuple[int, ...] = ()
    left_out: tuple[str, ...] = ()  # annotators
    is_threshold_placed: bool = False  # With too few labels, the threshold is a cautious guess.


@dataclass(frozen=True)
class Question:
    """A segment that a plan wants a verdict on."""

    target: Target
    segment: Segment
    example: int  # the nearest one, to show beside it
    round: int
    confidence: float
    merit: float = 0  # by what ranked it; higher is better
    group: int = 0
    hearing: int = 1  # It is above 1 if the segment has been answered before.


@dataclass(frozen=True)
class Task:
    key: str
    project: int
    question: Question
    opinions: int
    studio_id: int | None  # None until Label Studio is known to hold it
    opened: bool
    answers: int = 0
