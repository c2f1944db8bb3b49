"""Clips to listen to."""

from collections.abc import Iterator

import numpy as np

from callsift.audio import clips, spectrograms
from callsift.core.errors import CallsiftError, MissingDataError
from callsift.core.nouns import Segment
from callsift.core.option_names import Command
from callsift.core.units import Floats
from callsift.learning.state import TargetState
from callsift.playback import Playback
from callsift.ranking.scorers import confidence_of, recogniser
from callsift.reporting.document import Clip, Gallery, Item, Text
from callsift.store import verdicts
from callsift.store.catalogue import Catalogue

_EACH = 6


def describe(catalogue: Catalogue, state: TargetState, held_out: Floats | None) -> Iterator[Item]:
    if not state.has_labels:
        raise MissingDataError(
            "There are no labelled clips yet.", Command("label", state.target.name)
        )
    segments, is_target = state.archive.segments(state.ids), state.is_target
    scores = recogniser(state.round).merits(state.archive.rows(state.ids))[:, 0]
    # A recogniser seldom disputes a label that it trained on.
    fair = scores if held_out is None else np.where(np.isnan(held_out), scores, held_out)
    details, playback = verdicts.details(catalogue, state.target), Playback(catalogue)
    last = {
        state.archive.framing.id_of(verdict.segment): details[verdict.id]
        for verdict in state.verdicts
    }

    def clip(segment: Segment, label: bool, score: float) -> Clip:
        caption = (
            f"{'positive' if label else 'negative'}, confidence {float(confidence_of(score)):.2f}"
        )
        caption += f" · {playback.caption(segment)}"
        its = last[state.archive.framing.id_of(segment)]
        try:
            picture = spectrograms.thumbnail(playback.picture(segment))
            sound = clips.normalised_mp3(playback.sound(segment), catalogue.framing.speed)
        except CallsiftError:
            return Clip(caption, its.note, None, None, its.link)
        return Clip(caption, its.note, picture, sound, its.link)

    wrongness = np.where(is_target, -fair, fair)
    galleries = {
        "Best confirmed detections": (np.where(is_target, scores, -np.inf), scores),
        "Hardest negatives": (np.where(is_target, -np.inf, scores), scores),
        "Labels that the recogniser disputes": (np.where(wrongness > 0, wrongness, -np.inf), fair),
    }
    for caption, (interest, shown) in galleries.items():
        places = [
            p for p in np.argsort(-interest, kind="stable")[:_EACH] if np.isfinite(interest[p])
        ]
        chosen = [clip(segments[place], is_target[place], shown[place]) for place in places]
        yield Gallery(caption, chosen) if chosen else Text(f"{caption}: none.")
    if held_out is not None and (wrongness > 0).any():
        yield Text("A disputed label's confidence is from recognisers that did not train on it.")
