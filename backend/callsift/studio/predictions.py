"""What `/predict` says: a confidence for a campaign's task, or regions for a whole recording."""

import logging
import tempfile
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from callsift.audio.decoding import open_audio
from callsift.audio.segments import CutSegment, cut, padded
from callsift.core.concurrency import bounded_map, cores
from callsift.core.errors import CallsiftError, UnreadableAudioError
from callsift.core.nouns import Round, Target, Task
from callsift.core.spans import merged_with_scores
from callsift.core.text import label_key, quoted_list
from callsift.core.units import HOUR, SECOND, Floats
from callsift.encoders import is_usable
from callsift.learning.state import StoredTargetState
from callsift.ranking.scorers import confidences
from callsift.store import rounds, targets, verdicts
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from callsift.store.rows import Rows
from callsift.studio.client import Client, Json

log = logging.getLogger(__name__)

LARGEST_BYTES = 1_500_000_000
MOST_SEGMENTS = 4800  # Label Studio waits only 100 s for an answer.


def version(round_number: int) -> str:
    """Return the model version under which Label Studio shows a round."""
    return f"r{round_number}"


def newest_round(catalogue: Catalogue, chosen: Collection[Target]) -> int:
    """Return the highest round number of any of these targets, or 0 if none has a round."""
    latest = (rounds.latest(catalogue, target) for target in chosen)
    return max((each.number for each in latest if each), default=0)


class Recognisers:
    """The current round of each target, for one request."""

    def __init__(self, catalogue: Catalogue, archive: Archive) -> None:
        self._catalogue = catalogue
        self._archive = archive
        self._states: dict[Target, StoredTargetState] = {}

    def of(self, target: Target) -> StoredTargetState:
        """Return a target's state, which is read from the workspace only once."""
        if target not in self._states:
            self._states[target] = StoredTargetState(self._catalogue, self._archive, target)
        return self._states[target]

    def for_task(self, task: Task) -> Json:
        """Return the prediction for a campaign's task, with the current confidence as its score.

        Its result is always empty, because anything else would pre-select a verdict.
        """
        state = self.of(task.question.target)
        rows = state.archive.rows(state.archive.ids([task.question.segment]))
        [score] = confidences(state.train(), rows)
        return {"result": [], "score": score, "model_version": version(state.round.number)}


@dataclass(frozen=True)
class _Screen:
    """The names that a team's labelling screen uses, and the target of each of its labels."""

    labels_tag: str
    audio_tag: str
    audio_field: str
    labels: dict[str, Target]


class Prelabeller:
    """Marks calls in the recordings of a team's own project.

    Args:
        catalogue: Supplies the encoder and the targets.
        client: Talks to the Label Studio that holds the project.
        project: The project's id there.
        threshold: The least confidence that is marked.
    """

    def __init__(
        self, catalogue: Catalogue, client: Client, project: int, threshold: float
    ) -> None:
        self._catalogue = catalogue
        self._client = client
        self._project = project
        self._threshold = threshold
        self._framing = catalogue.framing
        self._one_at_a_time = threading.Lock()
        self.targets = list(self._fetch_screen().labels.values())
        self._encode = catalogue.encoder.load()

    def predict(self, data: Json, recognisers: Recognisers) -> Json:
        """Return the prediction for the task with this data: a region for each call in its audio.

        A failure gives an error and no result, because an empty result would read as "no calls".
        """
        try:
            screen = self._fetch_screen()
            link = data.get(screen.audio_field) or data.get("$undefined$")
            spans_us, rows = self._download_and_embed(str(link))
        except CallsiftError as error:
            cause = (
                f"Its audio cannot be read: {error.reason}."
                if isinstance(error, UnreadableAudioError)
                else error
            )
            log.warning("A task of project %d was not pre-labelled. %s", self._project, cause)
            return {"error": str(cause)}
        regions: list[Json] = []
        round_number = 0
        for label, target in screen.labels.items():
            trained = recognisers.of(target).train()
            round_number = max(round_number, trained.number)
            regions += [
                {
                    "from_name": screen.labels_tag,
                    "to_name": screen.audio_tag,
                    "type": "labels",
                    "value": {
                        "start": start_us / SECOND,
                        "end": end_us / SECOND,
                        "labels": [label],
                    },
                    "score": score,
                }
                for start_us, end_us, score in self._regions(trained, spans_us, rows)
            ]
        score = max((region["score"] for region in regions), default=0)
        return {"result": regions, "score": score, "model_version": version(round_number)}

    def _fetch_screen(self) -> _Screen:
        """Find the Labels tag of the project's screen that names at least one trained target."""
        tags = self._client.get(f"projects/{self._project}/")["parsed_label_config"]
        trained = {
            label_key(target.name): target
            for target in targets.every(self._catalogue)
            if verdicts.standing(self._catalogue, target)
        }
        for name, tag in tags.items():
            match tag:
                case {
                    "type": "Labels",
                    "to_name": [audio_tag],
                    "inputs": [{"type": "Audio", "value": field}],
                }:
                    keys = {label: label_key(label) for label in tag["labels"]}
                    labels = {label: trained[key] for label, key in keys.items() if key in trained}
                    if labels:
                        return _Screen(
                            labels_tag=name, audio_tag=audio_tag, audio_field=field, labels=labels
                        )
        names = quoted_list([target.name for target in trained.values()]) or "none has labels yet"
        raise CallsiftError(
            f"Project {self._project} needs Audio and Labels tags, with a label named after a "
            f"trained target ({names}). `callsift screen` prints such a screen."
        )

    def _download_and_embed(self, link: str) -> tuple[list[tuple[int, int]], Rows]:
        """Return the start and end of each usable segment of a task's audio, and its embedding."""

        def encode(piece: CutSegment) -> tuple[CutSegment, Floats | None]:
            if piece.samples is None:
                return piece, None
            return piece, self._encode(padded(piece.samples, self._framing.samples))

        longest_us = MOST_SEGMENTS * self._framing.step_us
        too_long = CallsiftError(f"It is longer than the limit of {longest_us / HOUR:g} hours.")
        spans_us, embeddings = [], []
        jobs = cores()
        with self._one_at_a_time, tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "audio")
            with path.open("wb") as file:
                self._client.download(link, file, LARGEST_BYTES)
            with open_audio(path) as audio, ThreadPoolExecutor(jobs) as pool:
                if audio.stated_duration_us > longest_us:
                    raise too_long
                pieces = cut(audio, self._framing)
                for piece, embedding in bounded_map(encode, pieces, pool, 4 * jobs):
                    if piece.number > MOST_SEGMENTS:
                        raise too_long
                    if embedding is not None and is_usable(embedding):
                        spans_us.append((piece.number * self._framing.step_us, piece.end_us))
                        embeddings.append(embedding)
        dimensions = self._catalogue.encoder.dimensions
        return spans_us, Rows.pack(np.array(embeddings, np.float32).reshape(-1, dimensions))

    def _regions(
        self, trained: Round, spans_us: list[tuple[int, int]], rows: Rows
    ) -> Iterator[tuple[int, int, float]]:
        """Merge the segments that reach the threshold into (start, end, confidence) regions."""
        scored = zip(spans_us, confidences(trained, rows), strict=True)
        return merged_with_scores(
            (*span, score) for span, score in scored if score >= self._threshold
        )
