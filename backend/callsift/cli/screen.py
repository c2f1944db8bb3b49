"""The `screen` command."""

from callsift.cli import options
from callsift.cli.options import open_workspace


def screen(workspace: options.WorkspaceFolder = None) -> None:
    """Print a labelling config for `serve --prelabel`, to paste into a project of your own."""
    from callsift.studio.project import regions_screen

    with open_workspace(workspace) as opened:
        print(regions_screen(opened.targets()), end="")
