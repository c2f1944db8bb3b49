"""Commands that list and change targets, examples, annotators and campaigns."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from callsift.cli import options
from callsift.cli.options import opened
from callsift.core.errors import CallsiftError
from callsift.core.text import counted

targets = Typer(name="targets", invoke_without_command=True)
examples = Typer(name="examples", invoke_without_command=True)
annotators = Typer(name="annotators", invoke_without_command=True)
campaigns = Typer(name="campaigns", invoke_without_command=True)

Example = Annotated[str, Argument(help="Its number or name, from `callsift examples`.")]


def _lists(context: Context, workspace: options.WorkspaceFolder) -> bool:
    context.obj = workspace
    return context.invoked_subcommand is None


def _say(message: str) -> None:
    from callsift.cli.terminal import say

    say(message)


@targets.callback()
def list_targets(context: Context, workspace: options.WorkspaceFolder = None) -> None:
    """List the targets, or describe, rename or remove one."""
    if _lists(context, workspace):
        from callsift.cli.views import progress

        with opened(workspace) as work:
            progress.targets([work.target(name) for name in work.targets()])


@targets.command()
def describe(
    target: str,
    taxon: options.Taxon = None,
    group: options.NewGroup = None,
    instructions: options.Instructions = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Set a target's taxon, group or instructions. Empty text clears one."""
    with opened(workspace) as work:
        work.describe(target, taxon=taxon, group=group, instructions=instructions)
    _say(f"Described '{target}'.")


@targets.command("rename")
def rename_target(target: str, name: str, workspace: options.WorkspaceFolder = None) -> None:
    """Its examples, verdicts and campaigns stay with it."""
    with opened(workspace) as work:
        work.rename(target, name)
    _say(f"'{target}' is now '{name}'.")


@targets.command("remove")
def remove_target(
    target: str,
    force: Annotated[bool, Option("--force", help="Even if it has verdicts.")] = False,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Hide a target. Adding an example under its name brings it back, with its verdicts."""
    with opened(workspace) as work:
        verdicts = counted(count := work.target(target).verdicts, "verdict")
        if count and not force:
            raise CallsiftError(f"'{target}' has {verdicts}. To hide it anyway, add --force.")
        work.remove(target)
    kept = f" Its {verdicts} will come back if you add it again." if count else ""
    _say(f"Removed '{target}'.{kept}")


@examples.callback()
def list_examples(context: Context, workspace: options.WorkspaceFolder = None) -> None:
    """List the examples, or rename or remove one."""
    if _lists(context, workspace):
        from callsift.cli.views import targets as views

        with opened(workspace) as work:
            views.examples({name: work.examples(name) for name in work.targets()})


@examples.command("rename")
def rename_example(
    target: str, example: Example, name: str, workspace: options.WorkspaceFolder = None
) -> None:
    """Give an example a name of your own, such as its call type."""
    with opened(workspace) as work:
        work.rename(target, name, example=example)
    _say(f"That example is now '{name}'.")


@examples.command("remove")
def remove_example(
    target: str, example: Example, workspace: options.WorkspaceFolder = None
) -> None:
    """Stop searching and training with an example."""
    with opened(workspace) as work:
        work.remove(target, example=example)
    _say(f"Removed that example of '{target}'. No verdict has changed.")


@annotators.callback()
def list_annotators(context: Context, workspace: options.WorkspaceFolder = None) -> None:
    """List who gave verdicts and how they agree, or leave someone's out."""
    if _lists(context, workspace):
        from callsift.cli.views import progress

        with opened(workspace) as work:
            progress.annotators(work.annotators())


@annotators.command()
def leave_out(annotator: str, workspace: options.WorkspaceFolder = None) -> None:
    """Make no labels from someone's verdicts. They are kept."""
    with opened(workspace) as work:
        work.leave_out(annotator)
    _say(f"The verdicts of {annotator} are left out until `callsift annotators let-in`.")


@annotators.command()
def let_in(annotator: str, workspace: options.WorkspaceFolder = None) -> None:
    """Count someone's verdicts again."""
    with opened(workspace) as work:
        work.let_in(annotator)
    _say(f"The verdicts of {annotator} count again.")


@campaigns.callback()
def list_campaigns(context: Context, workspace: options.WorkspaceFolder = None) -> None:
    """List the campaigns, or close one."""
    if _lists(context, workspace):
        from callsift.cli.views import progress

        with opened(workspace) as work:
            progress.campaigns(work.status().campaigns)


@campaigns.command()
def close(campaign: str, workspace: options.WorkspaceFolder = None) -> None:
    """Stop `serve` from serving it. Its verdicts stay."""
    with opened(workspace) as work:
        work.close_campaign(campaign)
    _say(f"Closed {campaign}. `callsift serve {campaign}` opens it again.")
