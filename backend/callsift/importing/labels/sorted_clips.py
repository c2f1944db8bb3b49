"""Reading labels from folders of clips that have been sorted by ear."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from callsift.audio.decoding import open_audio
from callsift.audio.salience import strongest_call_start
from callsift.core.errors import CallsiftError, UnreadableAudioError
from callsift.core.framing import Framing
from callsift.core.nouns import Answer, Recording, RecordingRole
from callsift.core.option_names import option
from callsift.core.text import counted, fold, label_key
from callsift.core.units import SECOND
from callsift.embedding import pipeline
from callsift.embedding.discovery import FoundFiles, discover
from callsift.embedding.options import EmbedOptions
from callsift.formats import labels, tables
from callsift.formats.label_rows import ANSWERS, LabelRow
from callsift.importing.labels.importer import LabelImportOptions, targets_by_label
from callsift.importing.labels.match_by_path import PathMatcher
from callsift.store import targets
from callsift.store.catalogue import Catalogue

log = logging.getLogger(__name__)

# These are BirdNET-Analyzer's names for a folder whose clips are of no class.
_NO_CLASS = ("background", "noise", "other", "silence")


def read(
    catalogue: Catalogue, folder: Path, options: LabelImportOptions
) -> dict[Path, list[LabelRow]]:
    """Return the rows that each clip under `folder` stands for.

    Clips that are not in the archive are embedded to train on, and are never searched.
    """
    found = discover([folder])
    if not found.roots:
        raise CallsiftError(f"There are no label tables or audio clips in {folder}.")
    clips = _without_unsorted(list(found.roots), folder)
    rows_of = _rows_by_folder(catalogue, clips, folder, options)
    exported = _rows_of_exported_clips(folder, rows_of)
    rows_of = {path: rows for path, rows in rows_of.items() if path not in exported}
    known = targets_by_label(catalogue, options)
    wanted = [
        path
        for path, rows in rows_of.items()
        if any(label_key(name) in known for row in rows for name in row.names)
    ]
    embed_options = EmbedOptions(FoundFiles(dict.fromkeys(wanted, folder)), role=RecordingRole.CLIP)
    unreadable = pipeline.embed(catalogue, catalogue.encoder.load(), embed_options).unreadable
    for path, reason in (found.unreadable | unreadable).items():
        raise UnreadableAudioError(path, reason)

    matcher = PathMatcher(catalogue)
    framing = catalogue.framing
    for path in wanted:
        rows_of[path] = _with_times(rows_of[path], path, matcher.by_content(path), framing)
    return rows_of | exported


def _with_times(
    rows: list[LabelRow], clip: Path, recording: Recording | None, framing: Framing
) -> list[LabelRow]:
    """Return a clip's rows with the times that its answer applies to.

    A negative clip is negative throughout. In any other, only the strongest call is certain.
    """
    start_us = 0
    end_us = recording.duration_us if recording else 0
    if rows[0].answer != Answer.NEGATIVE:
        with open_audio(clip) as audio:
            nearest = round(strongest_call_start(audio, framing) / framing.step_us)
        number = min(nearest, framing.segments_in(end_us) - 1)
        _, start_us, end_us = framing.segment(0, number, end_us)
    return [replace(row, start_s=start_us / SECOND, end_s=end_us / SECOND) for row in rows]


def _without_unsorted(clips: list[Path], root: Path) -> list[Path]:
    """Return the clips that someone has sorted, and warn of the rest.

    The rest are the predictions of `export clips`, and any clip still lying beside positive/ or
    negative/. That is where BirdNET-Analyzer's review leaves the detections that nobody has
    reached.
    """
    folders = {path.parent for path in clips}
    unheard = {each for each in folders if fold(each.name) == "predicted"}
    being_sorted = {each.parent for each in folders - {root} if _answer_named(each.name)}
    unheard |= {each for each in being_sorted if not _answer_named(each.name)}
    if unsorted := [path for path in clips if path.parent in unheard]:
        log.warning(
            "Not imported, because nobody has sorted them: %s, such as %s. Move those that you "
            "have heard into positive/ or negative/.",
            counted(len(unsorted), "clip"),
            unsorted[0],
        )
    return [path for path in clips if path.parent not in unheard]


def _rows_of_exported_clips(
    folder: Path, rows_of: dict[Path, list[LabelRow]]
) -> dict[Path, list[LabelRow]]:
    """Return the rows of the clips that `export clips` cut, placed on their source recordings.

    Such a clip stands for its segment, whichever folder it is in now.
    """
    origins = {}
    for index in (each / labels.CLIPS_INDEX for each in (folder, *folder.parents[:2])):
        if index.exists() and (table := tables.read(index, {"clip", "source"}.issubset)):
            clip, source, start, end = map(table.column, ("clip", "source", "froms", "tos"))
            for row in table.rows():
                origins[Path(row.text(clip)).name] = (
                    row.text(source),
                    row.seconds(start),
                    row.seconds(end),
                )
    exported = {}
    for path, rows in rows_of.items():
        if path.name in origins:
            recording, start_s, end_s = origins[path.name]
            exported[path] = [
                replace(row, recording=recording, start_s=start_s, end_s=end_s) for row in rows
            ]
    return exported


def _rows_by_folder(
    catalogue: Catalogue, clips: list[Path], root: Path, options: LabelImportOptions
) -> dict[Path, list[LabelRow]]:
    """Return each clip's rows, still without times, from the names of its folders.

    The layouts are positive/ and negative/; LABEL/positive/; or LABEL/, -LABEL/ and noise/.
    """
    known = targets_by_label(catalogue, options)
    every_label = {*known, *(label_key(target.name) for target in targets.every(catalogue))}
    meanings = {path: _folder_meaning(path.parent, root, every_label) for path in clips}
    keys = {label_key(name) for names, _ in meanings.values() for name in (*names, root.name)}
    meant = {known[key] for key in keys & known.keys()} or set(known.values())
    needs_target = any(
        not names and answer != Answer.NEGATIVE for names, answer in meanings.values()
    )
    if needs_target and len(meant) != 1:
        raise CallsiftError(
            f"Say which target the clips in {root} are of, with {option('target')}."
        )
    return {
        path: [
            LabelRow(
                source=path,
                line=0,
                recording=str(path),
                start_s=0,
                end_s=0,
                names=each,
                answer=answer,
                is_verdict=True,
            )
            for each in ([names] if names else [(target.name,) for target in meant])
        ]
        for path, (names, answer) in meanings.items()
    }


def _folder_meaning(folder: Path, root: Path, known: set[str]) -> tuple[tuple[str, ...], Answer]:
    """Return the names of the label that a folder gives its clips, if any, and its answer."""
    parts = folder.relative_to(root).parts
    if not parts or (_answer_named(root.name) and not any(map(_answer_named, parts))):
        parts = (root.name, *parts)
    outer, *inner = parts
    names: tuple[str, ...] = ()
    if label_key(outer) not in known and _answer_named(outer):
        answers = set(map(_answer_named, parts)) - {None}
        is_clear = not any(known.intersection(map(label_key, _names(each))) for each in inner)
    else:
        names = _names(outer.removeprefix("-"))
        answers = set(map(_answer_named, inner)) - {None}
        if outer.startswith("-"):
            answers.add(Answer.NEGATIVE)
        # An unknown folder inside a target's is unclear: it could be "2024", but also "wrong".
        is_clear = bool(answers) or not inner or known.isdisjoint(map(label_key, names))
    if not is_clear or len(answers) > 1:
        raise CallsiftError(
            f"The names of the folders in {folder} do not say whether its clips are the call. Sort "
            "them into TARGET/positive/ and TARGET/negative/. Nothing was imported."
        )
    return names, next(filter(None, answers), Answer.POSITIVE)


def _names(label: str) -> tuple[str, ...]:
    """Return a label and its two parts, as BirdNET-Analyzer names a class Scientific_Common."""
    return label, *label.split("_", 1)


def _answer_named(folder: str) -> Answer | None:
    """Return the answer that a folder's name means, such as "positives" or "noise", or None."""
    name = re.sub(r"(?<=ive)s$", "", fold(re.sub("[-_]", " ", folder)))
    if name in _NO_CLASS:
        return Answer.NEGATIVE
    return ANSWERS.get(name) if len(name) > 1 else None
