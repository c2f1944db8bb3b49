"""Turning users' text into file names that work on any system."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

from callsift.core.nouns import Recording
from callsift.core.text import fold

_LONGEST_BYTES = 100
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(text: str) -> str:
    """Return `text` as a file name of limited length that every operating system accepts."""
    name = re.sub(r"[^\w .+()'-]", "_", text).encode()[:_LONGEST_BYTES].decode(errors="ignore")
    name = name.lstrip(" .-").rstrip(" .")
    return f"_{name}" if not name or _DEVICE.match(name) else name


def recording_file_name(recording: Recording) -> str:
    """Return "SITE/NAME", the path of a recording's exported table without its ending."""
    return f"{safe_name(recording.site.name)}/{safe_name(recording.path.stem)}"


def unique_names(names: Iterable[str]) -> Iterator[str]:
    """Yield the names, with a number added to any that would clash, even only in letter case."""
    taken: set[str] = set()
    for name in names:
        candidates = (name if number == 1 else f"{name} ({number})" for number in count(1))
        free = next(each for each in candidates if fold(each) not in taken)
        taken.add(fold(free))
        yield free
