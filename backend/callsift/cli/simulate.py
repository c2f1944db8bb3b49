"""The `simulate` command."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from callsift.cli import options
from callsift.cli.options import open_workspace


def simulate(
    target: str,
    truth: Annotated[Path, Option(help="A table of known labels: file,start_s,end_s,label.")],
    verdicts: Annotated[int, Option(min=1, help="How many to give.")] = 50,
    plan: Annotated[
        Literal["build", "find"], Option(case_sensitive=False, help="The plan to try.")
    ] = "build",
    noise: Annotated[float, Option(min=0, max=1, help="The chance that each is wrong.")] = 0,
    seed: Annotated[int, Option(help="Decides which are wrong.")] = 0,
    metric: options.Metric = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Try a plan against labels that you already have. Nothing is changed."""
    from callsift.cli.views.targets import show_simulation

    with open_workspace(workspace) as opened:
        simulated = opened.simulate(
            target,
            truth=truth,
            verdicts=verdicts,
            plan=plan,
            noise=noise,
            seed=seed,
            metric=metric,
        )
        show_simulation(simulated)
