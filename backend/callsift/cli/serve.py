"""The `serve` command."""

from typing import Annotated

from typer import Argument, Option

from callsift.cli import options
from callsift.cli.options import open_workspace
from callsift.core.options import BACKEND_PORT, STUDIO_PORT


def serve(
    campaigns: Annotated[list[str] | None, Argument(help="By default, all that are open.")] = None,
    prelabel: Annotated[
        list[int] | None,
        Option(metavar="PROJECT", help="Also mark calls in this project of your own."),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(min=0, max=1, help="For --prelabel: the least confidence to mark; 0.5."),
    ] = None,
    url: options.Url = None,
    port: options.Port = BACKEND_PORT,
    studio_port: options.StudioPort = STUDIO_PORT,
    share: options.Share = None,
    host: options.Host = None,
    public_url: options.PublicUrl = None,
    restore_screen: options.RestoreScreen = False,
    browser: options.Browser = True,
    scheduler: options.Scheduler = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Serve every campaign of the workspace at once."""
    from callsift.cli import steps

    with open_workspace(workspace, scheduler) as opened:
        session = opened.serve(
            *(campaigns or ()),
            prelabel=prelabel or (),
            threshold=threshold,
            restore_screen=restore_screen,
            url=url,
            port=port,
            studio_port=studio_port,
            share=share,
            host=host,
            public_url=public_url,
        )
        steps.serve(session, browser)
