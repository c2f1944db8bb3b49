"""The commands. Each imports what it needs when it runs, so that --help answers at once."""

import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option, Typer

from callsift.cli import options
from callsift.core.errors import CallsiftError
from callsift.core.options import BACKEND_PORT, STUDIO_PORT, Plan

if TYPE_CHECKING:
    from callsift.studio.connection import Connection
    from callsift.workspace import Workspace

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"callsift {version('callsift')}")
        raise Exit


@app.callback()
def callsift(
    context: Context,
    workspace: Annotated[
        Path | None,
        Option(
            "--workspace", "-w", envvar="CALLSIFT_WORKSPACE", help="Where callsift keeps its work."
        ),
    ] = None,
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find an animal's call in thousands of hours of recordings, starting from one example."""
    context.obj = workspace


@app.command()
def demo(
    port: options.Port = BACKEND_PORT,
    studio_port: options.StudioPort = STUDIO_PORT,
    browser: options.Browser = True,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Try everything on a small synthetic survey, in ./callsift-demo."""
    from callsift.cli import steps
    from callsift.demo import preparation
    from callsift.demo.survey import TARGET

    connection = _connection(None, port, studio_port)
    connection.check()
    with _open(workspace or Path("callsift-demo")) as opened:
        survey = preparation.prepare(opened)
        steps.embed(opened, [survey.recordings], None, preparation.choose_model(opened))
        steps.add(opened, TARGET, [str(survey.example)])
        steps.label(opened, [TARGET], connection, browser=browser)


@app.command()
def run(
    folder: Annotated[Path, Argument(help="A folder of recordings, at any depth.")],
    example: Annotated[
        list[str], Option(help="A clip of the call: FILE or FILE@SECONDS. May be repeated.")
    ],
    target: Annotated[
        str | None, Option(help="What to call it; by default, after the first example's file.")
    ] = None,
    jobs: options.Jobs = None,
    model: options.Model = None,
    metric: options.Metric = None,
    url: options.Url = None,
    port: options.Port = BACKEND_PORT,
    studio_port: options.StudioPort = STUDIO_PORT,
    browser: options.Browser = True,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Embed, add and label, in one command."""
    from callsift.cli import steps
    from callsift.ingest.examples import excerpts

    connection = _connection(url, port, studio_port)
    with _open(workspace) as opened:
        # What could fail after hours of embedding is tried first.
        first, *_ = excerpts(target or "unnamed", example, opened.encoder(model))
        connection.check()
        target = target or first.source.stem
        outcome = steps.embed(opened, [folder], jobs, model)
        steps.add(opened, target, example)
        steps.label(opened, [target], connection, metric=metric, browser=browser)
    raise Exit(outcome)


@app.command()
def embed(
    paths: Annotated[list[Path], Argument(help="Recordings, or folders of them at any depth.")],
    jobs: options.Jobs = None,
    model: options.Model = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Make recordings searchable. Only new ones are embedded."""
    from callsift.cli import steps

    with _open(workspace) as opened:
        raise Exit(steps.embed(opened, paths, jobs, model))


@app.command()
def add(
    target: Annotated[str, Argument(help="A name for the call.")],
    examples: Annotated[
        list[str], Argument(help="Clips of it: FILE, or FILE@SECONDS for the part starting there.")
    ],
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Add examples of a call to look for."""
    from callsift.cli import steps

    with _open(workspace) as opened:
        steps.add(opened, target, examples)


@app.command()
def search(
    target: str,
    top: Annotated[int, Option(min=1, help="How many segments to list.")] = 100,
    metric: options.Metric = None,
    round: Annotated[int | None, Option(help="Use an earlier round's recogniser.")] = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """List the segments most like a target.

    They are ranked by its recogniser once it has labels, and by nearness to its examples before
    that or with --metric.
    """
    from callsift.cli import views

    with _open(workspace) as opened:
        views.matches(opened.search(target, top=top, metric=metric, round=round))


@app.command()
def label(
    targets: list[str],
    plan: Annotated[Plan, Option(case_sensitive=False, help="What to ask next.")] = Plan.BUILD,
    metric: options.Metric = None,
    url: options.Url = None,
    port: options.Port = BACKEND_PORT,
    studio_port: options.StudioPort = STUDIO_PORT,
    browser: options.Browser = True,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Check clips in Label Studio, training a recogniser as you go."""
    from callsift.cli import steps

    with _open(workspace) as opened:
        steps.label(opened, targets, _connection(url, port, studio_port), plan, metric, browser)


@app.command()
def status(
    as_json: Annotated[bool, Option("--json", help="For programs.")] = False,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Say where things stand."""
    from callsift.cli import views

    with _open(workspace) as opened:
        views.status(opened.status(), as_json)


def _open(folder: Path | None) -> "Workspace":
    from callsift.cli.terminal import show_log
    from callsift.workspace import Workspace

    show_log()
    return Workspace(folder or "callsift-workspace")


def _connection(url: str | None, port: int, studio_port: int) -> "Connection":
    from callsift.studio.connection import Connection

    return Connection(url, os.environ.get("LABEL_STUDIO_API_KEY"), port, studio_port)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would write CSV in a legacy code page
    try:
        app(prog_name="callsift")
    except (CallsiftError, OSError) as error:
        from callsift.cli.terminal import say

        message = str(error)
        if isinstance(error, OSError):
            message = (
                f"Cannot use {error.filename or 'the disk'}: {str(error.strerror).lower()}. "
                "Check the path, your permissions and the free space."
            )
        say(f"Error: {message}", "red")
        sys.exit(1)
