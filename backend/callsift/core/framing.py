"""How a workspace cuts its recordings into segments."""

from dataclasses import dataclass
from functools import cached_property

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Segment
from callsift.core.option_names import option
from callsift.core.units import SECOND

_SHORTEST_TAIL_US = SECOND  # as the encoder hears it
SLOWEST, FASTEST = 0.01, 100
_SHORTEST_STEP = 0.1  # seconds, as the encoder hears them
_NUMBER_BITS = 32


@dataclass(frozen=True)
class Framing:
    """Segment n starts at exactly `n * step_us` of the original audio."""

    samples: int  # in one encoder input
    heard_us: int  # how long that is to the encoder
    overlap: float = 0  # seconds, as the encoder hears them
    speed: float = 1  # below 1 the audio is slowed, so a segment holds less of it

    def __post_init__(self) -> None:
        most = round(self.heard_us / SECOND - _SHORTEST_STEP, 6)
        if not 0 <= self.overlap <= most:
            raise CallsiftError(f"{option('overlap')} must be from 0 to {most:g} seconds.")
        if not SLOWEST <= self.speed <= FASTEST:
            raise CallsiftError(
                f"{option('speed')} must be from {SLOWEST} to {FASTEST}. Below 1 slows the audio "
                "down."
            )

    @cached_property
    def length_us(self) -> int:
        return round(self.heard_us * self.speed)

    @cached_property
    def step_us(self) -> int:
        return round((self.heard_us - self.overlap * SECOND) * self.speed)

    @property
    def rate(self) -> float:
        """The encoder's samples in a second of the original audio."""
        return self.samples * SECOND / self.length_us

    @property
    def reach(self) -> int:
        """How many segments on each side overlap a given one."""
        return (self.length_us - 1) // self.step_us

    def first_sample(self, number: int) -> int:
        return (number * self.step_us * self.samples + self.length_us // 2) // self.length_us

    def number_from(self, time_us: int) -> int:
        """Of the first segment that starts then or later."""
        return -(-time_us // self.step_us)

    def segments_in(self, duration_us: int) -> int:
        """Up to the first that reaches the end, unless that is a tail too short to keep."""
        last = max(0, self.number_from(duration_us - self.length_us))
        is_kept = not last or duration_us - last * self.step_us >= _SHORTEST_TAIL_US * self.speed
        return last + is_kept

    def segment(self, recording: int, number: int, duration_us: int) -> Segment:
        start_us = number * self.step_us
        return Segment(recording, start_us, min(start_us + self.length_us, duration_us))

    def id_of(self, segment: Segment) -> int:
        """For one that was cut some other way, the segment that overlaps it most."""
        recording, start_us, end_us = segment
        number, rest = divmod(start_us, self.step_us)
        if rest or end_us - start_us > self.length_us:
            number = max(0, round((start_us + end_us - self.length_us) / 2 / self.step_us))
        return segment_id(recording, number)


def segment_id(recording: int, number: int) -> int:
    """Permanent within a workspace, and in the order of recording and then time."""
    return (recording << _NUMBER_BITS) + number


IDS_A_RECORDING = segment_id(1, 0)
