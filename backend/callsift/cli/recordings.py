"""The `recordings` and `sites` commands."""

from callsift.cli import options
from callsift.cli.options import open_workspace


def recordings(workspace: options.WorkspaceFolder = None) -> None:
    """List every file, with its site, start time and state."""
    from callsift.cli.views import archive

    with open_workspace(workspace) as opened:
        archive.show_recordings(opened.recordings())


def sites(workspace: options.WorkspaceFolder = None) -> None:
    """List the sites, with their dates, hours and time zones."""
    from callsift.cli.views import archive

    with open_workspace(workspace) as opened:
        archive.show_sites(opened.sites())
