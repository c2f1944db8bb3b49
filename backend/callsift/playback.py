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
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._framing = catalogue.framing
        self._top_hz = catalogue.encoder.top_hz / self._framing.speed
        self._context_us = round(SECOND * self._framing.speed)
        # A browser asks for a clip's picture and, more than once, for its audio.
        self.sound = lru_cache(maxsize=16)(self._with_context)

    def exactly(self, segment: Segment) -> Sound:
        recording = recordings.get(self._catalogue, segment.recording)
        if not files.is_playable(self._catalogue, recording):
            raise UnreadableAudioError(recording.path, "it has gone or changed since embedding")
        return read(recording.path, segment.start_us, segment.end_us)

    def picture(self, segment: Segment) -> bytes:
        sound, end_us = self.sound(segment), segment.start_us + self._framing.length_us
        axes = self._axes(
            segment.start_us - self._context_us, end_us + self._context_us, sound.rate
        )
        return spectrograms.draw(sound, axes, segment[1:])

    def example_picture(self, example: int, beside: Segment) -> bytes:
        """The two share a frequency axis, so that they can be compared by eye."""
        sound = examples.sound(self._catalogue, example)
        rate = recordings.get(self._catalogue, beside.recording).sample_rate or sound.rate
        return spectrograms.draw(
            sound, self._axes(sound.start_us, sound.start_us + self._framing.length_us, rate)
        )

    def caption(self, segment: Segment) -> str:
        recording = recordings.get(self._catalogue, segment.recording)
        time = recording.time_at(segment.start_us)
        place = f"{recording.path.name} at {clock_position(segment.start_us / SECOND)}"
        return " · ".join(
            filter(
                None, [recording.site.name, time.isoformat(" ", "seconds") if time else None, place]
            )
        )

    def _with_context(self, segment: Segment) -> Sound:
        start_us = max(0, segment.start_us - self._context_us)
        return self.exactly(Segment(segment.recording, start_us, segment.end_us + self._context_us))

    def _axes(self, start_us: int, end_us: int, rate: int) -> spectrograms.Axes:
        return spectrograms.Axes(start_us, end_us, min(rate / 2, self._top_hz), self._framing.speed)
