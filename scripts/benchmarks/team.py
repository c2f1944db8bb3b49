"""Five scripted annotators, each giving a verdict a second, on a real Label Studio."""

import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from callsift import Workspace
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client, Json
from scripts.annotator import Annotator, join
from scripts.benchmarks.measuring import begin, write_recording
from scripts.ports import free_port

COMPARED = 200  # verdicts at each end


@dataclass
class Shift:
    verdicts: list[tuple[float, float, str]] = field(default_factory=list)  # when, start_s, what
    dry: int = 0


def main() -> None:
    parser = begin(__doc__)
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
                each, began = arguments.verdicts // len(team), time.monotonic()
                with ThreadPoolExecutor(len(team)) as threads:
                    shifts = list(threads.map(lambda one: work(one, each, truth), team))
                seconds, tasks = time.monotonic() - began, team[0].tasks()
        given = sorted(verdict for shift in shifts for verdict in shift.verdicts)
        labels = {m.start_s: m.label for m in workspace.search("call", top=10**6) if m.label}
        recorded, rounds = workspace.status().verdicts, verdicts_seen(workspace)

    print(f"{len(given)} verdicts in {seconds:.0f} s; {recorded} recorded")
    print(f"wrong or missing labels: {sum(labels.get(at) != said for _, at, said in given)}")
    print(f"empty queues: {sum(shift.dry for shift in shifts)}")
    # A task without a confidence is a further hearing, which repeats a clip on purpose.
    firsts = [task["data"]["start_s"] for task in tasks if "confidence" in task["data"]]
    print(f"duplicate tasks: {len(firsts) - len(set(firsts))}")
    delays = delays_to_task([at for at, *_ in given], tasks, rounds)
    first, last = statistics.median(delays[:COMPARED]), statistics.median(delays[-COMPARED:])
    print(f"submit to a task ranked with it: {first:.2f} s at first, {last:.2f} s at last")


def work(annotator: Annotator, count: int, truth: set[float]) -> Shift:
    shift, chance = Shift(), random.Random(annotator.client.get("current-user/whoami")["id"])
    due = time.monotonic() + chance.random()
    for _ in range(count):
        if not (task := annotator.offered()):
            shift.dry += 1
            task = annotator.open_next()
        time.sleep(max(0, (due := due + 1) - time.monotonic()))
        start_s = task["data"]["start_s"]
        verdict = "positive" if start_s in truth else "negative"
        shift.verdicts.append((time.time(), start_s, verdict))
        annotator.answer(task, verdict)
    return shift


def verdicts_seen(workspace: Workspace) -> dict[int, int]:
    """How many verdicts each round had seen."""
    with closing(Catalogue.open(workspace.path)) as catalogue:
        return dict(map(tuple, catalogue.rows("SELECT number, last_verdict FROM rounds")))


def delays_to_task(submitted: list[float], tasks: list[Json], seen: dict[int, int]) -> list[float]:
    made = [
        (seen.get(task["data"]["round"], 0), datetime.fromisoformat(task["created_at"]).timestamp())
        for task in tasks
    ]
    firsts = (
        min((at for count, at in made if count >= n), default=0)
        for n in range(1, len(submitted) + 1)
    )
    return [at - moment for at, moment in zip(firsts, submitted, strict=True) if at]


if __name__ == "__main__":
    main()
