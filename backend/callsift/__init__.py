"""From one example of an animal call to a recogniser, live in Label Studio."""

from typing import TYPE_CHECKING

from callsift.core.errors import CallsiftError

if TYPE_CHECKING:
    from callsift.workspace import Workspace

__all__ = ["CallsiftError", "Workspace"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `callsift --help` does not wait for numpy.
    if name == "Workspace":
        from callsift.workspace import Workspace

        return Workspace
    raise AttributeError(name)
