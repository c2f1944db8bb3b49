"""A segment as people hear and see it, with some context on each side."""

from functools import lru_cache

from callsift.audio import spectrograms
from callsift.audio.decoding import read
from callsift.core.errors import UnreadableAudioError
from callsift.core.nouns import Segment, Sound
from callsift.core.units import SECOND, clock_position
from callsift.store import examples, files, recordings
from callsift.store.catalogue import Catalogue


class Playback:
    """The source of the audio, spectrograms and captions for a workspace's segments.

    Attributes:
        sound: A cached function that returns a segment's audio with context on each side.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._framing = catalogue.framing
        self._top_hz = catalogue.encoder.top_hz / self._framing.speed
        self._context_us = round(SECOND * self._framing.speed)
        # A browser asks for a clip's picture and, more than once, for its audio.
        self.sound = lru_cache(maxsize=16)(self._with_context)

    def without_context(self, segment: Segment) -> Sound:
        """Read a segment's audio, with no context around it."""
        recording = recordings.get(self._catalogue, segment.recording)
        if not files.is_playable(self._catalogue, recording):
            raise UnreadableAudioError(recording.path, "it has gone or changed since embedding")
        return read(recording.path, segment.start_us, segment.end_us)

    def picture(self, segment: Segment) -> bytes:
        """Draw a segment's spectrogram as a PNG, with a box that marks it off from its context."""
        sound = self.sound(segment)
        end_us = segment.start_us + self._framing.length_us
        axes = self._axes(
            segment.start_us - self._context_us, end_us + self._context_us, sound.rate
        )
        return spectrograms.draw(sound, axes, box_us=(segment.start_us, segment.end_us))

    def example_picture(self, example: int, beside: Segment) -> bytes:
        """Draw the spectrogram of the example with this id, as a PNG.

        It has the same frequency axis as the segment `beside`, so that they can be compared by eye.
        """
        sound = examples.sound(self._catalogue, example)
        rate = recordings.get(self._catalogue, beside.recording).sample_rate or sound.rate
        axes = self._axes(sound.start_us, sound.start_us + self._framing.length_us, rate)
        return spectrograms.draw(sound, axes)

    def caption(self, segment: Segment) -> str:
        """Write a line with a segment's site, its time if known, and its place in its file."""
        recording = recordings.get(self._catalogue, segment.recording)
        time = recording.time_at(segment.start_us)
        place = f"{recording.path.name} at {clock_position(segment.start_us / SECOND)}"
        parts = [recording.site.name, time.isoformat(" ", "seconds") if time else None, place]
        return " · ".join(part for part in parts if part)

    def _with_context(self, segment: Segment) -> Sound:
        start_us = max(0, segment.start_us - self._context_us)
        return self.without_context(
            Segment(segment.recording, start_us, segment.end_us + self._context_us)
        )

    def _axes(self, start_us: int, end_us: int, rate: int) -> spectrograms.Axes:
        top_hz = min(rate / 2, self._top_hz)
        return spectrograms.Axes(start_us, end_us, top_hz=top_hz, speed=self._framing.speed)
