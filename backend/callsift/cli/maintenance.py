"""Commands that look after a workspace."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from callsift.cli import options
from callsift.cli.options import open_workspace
from callsift.core.text import counted


def check(
    mend: Annotated[
        bool, Option("--mend", help="Forget damaged embeddings, so that `embed` redoes them.")
    ] = False,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Verify the catalogue and every embedding, and say how to mend what is wrong."""
    from callsift.cli.terminal import say

    with open_workspace(workspace) as opened:
        if mend and (forgotten := opened.mend()):
            say(f"Forgot {counted(forgotten, 'segment')}. Embed or import their recordings again.")
        findings = opened.check()
    for each in findings:
        say(f"{each.problem} {each.remedy}", "red" if each.is_damage else "yellow")
    if any(each.is_damage for each in findings):
        raise Exit(1)
    say("The workspace is sound.")


def backup(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Copy the workspace. It is safe while people are labelling."""
    from callsift.cli.terminal import say

    with open_workspace(workspace) as opened:
        opened.backup(folder)
    say(f"Backed up to {folder}, which is a workspace of its own.")


def reembed(
    folder: Annotated[Path, Argument(help="For the new workspace.")],
    model: options.Model = None,
    overlap: options.Overlap = None,
    speed: options.Speed = None,
    hours: options.EmbedHours = None,
    jobs: options.Jobs = None,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Make a new workspace with another encoder, keeping sites, targets, examples and verdicts."""
    from callsift.cli.steps import SOME_UNREADABLE
    from callsift.cli.terminal import progress_bar, say
    from callsift.cli.views import archive

    with open_workspace(workspace, scheduler) as opened, progress_bar("Embedding") as update:
        result = opened.reembed(
            folder,
            model=model,
            overlap=overlap,
            speed=speed,
            hours=hours,
            jobs=jobs,
            device=device,
            on_progress=update,
        )
    archive.show_embed_result(result)
    say(f"Use it with --workspace {folder}. The old workspace is unchanged.")
    raise Exit(SOME_UNREADABLE if result.unreadable else 0)


def models() -> None:
    """List the encoders, their licences, and whether their weights are on this machine."""
    from callsift.cli.terminal import print_table_or_csv
    from callsift.core.units import SECOND
    from callsift.encoders import BUILT_IN

    rows = [
        (
            each.name,
            each.rate,
            f"{each.segment_us / SECOND:g}",
            each.dimensions,
            each.licence or "no weights",
            "yes" if each.is_present() else "no",
        )
        for each in BUILT_IN.values()
    ]
    columns = ["model", "rate", "seconds", "dimensions", "licence", "present"]
    print_table_or_csv(columns, rows)
