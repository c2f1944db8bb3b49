"""The `embed` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from callsift.cli import options
from callsift.cli.options import open_workspace


def embed(
    paths: Annotated[list[Path], Argument(help="Recordings, or folders of them at any depth.")],
    timezone: options.Timezone = None,
    clock: options.Clock = None,
    site: options.OneSite = None,
    site_pattern: options.SitePattern = None,
    hours: options.EmbedHours = None,
    overlap: options.Overlap = None,
    speed: options.Speed = None,
    model: options.Model = None,
    jobs: options.Jobs = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Make recordings searchable. Only new ones are embedded.

    Run it again with --timezone, --clock, --site or --site-pattern to correct those.
    """
    from callsift.cli import steps

    with open_workspace(workspace, scheduler) as opened:
        exit_status = steps.embed(
            opened,
            paths,
            timezone=timezone,
            clock=clock,
            site=site,
            site_pattern=site_pattern,
            hours=hours,
            overlap=overlap,
            speed=speed,
            model=model,
            jobs=jobs,
            device=device,
        )
        raise Exit(exit_status)
