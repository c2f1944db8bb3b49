"""Finding files in folders."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.text import counted

log = logging.getLogger(__name__)

# WAC and W4V cannot be decoded, but they are recordings, so users must hear that they were missed.
AUDIO = re.compile(
    r"\.(wave?|w64|rf64|bwf|flac|mp3|og[ga]|opus|m4a|aac|aif[fc]?|caf|wv|wac|w4v|sud|wma)$",
    re.IGNORECASE,
)
_UNDECODABLE = (".wac", ".w4v", ".sud")
_LITTER = frozenset({"$recycle.bin", "system volume information", "__macosx", "@eadir"})


@dataclass
class FoundFiles:
    """The files that a search of folders found.

    Attributes:
        roots: For each file, the folder or file that the user named and that led to it.
        unreadable: The reason why each unusable file or folder was passed over.
    """

    roots: dict[Path, Path] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)


def discover(paths: Sequence[Path], names: re.Pattern[str] = AUDIO) -> FoundFiles:
    """Find files in the order of their names, without the litter that operating systems leave.

    Args:
        paths: Folders to search at any depth, or files, which are taken whatever their names.
        names: The pattern that the name of a file in a folder must contain.
    """
    discovery = FoundFiles()
    visited: set[Path] = set()

    def walk(folder: Path) -> Iterator[Path]:
        if (real := folder.resolve()) in visited:  # Links can form a loop.
            return
        visited.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            discovery.unreadable[folder] = str(error.strerror).lower()
            return
        for entry in entries:
            if entry.name.startswith(".") or entry.name.lower() in _LITTER:
                continue
            if entry.is_dir():
                yield from walk(folder / entry.name)
            elif names.search(entry.name):
                yield folder / entry.name

    for root in map(existing_path, paths):
        for path in walk(root) if root.is_dir() else [root]:
            try:
                str(path).encode()
                discovery.roots.setdefault(path, root)
            except UnicodeEncodeError:
                discovery.unreadable[path] = "its name is not valid text; rename it"
    return discovery


def discover_audio(paths: Sequence[Path]) -> FoundFiles:
    """Find the audio files at or under `paths`. It is an error if there are none."""
    discovery = discover(paths)
    if not discovery.roots and not discovery.unreadable:
        raise CallsiftError(
            f"There are no audio files in {', '.join(map(str, paths))}. Choose a folder that holds "
            "WAV, FLAC, MP3, Ogg, Opus, M4A or AIFF files, at any depth."
        )
    _announce_conversions(discovery)
    return discovery


def _announce_conversions(discovery: FoundFiles) -> None:
    """Warn of files whose paths differ only in their extensions.

    A WAV and its FLAC differ in content, so they are not recognised as copies.
    """
    first: dict[str, Path] = {}
    readable = (path for path in discovery.roots if path.suffix.lower() not in _UNDECODABLE)
    pairs = [
        (first.setdefault(str(path).removesuffix(path.suffix), path), path) for path in readable
    ]
    if twins := [(one, other) for one, other in pairs if one is not other]:
        original, conversion = twins[0]
        log.warning(
            "Beside a file of the same name in another format: %s, such as %s and %s. If they are "
            "the same audio, it counts twice: keep one format in another folder.",
            counted(len(twins), "file"),
            original,
            conversion.name,
        )


def existing_path(given: Path) -> Path:
    """Return a user's path in its absolute form. It is an error if nothing is there."""
    if not (path := given.expanduser().resolve()).exists():
        raise CallsiftError(
            f"{given} does not exist. Check its spelling, and that its drive is connected."
        )
    return path
