"""Reading text as people type it, and writing numbers and lists for messages."""

import re
import unicodedata

from callsift.core.errors import CallsiftError

_LONGEST_NAME = 200
_CLOCK_POSITION = re.compile(r"((?:\d{1,4}:){0,2})(\d{0,7}[.,]?\d{1,9})s?")
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "-"))


def normalised(text: str) -> str:
    """Return text with ordinary digits and dashes, and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_DASHES).split())


def fold(name: str) -> str:
    """Return a key for comparing names, which ignores case, spacing and how accents are encoded."""
    return normalised(name).casefold()


def label_key(name: str) -> str:
    """Fold a name, reading underscores as spaces, as other programs and folder names use them."""
    return fold(name.replace("_", " "))


def checked_name(name: str, kind: str) -> str:
    """Tidy a name's spaces, and refuse one that is empty, too long or unprintable.

    Args:
        name: The name as it was typed.
        kind: What it names, such as "target", for the error message.
    """
    name = " ".join(name.split())
    is_printable = all(unicodedata.category(letter) not in ("Cc", "Cs") for letter in name)
    if not (0 < len(name) <= _LONGEST_NAME and is_printable):
        raise CallsiftError(f"A {kind} needs a name of 1 to {_LONGEST_NAME} printable characters.")
    return name


def parse_seconds(position: str) -> float | None:
    """Read a position such as "75", "75.5", "75,5", "75s" or "1:15", or else return None."""
    if not (time := _CLOCK_POSITION.fullmatch(position.strip())):
        return None
    minutes = 0
    for part in time[1].split(":")[:-1]:
        minutes = minutes * 60 + int(part)
    return minutes * 60 + float(time[2].replace(",", "."))


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, like "1 site" or "1,200 sites"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rounded(value: float) -> str:
    """Write a number to three decimals, or to more if it would then read as exactly 0 or 1."""
    if 0 < abs(value) < 0.001:
        return f"{value:.2g}"
    if 0.999 < value < 1:
        return f"{value:.6f}".rstrip("0").removesuffix(".")
    return f"{value:,.3f}" if abs(value) < 100 else f"{value:,.0f}"


def quoted_list(names: list[str], most: int = 8) -> str:
    """Write the first `most` names in quotes, and say how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"'{name}'" for name in names[:most]) + more
