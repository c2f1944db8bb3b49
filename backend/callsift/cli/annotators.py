"""The `annotators` command, which lists and changes them."""

from typer import Context, Typer

from callsift.cli import options
from callsift.cli.options import open_workspace

app = Typer(name="annotators", invoke_without_command=True)


@app.callback()
def list_annotators(context: Context, workspace: options.WorkspaceFolder = None) -> None:
    """List who gave verdicts and how they agree, or leave someone's out."""
    if options.is_listing(context, workspace):
        from callsift.cli.views import progress

        with open_workspace(workspace) as opened:
            progress.show_annotators(opened.annotators())


@app.command()
def leave_out(annotator: str, workspace: options.WorkspaceFolder = None) -> None:
    """Stop counting someone's verdicts towards labels. The verdicts are kept."""
    with open_workspace(workspace) as opened:
        opened.leave_out(annotator)
    options.say(f"The verdicts of {annotator} are left out until `callsift annotators let-in`.")


@app.command()
def let_in(annotator: str, workspace: options.WorkspaceFolder = None) -> None:
    """Count someone's verdicts again."""
    with open_workspace(workspace) as opened:
        opened.let_in(annotator)
    options.say(f"The verdicts of {annotator} count again.")
