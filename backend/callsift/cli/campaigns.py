"""The `campaigns` command, which lists and changes them."""

from typer import Context, Typer

from callsift.cli import options
from callsift.cli.options import open_workspace

app = Typer(name="campaigns", invoke_without_command=True)


@app.callback()
def list_campaigns(context: Context, workspace: options.WorkspaceFolder = None) -> None:
    """List the campaigns, or close one."""
    if options.is_listing(context, workspace):
        from callsift.cli.views import progress

        with open_workspace(workspace) as opened:
            progress.show_campaigns(opened.status().campaigns)


@app.command()
def close(campaign: str, workspace: options.WorkspaceFolder = None) -> None:
    """Close a campaign, so that `serve` leaves it out. Its verdicts stay."""
    with open_workspace(workspace) as opened:
        opened.close_campaign(campaign)
    options.say(f"Closed {campaign}. `callsift serve {campaign}` opens it again.")
