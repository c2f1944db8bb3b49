"""Finding the recording that another program's file speaks of."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar

from callsift.core.text import fold
from callsift.embedding.discovery import AUDIO

T = TypeVar("T")


class PathsByName(Generic[T]):
    """An index of items by their paths' file names, in any case and with any audio extension.

    The extension may also be absent. A name is only a clue: every AudioMoth on one schedule writes
    the same names.
    """

    def __init__(self, items: Iterable[tuple[Path, T]]) -> None:
        self._by_name: defaultdict[str, list[tuple[Path, T]]] = defaultdict(list)
        for path, item in items:
            self._by_name[_stem(path.name)].append((path, item))

    def of(self, stated: str) -> list[tuple[int, T]]:
        """Return the items that have the file name in `stated`, the closest path first.

        Each comes after the number of parts of its path that agree, counted from the end.
        """
        wanted = parts_of(stated)
        found = self._by_name.get(wanted[-1] if wanted else "", [])
        agreeing = [(_agreement(wanted, parts_of(str(path))), item) for path, item in found]
        return sorted(agreeing, key=lambda pair: -pair[0])


def parts_of(path: str) -> list[str]:
    """Split a path from any system into case-folded parts, without an audio extension."""
    *folders, name = re.split(r"[\\/]+", path)
    return [fold(folder) for folder in folders if folder not in ("", ".", "..")] + [_stem(name)]


def as_path(stated: str) -> Path:
    """Return a path from any system as a `Path`, taking backslashes for separators."""
    return Path(stated.replace("\\", "/"))


def _stem(name: str) -> str:
    return fold(AUDIO.sub("", name))


def _agreement(one: list[str], other: list[str]) -> int:
    """Count the parts that two paths share at their ends."""
    pairs = list(zip(reversed(one), reversed(other), strict=False))
    return next(
        (place for place, (part, other_part) in enumerate(pairs) if part != other_part), len(pairs)
    )
