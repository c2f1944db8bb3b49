"""The `label` command."""

from typing import Annotated, Any

from typer import Context, Option

from callsift.cli import options
from callsift.cli.options import open_workspace
from callsift.core.options import BACKEND_PORT, DEFAULT_PLAN, STUDIO_PORT

_SERVING_OPTIONS = ("url", "port", "studio_port", "share", "host", "public_url", "restore_screen")


def label(
    context: Context,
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
    from callsift.cli.views.progress import format_introduction

    if not serving:
        options.refuse_typed(
            context, _SERVING_OPTIONS, "is for serving, so it cannot go with --no-serve"
        )
    plan_options: dict[str, Any] = {
        "plan": plan,
        "per": per or (),
        "top": top,
        "give_up": give_up,
        "size": size,
        "metric": metric,
        "round": round,
        "name": name,
        "annotators": annotators,
        "fraction": fraction,
        **options.selection_keywords(site, region, since, until, hours),
    }
    with open_workspace(workspace, scheduler) as opened:
        names = options.target_names(opened, targets, every, group)
        if not serving:
            options.say(format_introduction(opened.plan(*names, **plan_options)))
            return
        session = opened.label(
            *names,
            **plan_options,
            restore_screen=restore_screen,
            url=url,
            port=port,
            studio_port=studio_port,
            share=share,
            host=host,
            public_url=public_url,
        )
        steps.serve(session, browser)
