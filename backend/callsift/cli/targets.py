"""The `targets` command, which lists and changes them."""

from typing import Annotated

from typer import BadParameter, Context, Option, Typer

from callsift.cli import options
from callsift.cli.options import open_workspace
from callsift.core.errors import CallsiftError
from callsift.core.text import counted

app = Typer(name="targets", invoke_without_command=True)


@app.callback()
def list_targets(context: Context, workspace: options.WorkspaceFolder = None) -> None:
    """List the targets, or describe, rename or remove one."""
    if options.is_listing(context, workspace):
        from callsift.cli.views import progress

        with open_workspace(workspace) as opened:
            progress.show_targets([opened.target(name) for name in opened.targets()])


@app.command()
def describe(
    target: str,
    taxon: options.Taxon = None,
    group: options.NewGroup = None,
    instructions: options.Instructions = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Set a target's taxon, group or instructions. Empty text clears one."""
    if taxon is None and group is None and instructions is None:
        raise BadParameter("give --taxon, --group or --instructions.")
    with open_workspace(workspace) as opened:
        opened.describe(target, taxon=taxon, group=group, instructions=instructions)
    options.say(f"Described '{target}'.")


@app.command("rename")
def rename_target(target: str, name: str, workspace: options.WorkspaceFolder = None) -> None:
    """Rename a target. Its examples, verdicts and campaigns stay with it."""
    with open_workspace(workspace) as opened:
        opened.rename(target, name)
    options.say(f"'{target}' is now '{name}'.")


@app.command("remove")
def remove_target(
    target: str,
    force: Annotated[bool, Option("--force", help="Even if it has verdicts.")] = False,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Hide a target. Adding an example under its name brings it back, with its verdicts."""
    with open_workspace(workspace) as opened:
        count = opened.target(target).verdicts
        verdicts = counted(count, "verdict")
        if count and not force:
            raise CallsiftError(f"'{target}' has {verdicts}. To hide it anyway, add --force.")
        opened.remove(target)
    kept = f" Its {verdicts} will come back if you add it again." if count else ""
    options.say(f"Removed '{target}'.{kept}")
