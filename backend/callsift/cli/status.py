"""The `status` command."""

from typing import Annotated

from typer import Option

from callsift.cli import options
from callsift.cli.options import open_workspace


def status(
    as_json: Annotated[bool, Option("--json", help="For programs.")] = False,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Summarise the workspace's recordings, targets and campaigns."""
    from callsift.cli.views import progress

    with open_workspace(workspace) as opened:
        progress.show_status(opened.status(), as_json)
