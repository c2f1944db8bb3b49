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
from callsift.cli.views.targets import added
from callsift.workspace import Workspace

if TYPE_CHECKING:
    from callsift.studio.session import Session

SOME_UNREADABLE = 3


def embed(workspace: Workspace, paths: Sequence[Path], **choices: Any) -> int:
    """Returns the exit status."""
    _stop_on_signals()
    with progress_bar("Embedding") as update:
        result = workspace.embed(*paths, on_progress=update, **choices)
    archive.embedded(result)
    archive.understood(workspace.sites())
    return SOME_UNREADABLE if result.unreadable or result.damaged else 0


def add(workspace: Workspace, target: str, clips: Sequence[str]) -> None:
    added({target: workspace.add(target, *clips)})


def serve(serving: "AbstractContextManager[Session]", browser: bool) -> None:
    """Run what `Workspace.label` or `serve` returned, and show its progress until Ctrl-C."""
    _stop_on_signals()
    tally: list[str] = []
    with suppress(KeyboardInterrupt):
        with serving as session:
            for campaign in session.campaigns:
                say(progress.introduction(campaign.status()))
            progress.directions(session)
            if browser and session.login and _has_desktop():
                webbrowser.open(session.url)
            with suppress(KeyboardInterrupt):
                _watch(session)
        tally = _tally(session)
    say(" ".join(["Stopped.", *(f"{line}." for line in tally[:1])]))
    for line in tally[1:]:
        say(f"{line}.")


def _stop_on_signals() -> None:
    """Cleanly, as on Ctrl-C."""
    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):  # the last is Windows' Ctrl-Break
        if number := getattr(signal, name, None):
            signal.signal(number, signal.default_int_handler)


def _watch(session: "Session") -> None:
    shown: list[str] = []
    with Live(console=messages, transient=True, auto_refresh=False) as live:
        while True:
            began = time.monotonic()
            lines = _tally(session)
            if messages.is_terminal:
                live.update(Group(*(plain(line, "bold green") for line in lines)), refresh=True)
            else:
                for line in (line for line in lines if line not in shown):
                    say(line)
            shown = lines
            session.wait(max(0.5, 20 * (time.monotonic() - began)))  # labelling comes first


def _tally(session: "Session") -> list[str]:
    return [progress.tally(live.status(), live.targets()) for live in session.campaigns]


def _has_desktop() -> bool:
    screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return messages.is_terminal and (sys.platform in ("win32", "darwin") or bool(screen))
