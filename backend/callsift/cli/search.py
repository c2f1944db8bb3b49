"""The `search` command."""

from typing import Annotated

from typer import Option

from callsift.cli import options
from callsift.cli.options import open_workspace


def search(
    targets: options.Targets = None,
    every: options.AllTargets = False,
    group: options.Group = None,
    top: Annotated[int | None, Option(min=1, help="How many to list: 100, or 1 a group.")] = None,
    per: options.Per = None,
    metric: options.Metric = None,
    round: options.Round = None,
    site: options.Sites = None,
    region: options.Regions = None,
    since: options.Since = None,
    until: options.Until = None,
    hours: options.Hours = None,
    scheduler: options.Scheduler = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """List the segments most like a target.

    They are ranked by its recogniser once it has labels, and by nearness to its examples before
    that or with --metric.
    """
    from callsift.cli.views.targets import show_matches

    selection = options.selection_keywords(site, region, since, until, hours)
    with open_workspace(workspace, scheduler) as opened:
        names = options.target_names(opened, targets, every, group)
        matches = opened.search(
            *names, top=top, metric=metric, round=round, per=",".join(per or ()), **selection
        )
        show_matches(matches)
