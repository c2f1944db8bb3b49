"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from callsift.cli import options
from callsift.cli.options import open_workspace
from callsift.core.options import Split


def report(
    targets: options.Targets = None,
    every: options.AllTargets = False,
    group: options.Group = None,
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("callsift-report.html"),
    campaign: options.Survey = None,
    audit: Annotated[str | None, Option(help="The audit to use; the newest by default.")] = None,
    threshold: Annotated[
        float, Option(help="The confidence from which activity is predicted.")
    ] = 0.5,
    precision: Annotated[
        float | None, Option(help="Also find the threshold for this precision.")
    ] = None,
    split: Annotated[Split, Option(help="What the 70:30 split keeps on one side.")] = "night",
    round: options.Round = None,
    scheduler: options.Scheduler = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Write precision, recall, occupancy and richness as one HTML file."""
    from callsift.cli.terminal import say

    with open_workspace(workspace, scheduler) as opened:
        names = options.target_names(opened, targets, every, group)
        folder = opened.report(
            *names,
            out=out,
            campaign=campaign,
            audit=audit,
            threshold=threshold,
            precision=precision,
            split=split,
            round=round,
        )
    say(f"Wrote {out}. Its tables and figures are also in {folder}.")
