"""The time from submitting a verdict to the task that it re-ranked being in Label Studio."""

import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from callsift import Workspace
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client, Json
from scripts.annotator import Annotator
from scripts.benchmarks.measuring import start_benchmark, write_recording
from scripts.ports import free_port

SEEDED = 5  # The first verdicts use up the seeds, so no new task need follow them.


def main() -> None:
    parser = start_benchmark(__doc__)
    parser.add_argument("--verdicts", type=int, default=60)
    verdicts = parser.parse_args().verdicts

    with tempfile.TemporaryDirectory() as scratch, Workspace(Path(scratch, "w")) as workspace:
        hour = write_recording(Path(scratch, "hour.wav"), 60)
        workspace.embed(hour)
        workspace.add("call", hour)
        with workspace.label("call", port=free_port(), studio_port=free_port()) as session:
            assert session.login
            with closing(Client(session.server, session.login.token)) as client:
                label(
                    workspace,
                    Annotator(client, session.project),
                    verdicts,
                    lambda data: data["start_s"] % 9 == 0,
                )


def label(
    workspace: Workspace, annotator: Annotator, verdicts: int, is_call: Callable[[Json], bool]
) -> None:
    """Give a verdict a second, and print how long each took to produce a re-ranked task.

    Args:
        workspace: The workspace that is being served.
        annotator: Answers the tasks.
        verdicts: How many verdicts to time, after the first `SEEDED`.
        is_call: Says from a task's data whether to answer positive.
    """
    submitted = []
    task = annotator.open_next()
    for _ in range(SEEDED + verdicts):
        submitted.append(time.time())
        annotator.answer(task, "positive" if is_call(task["data"]) else "negative")
        task = annotator.open_next()
        time.sleep(1)  # This stands for the time spent listening.
    delays = delays_to_task(workspace, submitted, annotator.tasks())[SEEDED:]
    print(
        f"submit to re-ranked task, {len(delays)} verdicts: "
        f"median {statistics.median(delays):.2f} s, "
        f"95th percentile {sorted(delays)[int(0.95 * len(delays))]:.2f} s"
    )


def delays_to_task(workspace: Workspace, submitted: list[float], tasks: list[Json]) -> list[float]:
    """Return the seconds from each verdict to the first later task that was ranked with it.

    Args:
        workspace: Holds the rounds, and no verdicts but these.
        submitted: The time of each verdict, in order. One that no task followed is left out.
        tasks: The project's tasks.
    """
    with closing(Catalogue.open(workspace.path)) as catalogue:
        verdicts_seen = dict(map(tuple, catalogue.rows("SELECT number, last_verdict FROM rounds")))
    made = [
        (
            verdicts_seen.get(task["data"]["round"], 0),
            datetime.fromisoformat(task["created_at"]).timestamp(),
        )
        for task in tasks
    ]
    delays = []
    for number, submitted_at in enumerate(submitted, 1):
        later = [created for seen, created in made if seen >= number and created > submitted_at]
        if later:
            delays.append(min(later) - submitted_at)
    return delays


if __name__ == "__main__":
    main()
