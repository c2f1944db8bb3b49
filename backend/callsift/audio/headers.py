"""Finding when a recording began, from what its recorder wrote inside it."""

import re
import struct
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from callsift.audio import riff
from callsift.audio.names import start_from_name

_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d)(\.\d+)? (\d\d)/(\d\d)/(\d{4})"
    r"(?: \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\))?"
)
_GUANO = re.compile(rb"^ *Timestamp *:([ -~]+)", re.MULTILINE)
_WAMD_TIMESTAMP = 5


def recording_start(path: Path, tags: Mapping[str, str]) -> datetime | None:
    """Return when a recording began, going by its header or else its name.

    The file system's times are never used, because copying resets them.

    Args:
        path: The audio file.
        tags: Its metadata, from `AudioFile.tags`.
    """
    chunks = riff.metadata(path)
    guano = _GUANO.search(chunks.get(b"guan", b""))
    tags = {name.lower(): value for name, value in tags.items()}
    stated = [
        _parse_iso(guano[1].decode() if guano else ""),
        _parse_iso(_wamd_timestamp(chunks.get(b"wamd", b""))),
        _audiomoth_start(tags.get("comment", "")),
        _parse_iso(tags.get("recordingstart", "")),  # Frontier Labs writes this tag.
        start_from_name(path.name),
    ]
    stamps = [stamp for stamp in stated if stamp]
    # Where the clock was never set, the name may have been put right by hand.
    stamps = [stamp for stamp in stamps if stamp.year not in (1970, 2000)] or stamps
    if not stamps:
        return None
    # Another source may give the same time with its UTC offset.
    with_offset = (
        stamp for stamp in stamps if stamp.tzinfo and stamp.replace(tzinfo=None) == stamps[0]
    )
    return next(with_offset, stamps[0])


def _parse_iso(text: str) -> datetime | None:
    # Wildlife Acoustics writes offsets like -6:00.
    text = re.sub(r"(?<=:\d\d)([+-])(\d:\d\d)$", r"\g<1>0\2", text.strip(" \0\r\n"))
    try:
        stamp = datetime.fromisoformat(text)
    except ValueError:
        return None
    return stamp if 1900 <= stamp.year < 2200 and ":" in text else None


def _wamd_timestamp(chunk: bytes) -> str:
    """Return the time stamp in a Wildlife Acoustics chunk, or empty text if it has none."""
    position = 0
    while position + 6 <= len(chunk):
        field, size = struct.unpack_from("<HI", chunk, position)
        position += 6 + size
        if field == _WAMD_TIMESTAMP:
            return chunk[position - size : position].decode("ascii", "replace")
    return ""


def _audiomoth_start(comment: str) -> datetime | None:
    if not (found := _AUDIOMOTH.search(comment)):
        return None
    time, fraction, day, month, year, sign, hours, minutes = found.groups("")
    shift = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    stamp = _parse_iso(f"{year}-{month}-{day}T{time}{fraction}")
    if not stamp or shift > timedelta(hours=14):
        return None
    # The earliest firmware names no zone, and knew only UTC.
    return stamp.replace(tzinfo=timezone(-shift if sign == "-" else shift) if shift else UTC)
