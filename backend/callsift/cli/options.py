"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Context, Option

from callsift.core import options
from callsift.core.option_names import option

if TYPE_CHECKING:
    from callsift.workspace import Workspace


def _workspace(context: Context, given: Path | None) -> Path | None:
    """Return the folder that --workspace gave, whether before the command's name or after it."""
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
    str | None, Option(help="For a new workspace: one from `callsift models`, or a .toml file.")
]
Metric = Annotated[
    options.Metric | None,
    Option(case_sensitive=False, help="How nearness to an example is measured."),
]
Plan = Annotated[
    options.PlanName,
    Option(
        case_sensitive=False,
        help=" ".join(f"`{name}` {summary}." for name, summary in options.PLANS.items()),
    ),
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
Per = Annotated[
    list[str] | None,
    Option(
        help="Rank each group apart: any of site,region,recording,day,night,week,month,example."
    ),
]
Taxon = Annotated[str | None, Option(help="Its species. Richness counts each taxon once.")]
NewGroup = Annotated[str | None, Option(help="Its group, like frogs or mammals.")]
Instructions = Annotated[str | None, Option(help="What annotators should listen for.")]
Scheduler = Annotated[
    str | None,
    Option(envvar="CALLSIFT_SCHEDULER", help="Work on this Dask cluster, like tcp://host:8786."),
]
Device = Annotated[options.Device, Option(case_sensitive=False, help="Where the encoder runs.")]
EmbedHours = Annotated[str | None, Option(help="Embed only these local hours, like 18:00-06:00.")]
Round = Annotated[int | None, Option(help="Use an earlier round.")]
Targets = Annotated[list[str] | None, Argument(metavar="TARGET...", help="The targets' names.")]
AllTargets = Annotated[bool, Option("--all", help="Every target.")]
Group = Annotated[str | None, Option(help="Every target in this group.")]
Share = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Open the local Label Studio to colleagues, at this machine's address.",
    ),
]
Host = Annotated[
    str | None, Option(envvar="CALLSIFT_HOST", help="The address that the backend listens on.")
]
PublicUrl = Annotated[
    str | None,
    Option(
        envvar="CALLSIFT_PUBLIC_URL",
        help="Where browsers and Label Studio reach the backend, if through a proxy.",
    ),
]
RestoreScreen = Annotated[
    bool, Option("--restore-screen", help="Undo edits to the labelling screen.")
]
Survey = Annotated[
    str | None, Option(help="The `best` campaign that rates come from, if there are several.")
]


def target_names(workspace: "Workspace", targets: Targets, every: bool, group: Group) -> list[str]:
    """Return the targets that were named, followed by those that --all or --group selects."""
    if not (targets or every or group):
        raise BadParameter("name a target, or give --all or --group.", param_hint="TARGET")
    if every and group:
        raise BadParameter("give --all or --group, not both.", param_hint="TARGET")
    return [*(targets or ()), *(workspace.targets(group) if every or group else ())]


def selection_keywords(
    site: Sites, region: Regions, since: Since, until: Until, hours: Hours
) -> dict[str, Any]:
    """Return the keywords with which a workspace's methods narrow the archive."""
    return {
        "site": site or (),
        "region": region or (),
        "since": since,
        "until": until,
        "hours": hours,
    }


def open_workspace(folder: Path | None, scheduler: str | None = None) -> "Workspace":
    """Return the given workspace or the default one, and send the log to the terminal."""
    from callsift.cli.terminal import show_log
    from callsift.workspace import Workspace

    show_log()
    return Workspace(folder or "callsift-workspace", scheduler=scheduler)


def refuse_typed(context: Context, keywords: Iterable[str], reason: str) -> None:
    """Refuse any of these options that was typed. One from the environment is passed over.

    `reason` completes a sentence that starts with "it".
    """
    for keyword in keywords:
        source = context.get_parameter_source(keyword)
        if source and source.name == "COMMANDLINE":
            raise BadParameter(f"it {reason}.", param_hint=option(keyword))


def is_listing(context: Context, workspace: WorkspaceFolder) -> bool:
    """Return whether a group of commands was run with no subcommand, and so should list.

    It also passes --workspace on, for the subcommand if there is one.
    """
    context.obj = workspace
    return context.invoked_subcommand is None


def say(message: str) -> None:
    """Print a message. The terminal module is imported only now, so that --help stays fast."""
    from callsift.cli import terminal

    terminal.say(message)
