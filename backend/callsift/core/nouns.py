"""The things that callsift talks about."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from callsift.core.errors import CallsiftError
from callsift.core.option_names import command
from callsift.core.spans import Span
from callsift.core.units import Floats
from callsift.core.zones import zone


@dataclass(frozen=True)
class Site:
    """The place of a recorder."""

    name: str
    latitude: float | None = None
    longitude: float | None = None
    timezone: str | None = None
    region: str | None = None


class RecordingRole(StrEnum):
    """What a recording is used for.

    Attributes:
        ARCHIVE: It is searched. No other role is.
        CLIP: It was imported with a label, to train on.
        REPLACED: Its file now holds other audio.
    """

    ARCHIVE = "archive"
    CLIP = "clip"
    REPLACED = "replaced"


@dataclass(frozen=True)
class Recording:
    """A stretch of audio, whatever file holds it.

    Attributes:
        fingerprint: The SHA-256 of its file, or None if its embeddings came without their audio.
        stamp: When it began. This has a UTC offset only if the recorder or the `clock` option gave
            one.
        clock_was_unset: Whether the stamp comes from a recorder whose clock was never set.
        duration_us: Its length, as far as it has been read.
        complete: Whether it has been read to its end.
        covered: The numbers of the segments that need no more work.
        damage: What was wrong with its audio, if anything.
    """

    id: int
    fingerprint: str | None
    path: Path
    site: Site
    stamp: datetime | None
    clock_was_unset: bool
    sample_rate: int | None
    duration_us: int
    complete: bool
    covered: tuple[Span, ...]
    role: RecordingRole
    damage: str | None

    @property
    def is_timed(self) -> bool:
        """Whether it has a start time that can be trusted."""
        return bool(self.stamp) and not self.clock_was_unset

    @property
    def is_only_utc(self) -> bool:
        """Whether it is stamped in UTC at a site with no time zone, so its local time is unknown.

        An offset other than UTC is taken as local, because someone chose to set it.
        """
        return not self.site.timezone and bool(self.stamp and self.stamp.utcoffset() == timedelta())

    def time_at(self, offset_us: int) -> datetime | None:
        """Return the time so far into the recording, unless its clock is unknown or was unset."""
        return (
            time_after(self.stamp, self.site, offset_us) if self.stamp and self.is_timed else None
        )

    def local_time(self, offset_us: int) -> datetime:
        """Return the local time so far into the recording, or raise if only UTC is known.

        The caller must first check `is_timed`.
        """
        assert self.stamp
        if self.is_only_utc:
            raise CallsiftError(
                f"The recordings of site '{self.site.name}' are stamped in UTC, so their local "
                "time is unknown. Give the site's zone with "
                f"{command('embed', 'FOLDER', timezone='Australia/Brisbane')} or in a table of "
                "sites; nothing is embedded twice."
            )
        return time_after(self.stamp, self.site, offset_us)


def time_after(stamp: datetime, site: Site, offset_us: int = 0) -> datetime:
    """Return the time `offset_us` after a stamp, in the site's time zone if it has one."""
    elapsed = timedelta(microseconds=offset_us)
    if not site.timezone:
        return stamp + elapsed
    local = zone(site.timezone)
    # The sum is done in UTC, because the clocks may change during a recording.
    return (stamp.replace(tzinfo=stamp.tzinfo or local).astimezone(UTC) + elapsed).astimezone(local)


class Segment(NamedTuple):
    """One encoder input: a recording's id, and the times within it."""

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
    """A sound class that is being looked for. Two targets are equal if their ids are."""

    id: int
    name: str = field(compare=False)
    taxon: str | None = field(default=None, compare=False)
    group: str | None = field(default=None, compare=False)
    instructions: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Example:
    """A clip of a target that the user supplied, taken from `start_us` of the file `source`."""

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
    """One annotator's answer for one target on one segment.

    Attributes:
        overrides: Whether an expert gave it in a review.
        campaign: The id of the campaign that asked, or None if the verdict was imported.
        hearing: 1 at first, and higher if the segment was asked about again.
    """

    id: int
    segment: Segment
    annotator: str
    answer: Answer
    overrides: bool = False
    campaign: int | None = None
    hearing: int = 1

    @property
    def opinion(self) -> tuple[Segment, str, bool, int]:
        """The key that a later verdict must share to replace this one. Otherwise both count."""
        return self.segment, self.annotator, self.overrides, self.hearing


@dataclass(frozen=True)
class Round:
    """A recogniser from one retraining. It scores an embedding x as `weights @ x / |x| + bias`.

    A score of 0, which is a confidence of 0.5, is its threshold.

    Attributes:
        last_verdict: The id of the newest verdict that it takes into account.
        basis: A digest of the examples and labels that it learnt from.
        examples: The ids of those examples.
        left_out: The annotators whose verdicts did not count.
        is_threshold_placed: False if there were too few labels, so that the threshold is a cautious
            guess.
    """

    number: int
    weights: Floats
    bias: float
    seed: int
    last_verdict: int
    basis: str
    examples: tuple[int, ...] = ()
    left_out: tuple[str, ...] = ()
    is_threshold_placed: bool = False


@dataclass(frozen=True)
class Question:
    """A segment that a plan wants a verdict on.

    Attributes:
        example: The id of the nearest example, to show beside the segment.
        merit: Its value to the scorer that ranked it. Higher is better.
        group: The number of its group, or in an audit of its stratum.
        hearing: 1 at first, and higher if the segment has been answered before.
    """

    target: Target
    segment: Segment
    example: int
    round: int
    confidence: float
    merit: float = 0
    group: int = 0
    hearing: int = 1


@dataclass(frozen=True)
class Task:
    """A question that has been put to Label Studio, or is about to be.

    Attributes:
        key: Its id in the catalogue, which also goes into the task's data.
        project: The catalogue's id for its project.
        opinions: How many annotators are asked.
        studio_id: Its id in Label Studio, or None until Label Studio is known to hold it.
        opened: Whether an annotator has opened it.
        answers: How many answers stand on it, skips included.
    """

    key: str
    project: int
    question: Question
    opinions: int
    studio_id: int | None
    opened: bool
    answers: int = 0
