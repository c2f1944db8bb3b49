"""Clips to listen to."""

from collections.abc import Iterator

import numpy as np

from callsift.audio import clips, spectrograms
from callsift.core.errors import CallsiftError, MissingDataError
from callsift.core.nouns import Segment
from callsift.core.option_names import command
from callsift.core.units import Floats
from callsift.learning.state import TargetState
from callsift.playback import Playback
from callsift.ranking.scorers import confidence_of, recogniser
from callsift.reporting.document import Clip, Gallery, Item, Text
from callsift.store import verdicts
from callsift.store.catalogue import Catalogue

_CLIPS_PER_GALLERY = 6


def describe(catalogue: Catalogue, state: TargetState, held_out: Floats | None) -> Iterator[Item]:
    """Yield galleries of the best positives, the hardest negatives and the disputed labels.

    Args:
        catalogue: Supplies the audio, and the verdicts' notes.
        state: The target, with its labels and its recogniser.
        held_out: Each label's mean score from recognisers that did not train on it, or NaN where
            there is none. Its shape is (labels,). It is None if the labels could not be split.
    """
    if not state.has_labels:
        raise MissingDataError(
            "There are no labelled clips yet.", command("label", state.target.name)
        )
    segments, is_target = state.archive.segments(state.ids), state.is_target
    scores = recogniser(state.round).merits(state.archive.rows(state.ids))[:, 0]
    # A recogniser seldom disputes a label that it trained on.
    fair_scores = scores if held_out is None else np.where(np.isnan(held_out), scores, held_out)
    details = verdicts.details(catalogue, state.target)
    playback = Playback(catalogue)
    latest_details = {
        state.archive.framing.id_of(verdict.segment): details[verdict.id]
        for verdict in state.verdicts
    }

    def clip(segment: Segment, is_positive: bool, score: float) -> Clip:
        label = "positive" if is_positive else "negative"
        confidence = float(confidence_of(score))
        caption = f"{label}, confidence {confidence:.2f} · {playback.caption(segment)}"
        detail = latest_details[state.archive.framing.id_of(segment)]
        try:
            picture = spectrograms.thumbnail(playback.picture(segment))
            sound = clips.normalised_mp3(playback.sound(segment), catalogue.framing.speed)
        except CallsiftError:
            return Clip(caption, detail.note, picture=None, sound=None, link=detail.link)
        return Clip(caption, detail.note, picture=picture, sound=sound, link=detail.link)

    wrongness = np.where(is_target, -fair_scores, fair_scores)
    # Each gallery has a priority for every label, and the scores to show. A label whose priority
    # is minus infinity does not belong in it.
    galleries = {
        "Best confirmed detections": (np.where(is_target, scores, -np.inf), scores),
        "Hardest negatives": (np.where(is_target, -np.inf, scores), scores),
        "Labels that the recogniser disputes": (
            np.where(wrongness > 0, wrongness, -np.inf),
            fair_scores,
        ),
    }
    for caption, (priority, shown_scores) in galleries.items():
        best = np.argsort(-priority, kind="stable")[:_CLIPS_PER_GALLERY]
        indices = [index for index in best if np.isfinite(priority[index])]
        chosen = [clip(segments[index], is_target[index], shown_scores[index]) for index in indices]
        yield Gallery(caption, chosen) if chosen else Text(f"{caption}: none.")
    if held_out is not None and (wrongness > 0).any():
        yield Text("A disputed label's confidence is from recognisers that did not train on it.")
