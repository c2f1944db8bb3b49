"""Marks from folders of clips that have been sorted by ear."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from callsift.audio.decoding import open_audio
from callsift.audio.salience import strongest_call_start
from callsift.core.errors import CallsiftError, UnreadableAudioError
from callsift.core.nouns import Answer, RecordingRole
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

# BirdNET-Analyzer's names for a folder of none of the classes.
_NO_CLASS = ("background", "noise", "other", "silence")


def read(
    catalogue: Catalogue, folder: Path, reading: LabelImportOptions
) -> dict[Path, list[LabelRow]]:
    """Clips that are not in the archive are embedded to train on, and never searched."""
    found = discover([folder])
    if not found.roots:
        raise CallsiftError(f"There are no label tables or audio clips in {folder}.")
    marks = _sorted(catalogue, _heard(list(found.roots), folder), folder, reading)
    exported = _exported(folder, marks)
    marks = {path: its for path, its in marks.items() if path not in exported}
    known = targets_by_label(catalogue, reading)
    wanted = [
        p for p, its in marks.items() if any(label_key(n) in known for m in its for n in m.names)
    ]
    order = EmbedOptions(FoundFiles(dict.fromkeys(wanted, folder)), role=RecordingRole.CLIP)
    unreadable = pipeline.embed(catalogue, catalogue.encoder.load(), order).unreadable
    for path, reason in (found.unreadable | unreadable).items():
        raise UnreadableAudioError(path, reason)

    locator, framing = PathMatcher(catalogue), catalogue.framing
    for path in wanted:
        recording = locator.by_content(path)
        start_us, end_us = 0, recording.duration_us if recording else 0
        # A negative clip is negative throughout. Of a positive one, only its best call is sure.
        if marks[path][0].answer != Answer.NEGATIVE:
            with open_audio(path) as audio:
                nearest = round(strongest_call_start(audio, framing) / framing.step_us)
            number = min(nearest, framing.segments_in(end_us) - 1)
            _, start_us, end_us = framing.segment(0, number, end_us)
        marks[path] = [
            replace(m, start_s=start_us / SECOND, end_s=end_us / SECOND) for m in marks[path]
        ]
    return marks | exported


def _heard(clips: list[Path], root: Path) -> list[Path]:
    """Less the predictions of `export clips`, and any still lying beside positive/ or negative/.

    That is where BirdNET-Analyzer's review leaves the detections that nobody has reached.
    """
    folders = {path.parent for path in clips}
    unheard = {each for each in folders if fold(each.name) == "predicted"}
    begun = {each.parent for each in folders - {root} if _answer_named(each.name)}
    unheard |= {each for each in begun if not _answer_named(each.name)}
    if left := [path for path in clips if path.parent in unheard]:
        log.warning(
            "Not imported, because nobody has sorted them: %s, such as %s. Move those that you "
            "have heard into positive/ or negative/.",
            *(counted(len(left), "clip"), left[0]),
        )
    return [path for path in clips if path.parent not in unheard]


def _exported(folder: Path, marks: dict[Path, list[LabelRow]]) -> dict[Path, list[LabelRow]]:
    """A clip that `export clips` cut stands for its segment, whichever folder it is in now."""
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
    return {
        path: [replace(mark, recording=at[0], start_s=at[1], end_s=at[2]) for mark in its]
        for path, its in marks.items()
        if (at := origins.get(path.name))
    }


def _sorted(
    catalogue: Catalogue, clips: list[Path], root: Path, reading: LabelImportOptions
) -> dict[Path, list[LabelRow]]:
    """By their folders: positive/ and negative/, LABEL/positive/, or LABEL/, -LABEL/ and noise/."""
    known = targets_by_label(catalogue, reading)
    every = {*known, *(label_key(target.name) for target in targets.every(catalogue))}
    named = {path: _meaning(path.parent, root, every) for path in clips}
    keys = {label_key(name) for names, _ in named.values() for name in (*names, root.name)}
    meant = {known[key] for key in keys & known.keys()} or set(known.values())
    if len(meant) != 1 and any(not n and answer != Answer.NEGATIVE for n, answer in named.values()):
        raise CallsiftError(
            f"Say which target the clips in {root} are of, with {option('target')}."
        )
    return {
        path: [
            LabelRow(path, 0, str(path), 0, 0, each, answer, is_verdict=True)
            for each in ([names] if names else [(target.name,) for target in meant])
        ]
        for path, (names, answer) in named.items()
    }


def _meaning(folder: Path, root: Path, known: set[str]) -> tuple[tuple[str, ...], Answer]:
    """The names of the label of a folder's clips, if it gives one, and the answer."""
    parts = folder.relative_to(root).parts
    if not parts or (_answer_named(root.name) and not any(map(_answer_named, parts))):
        parts = (root.name, *parts)
    outer, *inner = parts
    names: tuple[str, ...] = ()
    if label_key(outer) not in known and _answer_named(outer):
        answers = set(map(_answer_named, parts)) - {None}
        is_clear = not any(known.intersection(map(label_key, _names(each))) for each in inner)
    else:
        names, answers = _names(outer.removeprefix("-")), set(map(_answer_named, inner)) - {None}
        answers |= {Answer.NEGATIVE} if outer.startswith("-") else set()
        # A folder inside a target's may as well be "wrong" as "2024".
        is_clear = bool(answers) or not inner or known.isdisjoint(map(label_key, names))
    if not is_clear or len(answers) > 1:
        raise CallsiftError(
            f"The names of the folders in {folder} do not say whether its clips are the call. Sort "
            "them into TARGET/positive/ and TARGET/negative/. Nothing was imported."
        )
    return names, next(filter(None, answers), Answer.POSITIVE)


def _names(label: str) -> tuple[str, ...]:
    """BirdNET-Analyzer names a class Scientific_Common."""
    return label, *label.split("_", 1)


def _answer_named(folder: str) -> Answer | None:
    name = re.sub(r"(?<=ive)s$", "", fold(re.sub("[-_]", " ", folder)))
    if name in _NO_CLASS:
        return Answer.NEGATIVE
    return ANSWERS.get(name) if len(name) > 1 else None
