"""Commands about targets and where they are heard."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from callsift.cli import options
from callsift.cli.options import opened
from callsift.core.options import DEFAULT_PLAN


def add(
    target: Annotated[
        str, Argument(help="A name for the call; or alone, a folder with a subfolder for each.")
    ],
    examples: Annotated[
        list[str] | None,
        Argument(help="Clips of it: FILE, FILE@SECONDS for the part starting there, or a folder."),
    ] = None,
    taxon: options.Taxon = None,
    group: options.NewGroup = None,
    instructions: options.Instructions = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Add examples of a call to look for, or of many calls from a folder."""
    from callsift.cli.views import targets

    if not examples and not Path(target).expanduser().is_dir():
        raise BadParameter(f"give at least one clip of '{target}'.", param_hint="EXAMPLES")
    with opened(workspace) as work:
        new = {target: work.add(target, *examples)} if examples else work.add_folder(target)
        for name in new:
            work.describe(name, taxon=taxon, group=group, instructions=instructions)
    targets.added(new)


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
    from callsift.cli.views.targets import matches

    where = options.where(site, region, since, until, hours)
    with opened(workspace, scheduler) as work:
        names = options.chosen(work, targets, every, group)
        matches(work.search(*names, top=top, metric=metric, round=round, per=per or (), **where))


def simulate(
    target: str,
    truth: Annotated[Path, Option(help="A table of known labels: file,start_s,end_s,label.")],
    verdicts: Annotated[int, Option(min=1, help="How many to give.")] = 50,
    plan: Annotated[str, Option(help="The plan to try: build or find.")] = DEFAULT_PLAN,
    noise: Annotated[float, Option(min=0, max=1, help="The chance that each is wrong.")] = 0,
    seed: Annotated[int, Option(help="Decides which are wrong.")] = 0,
    metric: options.Metric = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Try a plan against labels that you already have. Nothing is changed."""
    from callsift.cli.views.targets import simulated

    with opened(workspace) as work:
        simulated(
            work.simulate(
                target,
                truth=truth,
                verdicts=verdicts,
                plan=plan,
                noise=noise,
                seed=seed,
                metric=metric,
            )
        )
