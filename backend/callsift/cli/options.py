"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from callsift.core import options

if TYPE_CHECKING:
    from callsift.workspace import Where, Workspace


def _workspace(context: Context, given: Path | None) -> Path | None:
    """--workspace may come before the command's name or after it."""
    before: Path | None = context.obj
    return given or before


WorkspaceFolder = Annotated[
    Path | None,
    Option(
        "--workspace",
        "-w",
        help="Where callsift keeps its work: CALLSIFT_WORKSPACE, or ./callsift-workspace.",
        callback=_workspace,
    ),
]
Jobs = Annotated[int | None, Option(min=1, max=1024, help="Cores to use; all by default.")]
Model = Annotated[
    str | None, Option(help="For a new workspace: birdnet-2.4, or the weak baseline spectral.")
]
Metric = Annotated[
    options.Metric | None,
    Option(case_sensitive=False, help="How nearness to an example is measured."),
]
Url = Annotated[
    str | None,
    Option(
        envvar="LABEL_STUDIO_URL",
        help="Your team's Label Studio; put your token in LABEL_STUDIO_API_KEY. "
        "Without it, a local one is started.",
    ),
]
Port = Annotated[int, Option(min=1, max=65535, help="The port that serves clips and the backend.")]
StudioPort = Annotated[int, Option(min=1, max=65535, help="The local Label Studio's port.")]
Browser = Annotated[bool, Option(help="Open the local Label Studio in a browser.")]
Timezone = Annotated[str | None, Option(help="The sites' time zone, like Australia/Brisbane.")]
Clock = Annotated[
    str | None,
    Option(help="What a time without an offset is in: local (the default), utc, or like UTC+10."),
]
OneSite = Annotated[str | None, Option(help="The site that all these recordings are from.")]
SitePattern = Annotated[
    str | None,
    Option(help="Where paths give the site: '{site}_*', '*/{site}/*' or a regular expression."),
]
Overlap = Annotated[
    float | None,
    Option(help="For a new workspace: seconds that each segment shares with the next."),
]
Speed = Annotated[
    float | None,
    Option(help="For a new workspace: 0.1 slows bats ten times, and 10 speeds up infrasound."),
]
Sites = Annotated[list[str] | None, Option("--site", help="Only this site. May be repeated.")]
Regions = Annotated[list[str] | None, Option("--region", help="Only this region. May be repeated.")]
Since = Annotated[
    str | None, Option("--from", "--since", help="From this local date, like 2024-03-01.")
]
Until = Annotated[str | None, Option("--to", "--until", help="To this local date, included.")]
Hours = Annotated[str | None, Option(help="Only these local hours, like 18:00-06:00.")]


def where(site: Sites, region: Regions, since: Since, until: Until, hours: Hours) -> "Where":
    return {
        "site": site or (),
        "region": region or (),
        "since": since,
        "until": until,
        "hours": hours,
    }


def opened(folder: Path | None) -> "Workspace":
    from callsift.cli.terminal import show_log
    from callsift.workspace import Workspace

    show_log()
    return Workspace(folder or "callsift-workspace")
