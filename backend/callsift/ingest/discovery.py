"""Finding the recordings in folders."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from callsift.core.errors import CallsiftError

# WAC and W4V cannot be decoded, but they are recordings, so users must hear that they were missed.
_SUFFIX = re.compile(
    r"\.(wave?|w64|rf64|bwf|flac|mp3|og[ga]|opus|m4a|aac|aif[fc]?|caf|wv|wac|w4v)", re.IGNORECASE
)
_LITTER = frozenset({"$recycle.bin", "system volume information", "__macosx", "@eadir"})


@dataclass(frozen=True)
class Found:
    path: Path
    site: str | None


@dataclass
class Discovery:
    files: list[Found] = field(default_factory=list)
    unreadable: dict[Path, str] = field(default_factory=dict)


def discover(paths: Sequence[Path]) -> Discovery:
    """Audio files in the order of their names. The site is the first folder under each path."""
    discovery = Discovery()
    files: dict[Path, Found] = {}
    visited: set[Path] = set()

    def walk(folder: Path, site: str | None) -> Iterator[Found]:
        if (real := folder.resolve()) in visited:  # links can make a circle
            return
        visited.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            discovery.unreadable[folder] = str(error.strerror).lower()
            return
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith(".") or entry.name.lower() in _LITTER:
                continue
            if entry.is_dir():
                yield from walk(path, site or entry.name)
            elif _SUFFIX.fullmatch(path.suffix):
                yield Found(path, site)

    for given in paths:
        root = given.expanduser().resolve()
        if not root.exists():
            raise CallsiftError(
                f"{given} does not exist. Check its spelling, and that its drive is connected."
            )
        for found in walk(root, None) if root.is_dir() else [Found(root, None)]:
            files.setdefault(found.path, found)
    if not files and not discovery.unreadable:
        raise CallsiftError(
            f"There are no audio files in {', '.join(map(str, paths))}. Choose a folder that holds "
            "WAV, FLAC, MP3, Ogg, Opus, M4A or AIFF files, at any depth."
        )
    discovery.files = list(files.values())
    return discovery
