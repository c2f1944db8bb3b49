"""The `export` command."""

from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option

from callsift.cli import options
from callsift.cli.options import open_workspace
from callsift.core.options import Format, Layout


def export(
    kind: Annotated[
        Format, Argument(metavar="FORMAT", case_sensitive=False, help=", ".join(get_args(Format)))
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
        Layout | None, Option(help="For clips: birdnet gives its training folders.")
    ] = None,
    campaign: options.Survey = None,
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

    with open_workspace(workspace, scheduler) as opened:
        if kind == "embeddings" and not targets:
            names = []
        else:
            names = options.target_names(opened, targets, every, group)
        summary = opened.export(
            kind,
            *names,
            out=out,
            threshold=threshold,
            merge=merge,
            confirmed=confirmed,
            layout=layout,
            campaign=campaign,
            round=round,
            **options.selection_keywords(site, region, since, until, hours),
        )
        say(summary)
