"""Commands about targets and where they are heard."""

from typing import Annotated

from typer import Argument, Option

from callsift.cli import options
from callsift.cli.options import opened


def add(
    target: Annotated[str, Argument(help="A name for the call.")],
    examples: Annotated[
        list[str], Argument(help="Clips of it: FILE, or FILE@SECONDS for the part starting there.")
    ],
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Add examples of a call to look for."""
    from callsift.cli import steps

    with opened(workspace) as work:
        steps.add(work, target, examples)


def search(
    target: str,
    top: Annotated[int, Option(min=1, help="How many segments to list.")] = 100,
    metric: options.Metric = None,
    round: Annotated[int | None, Option(help="Use an earlier round's recogniser.")] = None,
    site: options.Sites = None,
    region: options.Regions = None,
    since: options.Since = None,
    until: options.Until = None,
    hours: options.Hours = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """List the segments most like a target.

    They are ranked by its recogniser once it has labels, and by nearness to its examples before
    that or with --metric.
    """
    from callsift.cli.views import targets

    where = options.where(site, region, since, until, hours)
    with opened(workspace) as work:
        targets.matches(work.search(target, top=top, metric=metric, round=round, **where))
