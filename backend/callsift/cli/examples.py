"""The `examples` command, which lists and changes them."""

from typing import Annotated

from typer import Argument, Context, Typer

from callsift.cli import options
from callsift.cli.options import open_workspace

app = Typer(name="examples", invoke_without_command=True)

Example = Annotated[str, Argument(help="Its number or name, from `callsift examples`.")]


@app.callback()
def list_examples(context: Context, workspace: options.WorkspaceFolder = None) -> None:
    """List the examples, or rename or remove one."""
    if options.is_listing(context, workspace):
        from callsift.cli.views import targets as views

        with open_workspace(workspace) as opened:
            views.show_examples({name: opened.examples(name) for name in opened.targets()})


@app.command("rename")
def rename_example(
    target: str, example: Example, name: str, workspace: options.WorkspaceFolder = None
) -> None:
    """Give an example a name of your own, such as its call type."""
    with open_workspace(workspace) as opened:
        opened.rename(target, name, example=example)
    options.say(f"That example is now '{name}'.")


@app.command("remove")
def remove_example(
    target: str, example: Example, workspace: options.WorkspaceFolder = None
) -> None:
    """Stop searching and training with an example."""
    with open_workspace(workspace) as opened:
        opened.remove(target, example=example)
    options.say(f"Removed that example of '{target}'. No verdict has changed.")
