"""Gathering marks from tables, or from folders of clips that have been sorted by ear."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from callsift.audio.decoding import open_audio
from callsift.audio.salience import strongest
from callsift.core.errors import CallsiftError, UnreadableAudioError
from callsift.core.nouns import Answer, Role
from callsift.core.text import fold, label_key
from callsift.core.units import SECOND
from callsift.formats import labels, tables
from callsift.formats.marks import ANSWERS, Mark
from callsift.ingest import embedding
from callsift.ingest.discovery import AUDIO, Discovery, discover, existing
from callsift.ingest.imported_labels import Reading, targets_by_label
from callsift.ingest.locating import Locator
from callsift.store.catalogue import Catalogue

log = logging.getLogger(__name__)

# BirdNET-Analyzer's names for a folder of none of the classes.
_NO_CLASS = ("background", "noise", "other", "silence")


def gather(
    catalogue: Catalogue, given: Path, recording: Path | None, reading: Reading
) -> dict[Path, list[Mark]]:
    """By the file that they came from."""
    path = existing(given)
    if path.is_file() and AUDIO.search(path.name):
        raise CallsiftError(f"{given} is audio. Give a table, or the folder of your sorted clips.")
    found = _tables(path)
    if path.is_dir() and not any(found.values()):
        return _clips(catalogue, path, reading)
    if not recording:
        return found
    if len({(mark.source, mark.recording) for its in found.values() for mark in its}) > 1:
        raise CallsiftError("--recording is for one table, which is about one recording.")
    named = str(recording.expanduser().absolute())
    # A table without rows is known only by its name, so it takes that of its recording.
    return {
        table if its else Path(named): [replace(m, recording=named) for m in its]
        for table, its in found.items()
    }


def _tables(path: Path) -> dict[Path, list[Mark]]:
    found = {}
    for table in discover([path], labels.NAMES).roots:
        try:
            found[table] = labels.read(table)
        except labels.NotLabelsError:
            if table == path:
                raise
            log.info("Passed over %s, which holds no labels.", table)
    return found


def _clips(catalogue: Catalogue, folder: Path, reading: Reading) -> dict[Path, list[Mark]]:
    """Clips that are not in the archive are embedded to train on, and never searched."""
    found = discover([folder])
    if not found.roots:
        raise CallsiftError(f"There are no label tables or audio clips in {folder}.")
    # `export clips` puts there what nobody has heard.
    heard = [path for path in found.roots if "predicted" not in map(fold, path.parts[-2:-1])]
    marks = _sorted(catalogue, heard, folder, reading)
    exported = _exported(folder, marks)
    marks = {path: its for path, its in marks.items() if path not in exported}
    known = targets_by_label(catalogue, reading)
    wanted = [
        p for p, its in marks.items() if any(label_key(n) in known for m in its for n in m.names)
    ]
    order = embedding.Order(Discovery(dict.fromkeys(wanted, folder)), role=Role.CLIP)
    unreadable = embedding.embed(catalogue, catalogue.encoder.load(), order).unreadable
    for path, reason in (found.unreadable | unreadable).items():
        raise UnreadableAudioError(path, reason)

    locator, framing = Locator(catalogue), catalogue.framing
    for path in wanted:
        recording = locator.by_content(path)
        start_us, end_us = 0, recording.duration_us if recording else 0
        # A negative clip is negative throughout. Of a positive one, only its best call is sure.
        if marks[path][0].answer != Answer.NEGATIVE:
            with open_audio(path) as audio:
                nearest = round(strongest(audio, framing) / framing.step_us)
            number = min(nearest, framing.segments_in(end_us) - 1)
            _, start_us, end_us = framing.segment(0, number, end_us)
        marks[path] = [
            replace(m, start_s=start_us / SECOND, end_s=end_us / SECOND) for m in marks[path]
        ]
    return marks | exported


def _exported(folder: Path, marks: dict[Path, list[Mark]]) -> dict[Path, list[Mark]]:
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
    catalogue: Catalogue, clips: list[Path], root: Path, reading: Reading
) -> dict[Path, list[Mark]]:
    """By their folders: positive/ and negative/, LABEL/positive/, or LABEL/, -LABEL/ and noise/."""
    known, named = targets_by_label(catalogue, reading), {}
    for path in clips:
        folders = path.relative_to(root).parts[:-1] or (root.name,)
        answer = next(filter(None, map(_answer_named, folders)), None)
        is_label = label_key(folders[0]) in known or not _answer_named(folders[0])
        label = folders[0] if is_label else ""
        if label.startswith("-"):
            label, answer = label[1:], Answer.NEGATIVE
        # BirdNET-Analyzer names a class Scientific_Common.
        named[path] = (label, *label.split("_", 1)) if label else (), answer or Answer.POSITIVE

    keys = {label_key(name) for names, _ in named.values() for name in (*names, root.name)}
    meant = {known[key] for key in keys & known.keys()} or set(known.values())
    if len(meant) != 1 and any(not n and answer != Answer.NEGATIVE for n, answer in named.values()):
        raise CallsiftError(f"Say which target the clips in {root} are of, with --target.")
    return {
        path: [
            Mark(path, 0, str(path), 0, 0, each, answer, is_verdict=True)
            for each in ([names] if names else [(target.name,) for target in meant])
        ]
        for path, (names, answer) in named.items()
    }


def _answer_named(folder: str) -> Answer | None:
    name = re.sub(r"(?<=ive)s$", "", fold(re.sub("[-_]", " ", folder)))
    if name in _NO_CLASS:
        return Answer.NEGATIVE
    return ANSWERS.get(name) if len(name) > 1 else None
