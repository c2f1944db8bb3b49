"""The time from submitting a verdict to the task that it re-ranked being in Label Studio."""

import statistics
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

from callsift import Workspace
from callsift.studio.client import Client
from scripts.annotator import Annotator
from scripts.measuring import begin, free_port, write_recording

SEEDED = 5  # these verdicts use up the seeds, so no task need follow them


def main() -> None:
    parser = begin(__doc__)
    parser.add_argument("--verdicts", type=int, default=60)
    verdicts = parser.parse_args().verdicts

    with tempfile.TemporaryDirectory() as scratch, Workspace(Path(scratch, "w")) as workspace:
        hour = write_recording(Path(scratch, "hour.wav"), 60)
        workspace.embed(hour)
        workspace.add("call", hour)
        with workspace.label("call", port=free_port(), studio_port=free_port()) as session:
            assert session.login
            with closing(Client(session.server, session.login.token)) as client:
                delays = label(Annotator(client, session.project), SEEDED + verdicts)

    late = sum(delay == float("inf") for delay in delays)
    print(
        f"submit to re-ranked task, {len(delays)} verdicts: "
        f"median {statistics.median(delays):.2f} s, "
        f"95th percentile {sorted(delays)[int(0.95 * len(delays))]:.2f} s, never {late}"
    )


def label(annotator: Annotator, verdicts: int) -> list[float]:
    submitted = {}
    task = annotator.open_next()
    for round_number in range(1, verdicts + 1):
        submitted[round_number] = time.time()
        annotator.answer(task, "positive" if round_number % 3 == 0 else "negative")
        task = annotator.open_next()
        time.sleep(1)  # listening
    queued = [
        (each["data"]["round"], datetime.fromisoformat(each["created_at"]).timestamp())
        for each in annotator.tasks()
    ]
    return [
        min((at for made_in, at in queued if made_in >= number), default=float("inf")) - moment
        for number, moment in submitted.items()
        if number > SEEDED
    ]


if __name__ == "__main__":
    main()
