"""Text as people type it."""

import re
import unicodedata

from callsift.core.errors import CallsiftError

_LONGEST_NAME = 200
_CLOCK_POSITION = re.compile(r"((?:\d{1,4}:){0,2})(\d{0,7}[.,]?\d{1,9})s?")
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "-"))


def normalised(text: str) -> str:
    """With ordinary digits, dashes and spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_DASHES).split())


def fold(name: str) -> str:
    """The same for all spellings of a name that differ only in case, spacing or accent encoding."""
    return normalised(name).casefold()


def label_key(name: str) -> str:
    """Other programs and folder names have underscores for a target's spaces."""
    return fold(name.replace("_", " "))


def checked_name(name: str, kind: str) -> str:
    name = " ".join(name.split())
    is_printable = all(unicodedata.category(letter) not in ("Cc", "Cs") for letter in name)
    if not (0 < len(name) <= _LONGEST_NAME and is_printable):
        raise CallsiftError(f"A {kind} needs a name of 1 to {_LONGEST_NAME} printable characters.")
    return name


def parse_seconds(position: str) -> float | None:
    """From 75, 75.5, 75,5, 75s or 1:15."""
    if not (time := _CLOCK_POSITION.fullmatch(position.strip())):
        return None
    minutes = 0
    for part in time[1].split(":")[:-1]:
        minutes = minutes * 60 + int(part)
    return minutes * 60 + float(time[2].replace(",", "."))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rounded(value: float) -> str:
    """Write a number to three decimals, or to more if it would then read as exactly 0 or 1."""
    if 0 < abs(value) < 0.001:
        return f"{value:.2g}"
    if 0.999 < value < 1:
        return f"{value:.6f}".rstrip("0").removesuffix(".")
    return f"{value:,.3f}" if abs(value) < 100 else f"{value:,.0f}"


def quoted_list(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"'{name}'" for name in names[:most]) + more
