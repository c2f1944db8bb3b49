"""The commands that the tutorial and the recipes show, run as they stand."""

import re
import shlex
import shutil

import pytest

from callsift import Workspace
from callsift.demo.survey import TARGET
from scripts.annotator import Annotator
from scripts.answering import answer, by_truth
from scripts.ports import free_port
from tests.helpers import ROOT, callsift, command
from tests.processes import serving

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    lines = [
        shlex.split(line)
        for block in blocks
        for line in block.splitlines()
        if line.startswith("callsift")
    ]
    return [words[1:] for words in lines]


@pytest.mark.parametrize(
    ("page", "made"),
    [
        (
            "tutorial.md",
            {"report.html": "audit-precision-recall.csv", "detections.csv": "positive"},
        ),
        (
            "recipes.md",
            {
                "gecko.html": "nights with a detection",
                "gecko.csv": "y.4",
                "richness.html": "richness-by-region.csv",
                "months.html": "richness-by-month.csv",
                "parrot.html": "The distance at which one segment has each probability",
            },
        ),
    ],
)
def test_the_commands_work(page, made, survey, studio, api, tmp_path, monkeypatch):
    folder = shutil.copytree(survey.folder, tmp_path / "survey")
    for name in ("gecko.wav", "parrot.wav", "calls/toad/a.wav", "calls/frog/a.wav"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(survey.example, folder / name)
    (folder / "targets.csv").write_text("target,group\ntoad,frogs\nfrog,frogs")
    monkeypatch.chdir(folder)
    server = {"LABEL_STUDIO_URL": studio.url, "LABEL_STUDIO_API_KEY": studio.login.token}

    def judge(_, *place):
        return by_truth(folder / "truth.csv")(TARGET, *place)

    for arguments in commands(page):
        if arguments[0] != "label":
            done = callsift(*arguments)
            assert done.returncode == 0, done.stderr
            continue
        with serving(command(*arguments, "--port", free_port()), folder, **server) as running:
            annotator = Annotator(api, int(re.search(r"/projects/(\d+)/", running.said)[1]))
            if task := annotator.offered():
                annotator.answer(
                    task, judge(TARGET, *map(task["data"].get, ("file", "start_s", "end_s")))
                )
            running.interrupt()
        with Workspace("callsift-workspace") as workspace:  # the rest, more quickly
            campaign = workspace.status().campaigns[-1]
            answer(workspace, campaign.name, judge, limit=30 if campaign.plan == "build" else 999)
    for name, phrase in made.items():
        assert phrase in (folder / name).read_text("utf-8")


def test_every_command_is_in_the_reference():
    listed = re.findall(
        r"^  (\w+) ", callsift("--help").stdout.partition("Commands:")[2], re.MULTILINE
    )
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert len(listed) > 20
    assert [name for name in listed if f"`{name}" not in reference] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https)(.*?)\)", page.read_text("utf-8")):
        name, _, heading = link.partition("#")
        target = page.parent / (name or page.name)
        assert target.exists(), link
        if heading:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert heading.replace("-", " ") in headings, link
