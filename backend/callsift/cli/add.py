"""The `add` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter

from callsift.cli import options
from callsift.cli.options import open_workspace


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
    with open_workspace(workspace) as opened:
        new = {target: opened.add(target, *examples)} if examples else opened.add_folder(target)
        for name in new:
            opened.describe(name, taxon=taxon, group=group, instructions=instructions)
    targets.show_added_examples(new)
