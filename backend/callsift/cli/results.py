"""Commands that write results."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from callsift.cli import options
from callsift.cli.options import opened
from callsift.core.options import Format, Layout, Split

Survey = Annotated[
    str | None, Option(help="The `best` campaign that rates come from, if there are several.")
]


def report(
    targets: options.Targets = None,
    every: options.AllTargets = False,
    group: options.Group = None,
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("callsift-report.html"),
    campaign: Survey = None,
    audit: Annotated[str | None, Option(help="The audit to use; the newest by default.")] = None,
    threshold: Annotated[
        float, Option(help="The confidence from which activity is predicted.")
    ] = 0.5,
    precision: Annotated[
        float | None, Option(help="Also find the threshold for this precision.")
    ] = None,
    split: Annotated[Split, Option(help="What the 70:30 split keeps on one side.")] = Split.NIGHT,
    round: options.Round = None,
    scheduler: options.Scheduler = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Write precision, recall, occupancy and richness as one HTML file."""
    from callsift.cli.terminal import say

    with opened(workspace, scheduler) as work:
        names = options.chosen(work, targets, every, group)
        folder = work.report(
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


def export(
    kind: Annotated[
        Format, Argument(metavar="FORMAT", case_sensitive=False, help=", ".join(Format))
    ],
    out: Annotated[Path, Option(help="A file, or a folder for formats of several files.")],
    targets: options.Targets = None,
    every: options.AllTargets = False,
    group: options.Group = None,
    threshold: Annotated[
        float | None, Option(help="The least confidence of a prediction; 0.5, the best known.")
    ] = None,
    merge: Annotated[bool, Option("--merge", help="Join adjacent detections.")] = False,
    confirmed: Annotated[
        bool, Option("--confirmed", help="Only what people labelled positive.")
    ] = False,
    layout: Annotated[
        Layout, Option(help="For clips: birdnet gives its training folders.")
    ] = Layout.LABELS,
    campaign: Survey = None,
    round: options.Round = None,
    site: options.Sites = None,
    region: options.Regions = None,
    since: options.Since = None,
    until: options.Until = None,
    hours: options.Hours = None,
    scheduler: options.Scheduler = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Write detections, labels, clips, survey tables or the recogniser for other programs."""
    from callsift.cli.terminal import say

    with opened(workspace, scheduler) as work:
        needs_none = kind == Format.EMBEDDINGS and not targets
        say(
            work.export(
                kind,
                *([] if needs_none else options.chosen(work, targets, every, group)),
                out=out,
                threshold=threshold,
                merge=merge,
                confirmed=confirmed,
                layout=layout,
                campaign=campaign,
                round=round,
                **options.where(site, region, since, until, hours),
            )
        )
