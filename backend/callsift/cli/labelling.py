"""Commands that run campaigns."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from callsift.cli import options
from callsift.cli.options import opened
from callsift.core.options import BACKEND_PORT, STUDIO_PORT, Plan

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
    targets: list[str],
    plan: Annotated[Plan, Option(case_sensitive=False, help="What to ask next.")] = Plan.BUILD,
    metric: options.Metric = None,
    site: options.Sites = None,
    region: options.Regions = None,
    since: options.Since = None,
    until: options.Until = None,
    hours: options.Hours = None,
    url: options.Url = None,
    port: options.Port = BACKEND_PORT,
    studio_port: options.StudioPort = STUDIO_PORT,
    browser: options.Browser = True,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Check clips in Label Studio, training a recogniser as you go."""
    from callsift.cli import steps

    where = options.where(site, region, since, until, hours)
    with opened(workspace) as work:
        connection = _connection(url, port, studio_port)
        steps.label(work, targets, connection, browser, plan=plan, metric=metric, **where)


def status(
    as_json: Annotated[bool, Option("--json", help="For programs.")] = False,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Say where things stand."""
    from callsift.cli.views import targets

    with opened(workspace) as work:
        targets.status(work.status(), as_json)


def _connection(url: str | None, port: int, studio_port: int) -> "Connection":
    from callsift.studio.connection import Connection

    return Connection(url, os.environ.get("LABEL_STUDIO_API_KEY"), port, studio_port)
