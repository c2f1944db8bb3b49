"""What a task shows: its data, its signed links, and the clips and pictures behind them."""

from functools import lru_cache

from callsift.audio import clips, spectrograms
from callsift.audio.decoding import read
from callsift.core.errors import UnreadableAudioError
from callsift.core.nouns import Question, Segment, Sound, Task
from callsift.core.units import SECOND, clock
from callsift.store import examples, files, recordings
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Json
from callsift.studio.secret import Secret

PICTURE = "clip.png"
_FIELDS = {
    "audio": "clip.wav",
    "picture": PICTURE,
    "example_audio": "example.wav",
    "example_picture": "example.png",
}
_CONTEXT_US = SECOND


class Media:
    def __init__(self, catalogue: Catalogue, secret: Secret, base_url: str) -> None:
        self._catalogue = catalogue
        self._encoder = catalogue.encoder
        self._framing = catalogue.framing
        self._context_us = round(_CONTEXT_US * self._framing.speed)
        self._secret = secret
        self.base_url = base_url
        # A browser asks for a clip's picture and, more than once, for its audio.
        self._clip = lru_cache(maxsize=16)(self._read_clip)

    def data(self, task: Task, *, blind: bool) -> Json:
        """A blind task gives no hint of its score."""
        question = task.question
        _, start_us, end_us = question.segment
        recording = recordings.get(self._catalogue, question.segment.recording)
        time = recording.time_at(start_us)
        place = f"{recording.path.name} at {clock(start_us / SECOND)}"
        when = time.isoformat(" ", "seconds") if time else None
        return {
            "target": question.target.name,
            **({} if blind else {"round": question.round, "confidence": question.confidence}),
            "site": recording.site.name,
            "file": str(recording.path),
            "start_s": start_us / SECOND,
            "end_s": end_us / SECOND,
            "caption": " · ".join(filter(None, [recording.site.name, when, place])),
            "key": task.key,
            **self.changeable(task),
        }

    def changeable(self, task: Task) -> dict[str, str]:
        """What can go out of date in a task's data."""
        target, key = task.question.target, task.key
        links = {
            field: f"{self.base_url}/media/{key}/{self._secret.sign(f'{key}/{name}')}/{name}"
            for field, name in _FIELDS.items()
        }
        return {"target": target.name, "instructions": target.instructions or "", **links}

    def is_signed(self, key: str, signature: str, name: str) -> bool:
        return self._secret.signed(f"{key}/{name}", signature)

    def render(self, question: Question, name: str) -> bytes:
        box: tuple[int, int] | None
        if name.startswith("clip"):
            sound, box = self._clip(question.segment), question.segment[1:]
            start_us, context_us = question.segment.start_us, self._context_us
        else:
            sound, box = examples.sound(self._catalogue, question.example), None
            start_us, context_us = sound.start_us, 0
        if name.endswith(".wav"):
            return clips.playable(sound, self._framing.speed)
        # The clip and its example share a frequency axis, so that they can be compared by eye.
        rate = recordings.get(self._catalogue, question.segment.recording).sample_rate
        speed, end_us = self._framing.speed, start_us + self._framing.length_us + context_us
        top_hz = min((rate or sound.rate) / 2, self._encoder.top_hz / speed)
        axes = spectrograms.Axes(start_us - context_us, end_us, top_hz, speed)
        return spectrograms.draw(sound, axes, box)

    def _read_clip(self, segment: Segment) -> Sound:
        recording = recordings.get(self._catalogue, segment.recording)
        if not files.is_playable(self._catalogue, recording):
            raise UnreadableAudioError(recording.path, "it has gone or changed since embedding")
        start_us = max(0, segment.start_us - self._context_us)
        return read(recording.path, start_us, segment.end_us + self._context_us)
