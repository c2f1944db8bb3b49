"""Five scripted annotators, each giving a verdict a second, on a real Label Studio."""

import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from callsift import Workspace
from callsift.studio.client import Client
from scripts.annotator import Annotator, join
from scripts.benchmarks.loop import delays_to_task
from scripts.benchmarks.measuring import start_benchmark, write_recording
from scripts.ports import free_port

COMPARED = 200  # The delays of this many verdicts at the start and at the end are compared.


@dataclass
class Shift:
    """What one annotator did.

    Attributes:
        verdicts: For each verdict, when it was given, its segment's `start_s`, and the answer.
        empty_queues: How often no task was ready.
    """

    verdicts: list[tuple[float, float, str]] = field(default_factory=list)
    empty_queues: int = 0


def main() -> None:
    parser = start_benchmark(__doc__)
    parser.add_argument("--annotators", type=int, default=5)
    parser.add_argument("--verdicts", type=int, default=2000)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, Workspace(Path(scratch, "w")) as workspace:
        audio = write_recording(Path(scratch, "audio.wav"), max(10, arguments.verdicts // 10))
        workspace.embed(audio)
        workspace.add("call", f"{audio}@0")
        truth = {match.start_s for match in workspace.search("call", top=arguments.verdicts // 3)}
        with workspace.label("call", port=free_port(), studio_port=free_port()) as session:
            assert session.login
            with closing(Client(session.server, session.login.token)) as owner:
                emails = (f"script{number}@example.org" for number in range(arguments.annotators))
                team = [Annotator(join(owner, email), session.project) for email in emails]
                quota = arguments.verdicts // len(team)
                began = time.monotonic()
                with ThreadPoolExecutor(len(team)) as threads:
                    shifts = list(threads.map(lambda member: work(member, quota, truth), team))
                seconds = time.monotonic() - began
                tasks = team[0].tasks()
        given = sorted(verdict for shift in shifts for verdict in shift.verdicts)
        labels = {
            match.start_s: match.label
            for match in workspace.search("call", top=10**6)
            if match.label
        }
        recorded = workspace.status().verdicts
        delays = delays_to_task(workspace, [given_at for given_at, *_ in given], tasks)

    print(f"{len(given)} verdicts in {seconds:.0f} s; {recorded} recorded")
    wrong = sum(labels.get(start_s) != verdict for _, start_s, verdict in given)
    print(f"wrong or missing labels: {wrong}")
    print(f"empty queues: {sum(shift.empty_queues for shift in shifts)}")
    # A task without a confidence is a further hearing, which repeats a clip on purpose.
    first_hearings = [task["data"]["start_s"] for task in tasks if "confidence" in task["data"]]
    print(f"duplicate tasks: {len(first_hearings) - len(set(first_hearings))}")
    first, last = statistics.median(delays[:COMPARED]), statistics.median(delays[-COMPARED:])
    print(f"submit to a task ranked with it: {first:.2f} s at first, {last:.2f} s at last")


def work(annotator: Annotator, count: int, truth: set[float]) -> Shift:
    """Give `count` verdicts, one a second. `truth` holds the `start_s` of each positive segment."""
    shift = Shift()
    chance = random.Random(annotator.client.get("current-user/whoami")["id"])
    due = time.monotonic() + chance.random()
    for _ in range(count):
        if not (task := annotator.offered()):
            shift.empty_queues += 1
            task = annotator.open_next()
        due += 1
        time.sleep(max(0, due - time.monotonic()))
        start_s = task["data"]["start_s"]
        verdict = "positive" if start_s in truth else "negative"
        shift.verdicts.append((time.time(), start_s, verdict))
        annotator.answer(task, verdict)
    return shift


if __name__ == "__main__":
    main()
