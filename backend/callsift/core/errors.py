"""Errors that users see. Each message is one line that names the cause and the remedy."""

from pathlib import Path


class CallsiftError(Exception):
    """Something that the user can put right."""


class WeightsMissingError(CallsiftError):
    """An encoder's weights are not on this machine and could not be downloaded."""


class UnreadableAudioError(CallsiftError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Cannot read {path}: {reason}. Check that it plays, or use another file.")
        self.reason = reason


class MissingDataError(CallsiftError):
    """The data cannot support a section. It says which command gets more."""

    def __init__(self, lack: str, remedy: str) -> None:
        super().__init__(f"{lack} {remedy}" if lack.endswith(":") else f"{lack} Run: {remedy}")
        self.lack = lack
        self.remedy = remedy
