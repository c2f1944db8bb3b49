"""Answer the demo's survey by script from its known truth, and write the report in docs/."""

import csv
import shutil
import tempfile
from pathlib import Path

from PIL import Image

from callsift import Workspace
from callsift.demo.survey import TARGET, Survey
from scripts.answering import answer, by_truth
from scripts.benchmarks.measuring import start_benchmark
from scripts.start import ROOT

OTHERS = {"frog": "frogs", "owl": "birds", "cricket": "insects"}
PICTURED = ("audit-precision-recall", "map")


def add_others(workspace: Workspace, survey: Survey) -> None:
    """Add the demo's other sounds as targets, each from the first segment that holds it alone."""
    labels_by_segment: dict[tuple[str, int], list[str]] = {}
    for row in csv.DictReader(survey.truth.read_text("utf-8").splitlines()):
        segment_start = int(float(row["start_s"]) // 3 * 3)
        labels_by_segment.setdefault((row["file"], segment_start), []).append(row["label"])
    for name, group in OTHERS.items():
        file, start = next(
            segment for segment, labels in labels_by_segment.items() if labels == [name]
        )
        workspace.add(name, f"{survey.folder / file}@{start}")
        workspace.describe(name, group=group)
    workspace.describe(TARGET, group="birds")


def main() -> None:
    parser = start_benchmark(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the workspace")
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().keep or Path(scratch)
        survey = Survey(folder.resolve() / "survey")
        survey.generate()
        with Workspace(folder / "workspace") as workspace:
            workspace.embed(survey.recordings)
            workspace.import_sites(survey.sites)
            workspace.add(TARGET, survey.example)
            judge = by_truth(survey.truth)
            answer(workspace, workspace.plan(TARGET).name, judge, limit=15)
            answer(workspace, workspace.plan(TARGET, plan="best", per="site,night").name, judge)
            answer(workspace, workspace.plan(TARGET, plan="audit", size=150).name, judge)
            workspace.report(TARGET, out=folder / "report.html")
        shutil.copy(folder / "report.html", ROOT / "docs" / "demo-report.html")
        parts = [Image.open(folder / f"report_files/{TARGET}-{name}.png") for name in PICTURED]
        picture = Image.new("RGB", (parts[0].width, sum(part.height for part in parts)))
        for index, part in enumerate(parts):
            picture.paste(part, (0, sum(above.height for above in parts[:index])))
        picture.reduce(2).save(ROOT / "docs" / "report.png", optimize=True)


if __name__ == "__main__":
    main()
