"""The `demo` command."""

from pathlib import Path

from callsift.cli import options
from callsift.cli.options import open_workspace
from callsift.core.options import BACKEND_PORT, STUDIO_PORT


def demo(
    port: options.Port = BACKEND_PORT,
    studio_port: options.StudioPort = STUDIO_PORT,
    browser: options.Browser = True,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Try everything on a small synthetic survey, in ./callsift-demo."""
    from callsift.cli import steps
    from callsift.demo import preparation
    from callsift.demo.survey import TARGET
    from callsift.studio.connection import Connection

    Connection(port=port, studio_port=studio_port).check()
    with open_workspace(workspace or Path("callsift-demo")) as opened:
        survey = preparation.prepare(opened)
        steps.embed(opened, [survey.recordings], model=preparation.choose_model(opened))
        opened.import_sites(survey.sites)
        steps.add(opened, TARGET, [str(survey.example)])
        steps.serve(opened.label(TARGET, port=port, studio_port=studio_port), browser)
