"""Naming options and commands in messages: as Python to its callers, or as flags in a terminal."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_speaks_of_flags = False
_is_for_others = ContextVar("is_for_others", default=False)


def speak_of_flags() -> None:
    """Name options as flags from now on. The command line calls this when it starts."""
    global _speaks_of_flags
    _speaks_of_flags = True


@contextmanager
def written_for_others() -> Iterator[None]:
    """Name options as flags within a block, for a page that others read, such as a report."""
    token = _is_for_others.set(True)
    try:
        yield
    finally:
        _is_for_others.reset(token)


def option(keyword: str, value: str | float | None = None) -> str:
    """Write an option, with its value if one is given, as the user would type it."""
    in_python = f"`{keyword}`" if value is None else f"`{keyword}={value!r}`"
    return worded(in_python, _flag(keyword, value))


def worded(for_python: str, for_terminal: str) -> str:
    """Choose between two wordings, for what differs by more than its spelling."""
    return for_terminal if _speaks_of_flags or _is_for_others.get() else for_python


def command(verb: str, *arguments: str, all_targets: bool = False, **options: str | float) -> str:
    """Write a command that a message advises, as the user would type it.

    Args:
        verb: Its name on the command line, such as "import sites".
        arguments: What follows the verb.
        all_targets: Whether it is for every target.
        options: Its options, by their Python keywords.
    """
    words = ["callsift", verb, *map(_quoted, arguments)]
    values = list(map(repr, arguments))
    if all_targets:
        words.append("--all")
        values.append("*workspace.targets()")
    words += [_flag(keyword, value) for keyword, value in options.items()]
    values += [f"{keyword}={value!r}" for keyword, value in options.items()]
    return worded(f"workspace.{verb.replace(' ', '_')}({', '.join(values)})", " ".join(words))


def _flag(keyword: str, value: str | float | None) -> str:
    flag = f"--{keyword.replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {_quoted(str(value))}"


def _quoted(word: str) -> str:
    """Quote a word so that any shell takes it. An unsafe one is left for the user to fill in."""
    if re.fullmatch(r"[\w,./-]+", word):
        return word
    return f'"{word}"' if re.fullmatch(r"[\w,.' ()-]+", word) else "NAME"
