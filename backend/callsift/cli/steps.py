"""The steps that commands are made of: call the workspace, and show what happened."""

import os
import signal
import sys
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.live import Live

from callsift.cli.terminal import messages, plain, progress_bar, say
from callsift.cli.views import archive
from callsift.cli.views import targets as views
from callsift.workspace import Workspace

if TYPE_CHECKING:
    from callsift.studio.connection import Connection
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
    views.added(target, workspace.add(target, *clips), len(clips))


def label(
    workspace: Workspace,
    targets: Sequence[str],
    connection: "Connection",
    browser: bool = True,
    **choices: Any,
) -> None:
    """Serve until Ctrl-C."""
    _stop_on_signals()
    with (
        suppress(KeyboardInterrupt),
        workspace.label(*targets, **choices, **asdict(connection)) as session,
    ):
        say(f"Label at {session.url}", "bold")
        if session.login:
            say(f"  Email:    {session.login.email}")
            say(f"  Password: {session.login.password}")
        say("Leave this running while you label. Ctrl-C stops it; the same command resumes.")
        if browser and session.login and _has_desktop():
            webbrowser.open(session.url)
        _watch(workspace, targets, session)
    say(f"Stopped. {_tally(workspace, targets)}.")


def _stop_on_signals() -> None:
    """Cleanly, as on Ctrl-C."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)


def _watch(workspace: Workspace, targets: Sequence[str], session: "Session") -> None:
    shown = None
    with Live(console=messages, transient=True, auto_refresh=False) as live:
        while True:
            if (tally := _tally(workspace, targets)) != shown:
                shown = tally
                if messages.is_terminal:
                    live.update(plain(tally, "bold green"), refresh=True)
                else:
                    say(tally)
            session.wait(0.5)


def _tally(workspace: Workspace, targets: Sequence[str]) -> str:
    return "; ".join(views.tally(workspace.target(name)) for name in targets)


def _has_desktop() -> bool:
    screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return messages.is_terminal and (sys.platform in ("win32", "darwin") or bool(screen))
