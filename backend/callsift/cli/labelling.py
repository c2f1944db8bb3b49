"""Commands that run campaigns."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from callsift.cli import options
from callsift.cli.options import opened
from callsift.core.options import BACKEND_PORT, DEFAULT_PLAN, STUDIO_PORT

if TYPE_CHECKING:
    from callsift.studio.connection import Connection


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
    with opened(workspace or Path("callsift-demo")) as work:
        survey = preparation.prepare(work)
        steps.embed(work, [survey.recordings], model=preparation.choose_model(work))
        work.import_sites(survey.sites)
        steps.add(work, TARGET, [str(survey.example)])
        steps.label(work, [TARGET], connection, browser=browser)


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
    """Embed, add and label, in one command."""
    from callsift.cli import steps
    from callsift.ingest.examples import excerpts

    connection = _connection(url, port, studio_port)
    with opened(workspace) as work:
        # What could fail after hours of embedding is tried first.
        _, framing = work.settings(model, speed=speed)
        first, *_ = excerpts(target or "unnamed", example, framing)
        connection.check()
        target = target or first.source.stem
        outcome = steps.embed(
            work, [folder], jobs=jobs, model=model, timezone=timezone, speed=speed
        )
        steps.add(work, target, example)
        steps.label(work, [target], connection, metric=metric, browser=browser)
    raise Exit(outcome)


def label(
    targets: options.Targets = None,
    every: options.AllTargets = False,
    group: options.Group = None,
    plan: options.Plan = DEFAULT_PLAN,
    per: options.Per = None,
    top: Annotated[int | None, Option(min=1, help="For best: clips from each group.")] = None,
    give_up: Annotated[
        int | None, Option(min=1, help="For presence: clips before giving a group up; 20.")
    ] = None,
    size: Annotated[int | None, Option(help="For audit: clips of each target; 300.")] = None,
    metric: options.Metric = None,
    round: options.Round = None,
    site: options.Sites = None,
    region: options.Regions = None,
    since: options.Since = None,
    until: options.Until = None,
    hours: options.Hours = None,
    name: Annotated[
        str | None, Option(help="Name the campaign. A new name starts a new one.")
    ] = None,
    serving: Annotated[
        bool, Option("--serve/--no-serve", help="--no-serve only creates it, for `serve`.")
    ] = True,
    annotators: Annotated[int | None, Option(help="Ask this many people about each clip.")] = None,
    fraction: Annotated[
        float | None, Option(help="...or about this share of clips, like 0.2.")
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
    """Check clips in Label Studio. The same command resumes the same campaign."""
    from callsift.cli import steps

    with opened(workspace, scheduler) as work:
        steps.label(
            work,
            options.chosen(work, targets, every, group),
            _connection(url, port, studio_port, share, host, public_url) if serving else None,
            browser,
            restore_screen,
            plan=plan,
            per=per or (),
            top=top,
            give_up=give_up,
            size=size,
            metric=metric,
            round=round,
            name=name,
            annotators=annotators,
            fraction=fraction,
            **options.where(site, region, since, until, hours),
        )


def serve(
    campaigns: Annotated[list[str] | None, Argument(help="By default, all that are open.")] = None,
    prelabel: Annotated[
        list[int] | None,
        Option(metavar="PROJECT", help="Also mark calls in this project of your own."),
    ] = None,
    threshold: Annotated[float, Option(min=0, max=1, help="The least confidence to mark.")] = 0.5,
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

    connection = _connection(url, port, studio_port, share, host, public_url)
    with opened(workspace, scheduler) as work:
        steps.serve(
            work,
            campaigns or [],
            connection,
            browser,
            prelabel=prelabel or (),
            threshold=threshold,
            restore_screen=restore_screen,
        )


def screen(workspace: options.WorkspaceFolder = None) -> None:
    """Print a labelling config for `serve --prelabel`, to paste into a project of your own."""
    from callsift.studio.project import regions_screen

    with opened(workspace) as work:
        print(regions_screen(work.targets()), end="")


def status(
    as_json: Annotated[bool, Option("--json", help="For programs.")] = False,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Say where things stand."""
    from callsift.cli.views import progress

    with opened(workspace) as work:
        progress.status(work.status(), as_json)


def _connection(url: str | None, port: int, studio_port: int, *network: str | None) -> "Connection":
    from callsift.studio.connection import Connection

    return Connection(url, os.environ.get("LABEL_STUDIO_API_KEY"), port, studio_port, *network)
