"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from callsift.core import options


def _workspace(context: Context, given: Path | None) -> Path | None:
    """--workspace may come before the command's name or after it."""
    before: Path | None = context.obj
    return given or before


WorkspaceFolder = Annotated[
    Path | None,
    Option(
        "--workspace",
        "-w",
        help="Where callsift keeps its work: CALLSIFT_WORKSPACE, or ./callsift-workspace.",
        callback=_workspace,
    ),
]
Jobs = Annotated[int | None, Option(min=1, max=1024, help="Cores to use; all by default.")]
Model = Annotated[
    str | None, Option(help="For a new workspace: birdnet-2.4, or the weak baseline spectral.")
]
Metric = Annotated[
    options.Metric | None,
    Option(case_sensitive=False, help="How nearness to an example is measured."),
]
Url = Annotated[
    str | None,
    Option(
        envvar="LABEL_STUDIO_URL",
        help="Your team's Label Studio; put your token in LABEL_STUDIO_API_KEY. "
        "Without it, a local one is started.",
    ),
]
Port = Annotated[int, Option(min=1, max=65535, help="The port that serves clips and the backend.")]
StudioPort = Annotated[int, Option(min=1, max=65535, help="The local Label Studio's port.")]
Browser = Annotated[bool, Option(help="Open the local Label Studio in a browser.")]
