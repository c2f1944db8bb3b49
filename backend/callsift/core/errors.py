"""Errors that users see. Each message is one line that names the cause and the remedy."""

from pathlib import Path


class CallsiftError(Exception):
    """Something that the user can put right."""


class WeightsMissingError(CallsiftError):
    """An encoder's weights are not on this machine and could not be downloaded."""


class UnreadableAudioError(CallsiftError):
    """A file cannot be decoded. `reason` is a clause that says why, like "the file is empty"."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Cannot read {path}: {reason}. Check that it plays, or use another file.")
        self.reason = reason


class MissingDataError(CallsiftError):
    """The data cannot support a result yet.

    Args:
        lack: A sentence that says what is missing.
        remedy: The command that gets it, unless `lack` itself says what to do.
    """

    def __init__(self, lack: str, remedy: str | None = None) -> None:
        super().__init__(f"{lack} Run: {remedy}" if remedy else lack)
        self.lack = lack
        self.remedy = remedy
