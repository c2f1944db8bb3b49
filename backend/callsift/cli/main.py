"""The program. Each command imports what it needs when it runs, so that --help answers at once."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option, Typer

from callsift import __version__
from callsift.cli import (
    add,
    annotators,
    campaigns,
    demo,
    embed,
    examples,
    export,
    importing,
    label,
    maintenance,
    recordings,
    report,
    run,
    screen,
    search,
    serve,
    simulate,
    status,
    targets,
)
from callsift.core.errors import CallsiftError
from callsift.core.option_names import speak_of_flags

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    run.run,
    embed.embed,
    recordings.recordings,
    recordings.sites,
    add.add,
    search.search,
    label.label,
    serve.serve,
    status.status,
    report.report,
    export.export,
    simulate.simulate,
    screen.screen,
    maintenance.models,
    maintenance.reembed,
    maintenance.check,
    maintenance.backup,
):
    app.command()(command)
app.add_typer(importing.app, name="import")
for group in (targets, examples, annotators, campaigns):
    app.add_typer(group.app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"callsift {__version__}")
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


def main() -> None:
    """Run the program, and report errors that the user can put right without a traceback."""
    speak_of_flags()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would otherwise write CSV in a legacy code page.
        sys.stdout.reconfigure(encoding="utf-8")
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
