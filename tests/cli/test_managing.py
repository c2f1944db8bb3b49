"""The commands that list and change things, run as a user runs them."""

import pytest

from callsift import Workspace
from callsift.demo.survey import TARGET
from tests.helpers import callsift, mixed, noise, rows_of, tone, write


@pytest.fixture
def run(surveyed):
    def run(*arguments, status=0):
        done = callsift("-w", surveyed.path, *arguments)
        assert done.returncode == status, done.stderr
        return rows_of(done.stdout) if done.stdout else done.stderr

    return run


def test_targets_are_described_renamed_and_removed(run, surveyed, survey):
    surveyed.import_labels(survey.truth)
    assert "--taxon" in run("targets", "describe", TARGET, status=2)
    run("targets", "describe", TARGET, "--taxon", "Piper ficta", "--group", "birds")
    run("targets", "rename", TARGET, "piper")
    [row] = run("targets")
    assert (row["name"], row["taxon"], row["group"]) == ("piper", "Piper ficta", "birds")
    assert "add --force" in run("targets", "remove", "piper", status=1)
    run("targets", "remove", "piper", "--force")
    assert surveyed.targets() == []
    surveyed.add("piper", survey.example)
    assert surveyed.target("piper").verdicts == int(row["verdicts"]) > 0


def test_examples_are_renamed_and_removed(run, surveyed):
    surveyed.add(TARGET, f"{surveyed.recordings()[0].file}@6")
    run("examples", "rename", TARGET, "2", "faint")
    assert [row["name"] for row in run("examples")] == [f"{TARGET}.wav", "faint"]
    run("examples", "remove", TARGET, f"{TARGET}.wav")
    assert "last example" in run("examples", "remove", TARGET, "faint", status=1)
    assert [example.name for example in surveyed.examples(TARGET)] == ["faint"]


def test_labels_are_imported_and_their_annotator_left_out(run, surveyed, survey):
    said = run("import", "labels", survey.truth, "--annotator", "Ann")
    count = surveyed.status().verdicts
    assert f"Read {count} verdicts: {count} positive, 0 negative. New: {count}." in said
    assert "'false_piper'" in said
    run("annotators", "leave-out", "ann")
    [row] = run("annotators")
    assert (row["name"], row["verdicts"], row["left_out"]) == ("Ann", str(count), "True")
    assert surveyed.status().verdicts == 0
    run("annotators", "let-in", "ann")
    assert surveyed.status().verdicts == count


def test_campaigns_are_listed_and_closed(run):
    assert "fixed list of 4 clips" in run(
        "label", TARGET, "--plan", "best", "--per", "site", "--no-serve"
    )
    run("campaigns", "close", "best-1")
    [row] = run("campaigns")
    assert (row["name"], row["total"], row["closed"]) == ("best-1", "4", "True")


def test_reembedding_keeps_the_verdicts(workspace, tmp_path):
    audio = write(tmp_path / "audio/a.wav", mixed(noise(9), tone(1, 2000), 4))
    workspace.embed(audio)
    workspace.add("call", audio)
    (tmp_path / "audio/a.csv").write_text("file,start_s,end_s,label\na.wav,4,5,call")
    workspace.import_labels(tmp_path / "audio/a.csv")
    done = callsift("-w", workspace.path, "reembed", tmp_path / "new", "--model", "spectral")
    assert "Embedded 3 segments of 1 recording" in done.stderr
    with Workspace(tmp_path / "new") as new:
        assert new.status().encoder == "spectral"
        assert [match.start_s for match in new.search("call") if match.label] == [3]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["export", "detections", "--out", "d.csv", "--layout", "labels"], 1, "--layout goes with"),
        (["label", "--give-up", "3", "--no-serve"], 1, "--give-up goes with --plan presence"),
        (["label", "--no-serve", "--port", "9999"], 2, "cannot go with --no-serve"),
        (["search", "--all", "--group", "birds"], 2, "not both"),
    ],
)
def test_an_option_that_would_be_ignored_is_named_by_its_flag(run, arguments, status, cause):
    assert cause in run(*arguments, TARGET, status=status)
