"""Scans and live rounds on generated archives, beside perch-hoplite's exact search."""

import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing import get_context
from pathlib import Path
from timeit import repeat
from unittest.mock import patch

import numpy as np
import psutil

from callsift import Workspace
from callsift.core.nouns import Question
from callsift.core.selection import Selection
from callsift.core.units import Floats
from callsift.learning.plans.base import without_segments
from callsift.learning.plans.build import Build
from callsift.learning.state import TargetState
from callsift.ranking import scan
from callsift.ranking.groups import divide
from callsift.ranking.scorers import Scorer, nearness
from callsift.store import recordings
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool
from callsift.studio.client import Client, Json
from scripts.annotator import Annotator
from scripts.benchmarks.datasets import load
from scripts.benchmarks.large_archive import TARGET, call_numbers, generate
from scripts.benchmarks.loop import label
from scripts.benchmarks.measuring import CALLSIFT, install_peer, measure, start_benchmark
from scripts.ports import free_port
from scripts.start import ROOT

PEER_SEGMENTS = 30_000
PEER_PROGRAM = """
import sys, time
import numpy as np
from perch_hoplite.db import brutalism, sqlite_usearch_impl as store

vectors = np.load(sys.argv[1])
db = store.SQLiteUSearchDB.create(sys.argv[2], store.get_default_usearch_config(1024))
for row, vector in enumerate(vectors):
    if row % 20 == 0:  # inserting slows as a recording grows
        recording = db.insert_recording(f"{row}.wav")
    db.insert_window(recording, [3.0 * row, 3.0 * row + 3], vector)
db.commit()
times = []
for search in (brutalism.brute_search, brutalism.threaded_brute_search) * 2:
    began = time.perf_counter()
    search(db, vectors[0], 100, np.dot)
    times.append(time.perf_counter() - began)
print(len(vectors) / min(times))
"""


def main() -> None:
    parser = start_benchmark(__doc__)
    parser.add_argument("--millions", type=float, nargs="+", default=[0.2, 2, 20])
    parser.add_argument("--verdicts", type=int, default=60)
    parser.add_argument(
        "--keep", action="store_true", help="the archives, in .cache, for next time"
    )
    given = parser.parse_args()
    for millions in given.millions:
        folder = ROOT / ".cache" / "large" / f"{millions:g}"
        generate(folder, round(millions * 1e6))
        print(f"\n{millions:g} million segments")
        with closing(Catalogue.open(folder / "workspace")) as catalogue:
            scans(catalogue)
        commands(folder / "workspace")
        with ProcessPoolExecutor(1, get_context("spawn")) as afresh:  # so its memory is its own
            afresh.submit(campaign, folder / "workspace", given.verdicts).result()
        if not given.keep:
            shutil.rmtree(folder)


def hoplite_rate(archive: Archive) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        vectors = archive.rows(archive.pool.at(np.arange(PEER_SEGMENTS))).embeddings()
        np.save(path := Path(scratch, "vectors.npy"), vectors.astype(np.float16))
        python = install_peer("perch-hoplite==1.0.2")
        return float(
            subprocess.check_output([python, "-c", PEER_PROGRAM, path, Path(scratch, "db")])
        )


def scans(catalogue: Catalogue) -> None:
    archive, examples = Archive(catalogue), load("danum").embeddings[:126]
    each = nearness("centred", examples, archive.mean).split()
    size, peer_rate = archive.pool.size, hoplite_rate(archive)
    stored = [path for path in catalogue.folder.rglob("*") if path.suffix in (".rows", ".sqlite")]
    site = divide(catalogue, Selection(("site0",))).pool
    nights = divide(catalogue, Selection(), ["site", "night"]).pool
    memory = np.ones(min(size * 1036, 1_000_000_000) // 8, np.int64)

    def with_numpy() -> None:
        with patch.object(Scorer, "_multiplier", property(_NumpyMultiplier)):
            scan.best(archive, archive.pool, each, 100)

    plain, one_core, reading, filtered, grouped, together, together_in_numpy = fastest(
        lambda: scan.best(archive, archive.pool, each[:1], 100),
        lambda: scan.best(archive, archive.pool, each[:1], 100, 1),
        memory.max,
        lambda: scan.best(archive, site, each[:1], 100),
        lambda: scan.best(archive, nights, each[:1], 1),
        lambda: scan.best(archive, archive.pool, each, 100),
        with_numpy,
    )
    print(
        f"on disk: {sum(path.stat().st_size for path in stored) / size:.0f} bytes a segment",
        f"shards: {len(stored) - 1}",
        f"scan: {plain:.3f} s, {one_core:.3f} s on one core",
        f"one core reads as many bytes in {reading * size * 1036 / memory.nbytes:.3f} s",
        f"perch-hoplite: {peer_rate:,.0f} segments a second",
        f"ours is {size / plain / peer_rate:.0f} times as fast",
        f"one site of 20: {filtered:.3f} s",
        f"best of each site and night: {grouped / plain:.2f} times a scan",
        f"126 examples in one pass: {126 * plain / together:.1f} times as fast as 126 scans",
        f"with NumPy's matrix product: {126 * plain / together_in_numpy:.1f} times",
        sep="\n",
    )


class _NumpyMultiplier:
    """Stands in for a scorer's ONNX Runtime session, to show what that session is worth."""

    def __init__(self, scorer: Scorer) -> None:
        self._vectors = scorer.vectors

    def run(self, _: None, inputs: dict[str, Floats]) -> list[Floats]:
        return [inputs["x"] @ self._vectors.T]


def fastest(*tasks: Callable[[], object]) -> list[float]:
    """Time each task. They take turns, so that a slow spell of the machine falls on them all."""
    turns = [[min(repeat(task, number=1, repeat=2)) for task in tasks] for _ in range(3)]
    return list(map(min, zip(*turns, strict=True)))


def commands(workspace: Path) -> None:
    for cache in ("warm", "cold"):
        for path in (workspace / "shards").iterdir() if cache == "cold" else ():
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        cost = measure(CALLSIFT, "search", TARGET, "--workspace", workspace)
        print(
            f"`search`, {cache} cache: {cost.seconds:.1f} s, {cost.private_megabytes:.0f} MB "
            "besides the cache"
        )


def campaign(path: Path, verdicts: int) -> None:
    """Time live rounds through a real Label Studio, on a copy of the catalogue."""
    with tempfile.TemporaryDirectory() as scratch, _watching() as (ranked, megabytes):
        shutil.copy(path / "catalogue.sqlite", scratch)
        Path(scratch, "shards").symlink_to(path / "shards")
        with Workspace(scratch) as workspace, closing(Catalogue.open(workspace.path)) as catalogue:
            numbers = {str(each.path): each.id for each in recordings.every(catalogue)}

            def is_call(data: Json) -> bool:
                return data["start_s"] // 3 in call_numbers(numbers[data["file"]])

            with workspace.label(TARGET, port=free_port(), studio_port=free_port()) as session:
                assert session.login
                with closing(Client(session.server, session.login.token)) as client:
                    label(workspace, Annotator(client, session.project), verdicts, is_call)
            positives = workspace.target(TARGET).positives
            held = [_share_held(*each) for each in ranked]
    print(f"{positives} positives; {max(megabytes):.0f} MB besides the cache")
    print(
        f"of the 100 segments nearest the threshold, the shortlist held "
        f"{statistics.mean(held):.1%}, and at worst {min(held):.0%}"
    )


@contextmanager
def _watching() -> Iterator[tuple[list[tuple[Build, TargetState, Pool]], list[float]]]:
    """Record the pool that each round first ranked, and the memory in use then."""
    looked: list[tuple[Build, TargetState, Pool]] = []
    megabytes: list[float] = []
    rank = Build.rank

    def noted(self: Build, state: TargetState, pool: Pool) -> list[Question]:
        if not looked or looked[-1][1].round.number != state.round.number:
            looked.append((self, state, pool))
        usage = psutil.Process().memory_info()
        megabytes.append((usage.rss - usage.shared) / 1e6)
        return rank(self, state, pool)

    with patch.object(Build, "rank", noted):
        yield looked, megabytes


def _share_held(plan: Build, state: TargetState, shortlist: Pool) -> float:
    """Return how much of what the plan would choose from in the whole archive is shortlisted."""
    unheard = without_segments(state.archive.pool, state.answered, 0)
    [exact] = scan.best(state.archive, unheard, [plan.candidate_scorer(state)], 100)
    return float(np.mean(shortlist.groups_of(exact.ids) >= 0))


if __name__ == "__main__":
    main()
