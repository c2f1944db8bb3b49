"""Write tests/stored/format-N, a small workspace that every later release must open whole."""

import csv
import json
import shutil
import sqlite3
import tempfile
import wave
from contextlib import closing
from pathlib import Path

import numpy as np

from callsift import Workspace
from callsift.store.catalogue import FORMAT_VERSION
from scripts.answering import answer
from scripts.start import ROOT


def main() -> None:
    stored = ROOT / "tests" / "stored" / f"format-{FORMAT_VERSION}"
    stored.mkdir(parents=True)  # One that exists is a record, and is never made again.
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        with Workspace(folder / "workspace") as workspace:
            fill(workspace, folder)
        with closing(
            sqlite3.connect(folder / "workspace/catalogue.sqlite", isolation_level=None)
        ) as database:
            for table, column in (
                ("recordings", "path"),
                ("files", "path"),
                ("examples", "source"),
                ("site_rules", "folder"),
            ):
                database.execute(
                    f"UPDATE {table} SET {column} = replace({column}, ?, '/survey')", [str(folder)]
                )
            database.execute("VACUUM")
        shutil.copytree(
            folder / "workspace", stored / "workspace", ignore=shutil.ignore_patterns("locks")
        )
        with Workspace(folder / "workspace") as workspace:
            (stored / "expected.json").write_text(
                json.dumps(contents(workspace, folder), indent=1) + "\n", "utf-8"
            )


def fill(workspace: Workspace, folder: Path) -> None:
    """Give a workspace recordings of noise, two targets, and verdicts from five campaigns."""
    rng = np.random.default_rng(0)
    for name in (
        "dam/20240301_220000",
        "dam/20240302_220000",
        "hill/20240301_220000",
        "owl",
        "frog",
    ):
        path = folder / f"{name}.wav"
        path.parent.mkdir(exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(rng.bytes(2 * 8000 * 60 if "/" in name else 2000))
    workspace.embed(folder / "dam", folder / "hill", model="spectral", timezone="Australia/Sydney")
    for name in ("owl", "frog"):
        workspace.add(name, folder / f"{name}.wav")
    workspace.describe("owl", taxon="Strix ficta", group="birds", instructions="Two hoots.")

    def judge(*_: object) -> str:
        return str(rng.choice(["positive", "negative", "negative", "unsure"]))

    answer(workspace, workspace.plan("owl").name, judge, limit=6)
    answer(
        workspace,
        workspace.plan("owl", "frog", plan="best", per="site,night", hours="18-6").name,
        judge,
    )
    answer(
        workspace, workspace.plan("frog", plan="presence", give_up=2).name, judge, annotator="other"
    )
    answer(workspace, workspace.plan("owl", plan="review").name, judge, annotator="reviewer")
    answer(workspace, workspace.plan("owl", plan="audit", size=50).name, judge, limit=4)
    workspace.leave_out("other")


def contents(workspace: Workspace, scratch: Path) -> dict[str, object]:
    """Return what must last across releases, in terms that do not depend on the machine.

    It reads only through the public API, and writes an export into `scratch`.
    """
    names = workspace.targets()
    workspace.export("labels", *names, out=scratch / "labels.csv")
    verdicts = csv.DictReader((scratch / "labels.csv").read_text("utf-8").splitlines())
    columns = (
        "start_s",
        "end_s",
        "label",
        "verdict",
        "annotator",
        "expert_review",
        "left_out",
        "sha256",
    )
    status = workspace.status()
    return {
        "recordings": [
            f"{each.site} {each.start} {each.duration_s} {each.segments}"
            for each in workspace.recordings()
        ],
        "targets": [
            f"{each.name} {each.taxon} {each.group} {each.verdicts}" for each in status.targets
        ],
        "examples": [each.name for name in names for each in workspace.examples(name)],
        "verdicts": [" ".join(row[column][:12] for column in columns) for row in verdicts],
        "campaigns": [
            f"{each.name} {each.plan} {each.targets} {each.done} {each.total}"
            for each in status.campaigns
        ],
        "nearest": [
            f"{match.site} {match.time}"
            for match in workspace.search("owl", top=5, metric="euclidean")
        ],
        "round 3": [
            f"{match.site} {match.time}" for match in workspace.search("owl", top=5, round=3)
        ],
    }


if __name__ == "__main__":
    main()
