"""The steps that commands are made of: call the workspace, and show what happened."""

import os
import signal
import sys
import time
import webbrowser
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Group
from rich.live import Live

from callsift.cli.terminal import messages, plain, progress_bar, say
from callsift.cli.views import archive, progress
from callsift.cli.views.targets import show_added_examples
from callsift.workspace import Workspace

if TYPE_CHECKING:
    from callsift.studio.session import Session

SOME_UNREADABLE = 3  # This is the exit status when some files could not be read in full.


def embed(workspace: Workspace, paths: Sequence[Path], **options: Any) -> int:
    """Embed recordings with a progress bar, show the result, and return the exit status."""
    _stop_on_signals()
    with progress_bar("Embedding") as update:
        result = workspace.embed(*paths, on_progress=update, **options)
    archive.show_embed_result(result)
    archive.show_sites_to_check(workspace.sites())
    return SOME_UNREADABLE if result.unreadable or result.damaged else 0


def add(workspace: Workspace, target: str, clips: Sequence[str]) -> None:
    """Add clips as examples of a target, and show which part of each was taken."""
    show_added_examples({target: workspace.add(target, *clips)})


def serve(serving: "AbstractContextManager[Session]", browser: bool) -> None:
    """Run what `Workspace.label` or `serve` returned, and show its progress until Ctrl-C."""
    _stop_on_signals()
    tally: list[str] = []
    with suppress(KeyboardInterrupt):
        with serving as session:
            for campaign in session.campaigns:
                say(progress.format_introduction(campaign.status()))
            progress.show_directions(session)
            if browser and session.login and _has_desktop():
                webbrowser.open(session.url)
            with suppress(KeyboardInterrupt):
                _watch(session)
        tally = _tally(session)
    say(f"Stopped. {tally[0]}." if tally else "Stopped.")
    for line in tally[1:]:
        say(f"{line}.")


def _stop_on_signals() -> None:
    """Make every signal to stop raise `KeyboardInterrupt`, so that the program stops cleanly."""
    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):  # The last is Ctrl-Break on Windows.
        if number := getattr(signal, name, None):
            signal.signal(number, signal.default_int_handler)


def _watch(session: "Session") -> None:
    """Keep each campaign's tally on the screen until interrupted. A log gets only the changes."""
    shown: list[str] = []
    with Live(console=messages, transient=True, auto_refresh=False) as display:
        while True:
            began = time.monotonic()
            lines = _tally(session)
            if messages.is_terminal:
                display.update(Group(*(plain(line, "bold green") for line in lines)), refresh=True)
            else:
                for line in (line for line in lines if line not in shown):
                    say(line)
            shown = lines
            # A slow tally is refreshed less often, so that it takes little time from labelling.
            session.wait(max(0.5, 20 * (time.monotonic() - began)))


def _tally(session: "Session") -> list[str]:
    return [
        progress.format_tally(campaign.status(), campaign.targets())
        for campaign in session.campaigns
    ]


def _has_desktop() -> bool:
    screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return messages.is_terminal and (sys.platform in ("win32", "darwin") or bool(screen))
