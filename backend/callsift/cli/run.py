"""The `run` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from callsift.cli import options
from callsift.cli.options import open_workspace
from callsift.core.options import BACKEND_PORT, STUDIO_PORT


def run(
    folder: Annotated[Path, Argument(help="A folder of recordings, at any depth.")],
    example: Annotated[
        list[str], Option(help="A clip of the call: FILE or FILE@SECONDS. May be repeated.")
    ],
    target: Annotated[
        str | None, Option(help="What to call it; by default, after the first example's file.")
    ] = None,
    timezone: options.Timezone = None,
    speed: options.Speed = None,
    jobs: options.Jobs = None,
    model: options.Model = None,
    metric: options.Metric = None,
    url: options.Url = None,
    port: options.Port = BACKEND_PORT,
    studio_port: options.StudioPort = STUDIO_PORT,
    browser: options.Browser = True,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Embed recordings, add an example and start labelling, in one command."""
    from callsift.cli import steps
    from callsift.embedding.examples import excerpts
    from callsift.studio.connection import Connection

    with open_workspace(workspace) as opened:
        # What could fail after hours of embedding is tried first.
        _, framing = opened.settings(model, speed=speed)
        first_example, *_ = excerpts(target or "unnamed", example, framing)
        Connection(url, port=port, studio_port=studio_port).check()
        target = target or first_example.source.stem
        exit_status = steps.embed(
            opened, [folder], jobs=jobs, model=model, timezone=timezone, speed=speed
        )
        steps.add(opened, target, example)
        session = opened.label(target, metric=metric, url=url, port=port, studio_port=studio_port)
        steps.serve(session, browser)
    raise Exit(exit_status)
