"""Exporting segments as WAV files, in a folder for each target and label."""

import logging
from collections.abc import Iterator, Mapping

from callsift.audio import clips
from callsift.core.errors import CallsiftError, UnreadableAudioError
from callsift.core.files import write_atomically
from callsift.core.nouns import Answer, Recording, Segment, Target
from callsift.core.option_names import option
from callsift.core.text import counted
from callsift.core.units import SECOND
from callsift.exporting.detections import Detections
from callsift.exporting.models import class_name
from callsift.exporting.request import ExportRequest
from callsift.formats import spreadsheets
from callsift.formats.file_names import safe_name, unique_names
from callsift.formats.labels import CLIPS_INDEX
from callsift.playback import Playback
from callsift.store import recordings

log = logging.getLogger(__name__)

_Clip = tuple[Target, Segment, str]
"""A clip's target, its segment, and its kind: "positive", "negative" or "predicted"."""


def write(request: ExportRequest) -> str:
    """Write the labelled clips, the predicted ones if there is a threshold, and an index."""
    _check_options(request)
    folder = request.fresh_folder(CLIPS_INDEX)
    chosen = list(_labelled(request))
    summary = ""
    if request.threshold is not None:
        found = Detections(request)
        chosen += [
            (each.target, each.segment, "predicted")
            for each in found
            if each.label != Answer.POSITIVE
        ]
        summary = found.summary()
    sources = recordings.by_id(request.catalogue, (segment.recording for _, segment, _ in chosen))
    stems = unique_names(_file_stems(request, chosen, sources))

    playback = Playback(request.catalogue)
    index = []
    for (target, segment, kind), stem in zip(chosen, stems, strict=True):
        try:
            content = clips.original_wav(playback.without_context(segment))
        except UnreadableAudioError:
            continue
        with write_atomically(folder / f"{stem}.wav") as file:
            file.write(content)
        start_s, end_s = segment.start_us / SECOND, segment.end_us / SECOND
        source = sources[segment.recording]
        index.append((f"{stem}.wav", target.name, kind, source.path, start_s, end_s))
    spreadsheets.write(
        folder / CLIPS_INDEX, ["clip", "target", "kind", "source", "from_s", "to_s"], index
    )
    if missing := len(chosen) - len(index):
        log.warning("Left out because their audio is not connected: %s.", counted(missing, "clip"))
    return f"Wrote {counted(len(index), 'clip')} to {folder}. {summary}".strip()


def _check_options(request: ExportRequest) -> None:
    """Refuse options that cannot go together."""
    if request.merge and request.threshold is None:
        raise CallsiftError(
            f"Only predicted clips are joined, so {option('merge', True)} needs "
            f"{option('threshold')}."
        )
    if request.layout == "birdnet" and request.threshold is not None:
        raise CallsiftError(
            f"The training layout holds only labelled clips, so it takes no {option('threshold')}."
        )


def _file_stems(
    request: ExportRequest, chosen: list[_Clip], sources: Mapping[int, Recording]
) -> Iterator[str]:
    """Yield each clip's path within the export's folder, without its extension."""
    for_training = request.layout == "birdnet"
    targets = [state.target for state in request.states]
    titles = (class_name(each) if for_training else each.name for each in targets)
    classes = dict(zip(targets, unique_names(map(safe_name, titles)), strict=True))
    for target, segment, kind in chosen:
        if not for_training:
            folder = f"{classes[target]}/{kind}"
        elif kind == Answer.POSITIVE:
            folder = classes[target]
        else:
            # One target's negative may be another's call, so with several it is not background.
            folder = "background" if len(targets) == 1 else f"-{classes[target]}"
        source = sources[segment.recording]
        times = f"{segment.start_us / SECOND:.10g}s-{segment.end_us / SECOND:.10g}s"
        yield f"{folder}/{safe_name(source.site.name)}__{safe_name(source.path.stem)}__{times}"


def _labelled(request: ExportRequest) -> Iterator[_Clip]:
    """Yield the positives in the selection, and the negatives unless `confirmed` is set."""
    wanted = (Answer.POSITIVE,) if request.confirmed else (Answer.POSITIVE, Answer.NEGATIVE)
    pool = request.pool()
    for state in request.states:
        labelled = sorted(state.labels.items())
        groups = pool.groups_of(state.archive.ids(segment for segment, _ in labelled))
        for (segment, label), group in zip(labelled, groups, strict=True):
            if label in wanted and group >= 0:
                yield state.target, segment, label
