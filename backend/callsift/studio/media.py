"""What a task shows: its data, its signed links, and the clips and pictures behind them."""

from callsift.audio import clips
from callsift.core.nouns import Question, Task
from callsift.core.units import SECOND
from callsift.playback import Playback
from callsift.store import examples, recordings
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


class Media:
    """Makes the data of tasks, and the clips and pictures that their links lead to.

    Args:
        catalogue: Holds the recordings and the examples.
        secret: Signs the links.
        base_url: The backend's address, as browsers reach it.
    """

    def __init__(self, catalogue: Catalogue, secret: Secret, base_url: str) -> None:
        self._catalogue = catalogue
        self._speed = catalogue.framing.speed
        self._playback = Playback(catalogue)
        self._secret = secret
        self._base_url = base_url

    def data(self, task: Task, *, blind: bool) -> Json:
        """Return a task's data. A blind task has no hint of its score."""
        question = task.question
        hints: Json = {} if blind else {"round": question.round}
        # At a later hearing, the confidence would betray the first verdict.
        if not blind and question.hearing == 1:
            hints["confidence"] = question.confidence
        recording = recordings.get(self._catalogue, question.segment.recording)
        return {
            "target": question.target.name,
            **hints,
            "site": recording.site.name,
            "file": str(recording.path),
            "start_s": question.segment.start_us / SECOND,
            "end_s": question.segment.end_us / SECOND,
            "caption": self._playback.caption(question.segment),
            "key": task.key,
            **self.changeable(task),
        }

    def changeable(self, task: Task) -> dict[str, str]:
        """Return the parts of a task's data that can go out of date."""
        target, key = task.question.target, task.key
        links = {
            field: f"{self._base_url}/media/{key}/{self._secret.sign(f'{key}/{name}')}/{name}"
            for field, name in _FIELDS.items()
        }
        return {"target": target.name, "instructions": target.instructions or "", **links}

    def is_signed(self, key: str, signature: str, name: str) -> bool:
        """Say whether the link to a task's file `name` has the right signature."""
        return self._secret.is_signed(f"{key}/{name}", signature)

    def render(self, question: Question, name: str) -> bytes:
        """Return the WAV or PNG file with this name, for a question's clip or its example."""
        match name:
            case "clip.wav":
                return clips.normalised_wav(self._playback.sound(question.segment), self._speed)
            case "example.wav":
                sound = examples.sound(self._catalogue, question.example)
                return clips.normalised_wav(sound, self._speed)
            case "example.png":
                return self._playback.example_picture(question.example, question.segment)
        return self._playback.picture(question.segment)
