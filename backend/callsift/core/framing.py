"""How a workspace cuts its recordings into segments."""

from dataclasses import dataclass
from functools import cached_property

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Segment
from callsift.core.option_names import option
from callsift.core.units import SECOND

SLOWEST, FASTEST = 0.01, 100
_NUMBER_BITS = 32
# These two durations are as the encoder hears them.
_SHORTEST_TAIL_US = SECOND
_SHORTEST_STEP_SECONDS = 0.1


@dataclass(frozen=True)
class Framing:
    """The length and spacing of segments. Segment n starts at `n * step_us` of the original audio.

    Attributes:
        samples: The number of samples in one encoder input.
        heard_us: How long that input is to the encoder.
        overlap: The seconds that each segment shares with the next, as the encoder hears them.
        speed: The playback factor. Below 1 the audio is slowed, so a segment holds less of it.
    """

    samples: int
    heard_us: int
    overlap: float = 0
    speed: float = 1

    def __post_init__(self) -> None:
        most = round(self.heard_us / SECOND - _SHORTEST_STEP_SECONDS, 6)
        if not 0 <= self.overlap <= most:
            raise CallsiftError(f"{option('overlap')} must be from 0 to {most:g} seconds.")
        if not SLOWEST <= self.speed <= FASTEST:
            raise CallsiftError(
                f"{option('speed')} must be from {SLOWEST} to {FASTEST}. Below 1 slows the audio "
                "down."
            )

    @cached_property
    def length_us(self) -> int:
        """The length of a segment in the original audio."""
        return round(self.heard_us * self.speed)

    @cached_property
    def step_us(self) -> int:
        """The time from one segment's start to the next, in the original audio."""
        return round((self.heard_us - self.overlap * SECOND) * self.speed)

    @property
    def rate(self) -> float:
        """The number of the encoder's samples in a second of the original audio."""
        return self.samples * SECOND / self.length_us

    @property
    def reach(self) -> int:
        """The number of segments on each side that overlap a given one."""
        return (self.length_us - 1) // self.step_us

    def first_sample(self, number: int) -> int:
        """Return the sample at which a segment starts, in audio resampled to `rate`."""
        return (number * self.step_us * self.samples + self.length_us // 2) // self.length_us

    def number_from(self, time_us: int) -> int:
        """Return the number of the first segment that starts at or after a time."""
        return -(-time_us // self.step_us)

    def segments_in(self, duration_us: int) -> int:
        """Count the segments in a recording of this length.

        They run up to the first that reaches the end, which is left out if it is too short a tail.
        """
        last = max(0, self.number_from(duration_us - self.length_us))
        is_kept = not last or duration_us - last * self.step_us >= _SHORTEST_TAIL_US * self.speed
        return last + 1 if is_kept else last

    def segment(self, recording: int, number: int, duration_us: int) -> Segment:
        """Return the segment with this number, cut short if the recording ends within it."""
        start_us = number * self.step_us
        return Segment(recording, start_us, min(start_us + self.length_us, duration_us))

    def id_of(self, segment: Segment) -> int:
        """Return a segment's id. One that was cut another way gets the id that overlaps it most."""
        recording, start_us, end_us = segment
        number, rest = divmod(start_us, self.step_us)
        if rest or end_us - start_us > self.length_us:
            number = max(0, round((start_us + end_us - self.length_us) / 2 / self.step_us))
        return segment_id(recording, number)


def segment_id(recording: int, number: int) -> int:
    """Return a segment's id, which is permanent in a workspace and sorts by recording and time."""
    return (recording << _NUMBER_BITS) + number


IDS_PER_RECORDING = segment_id(1, 0)
"""The number of consecutive segment ids that are reserved for each recording."""
