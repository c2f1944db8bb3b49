from collections import defaultdict

import numpy as np
import pytest

from callsift import CallsiftError
from callsift.demo.survey import TARGET
from scripts.answering import by_truth
from tests.helpers import callsift, rows_of


def test_it_answers_by_the_table_and_changes_nothing(surveyed, survey):
    before = (surveyed.path / "catalogue.sqlite").read_bytes()
    done = callsift(
        "-w", surveyed.path, "simulate", TARGET, "--truth", survey.truth, "--plan", "find"
    )
    assert done.stdout.startswith("file,start_s,end_s,verdict\n")
    asked = [
        (row["file"], float(row["start_s"]), float(row["end_s"]), row["verdict"])
        for row in rows_of(done.stdout)
    ]
    assert (surveyed.path / "catalogue.sqlite").read_bytes() == before
    assert len(set(asked)) == 50
    assert all(verdict == by_truth(survey.truth)(TARGET, *place) for *place, verdict in asked)
    assert [(file, start) for file, start, *_ in asked[:5]] == [
        (str(m.file), m.start_s) for m in surveyed.search(TARGET, top=5)
    ]
    again = surveyed.simulate(TARGET, truth=survey.truth, verdicts=50, plan="find")
    assert [(str(each.file), each.start_s, each.end_s, each.verdict) for each in again] == asked
    nearest = surveyed.search(TARGET, top=50)
    by_distance = sum(
        by_truth(survey.truth)(TARGET, m.file, m.start_s, m.end_s) == "positive" for m in nearest
    )
    assert done.stdout.count("positive") > 1.2 * by_distance


def test_it_learns_only_by_asking(surveyed, survey, tmp_path):
    rows = [
        f"{survey.folder}/{line}"
        for line in survey.truth.read_text().splitlines()
        if "/creek/" in line
    ]

    def simulate(rows, **choices):
        (tmp_path / "t.csv").write_text("\n".join(["file,start_s,end_s,label", *rows]))
        return surveyed.simulate(TARGET, truth=tmp_path / "t.csv", **{"verdicts": 12, **choices})

    asked = simulate(rows)
    unasked = [
        m
        for m in surveyed.search(TARGET, site="creek")
        if (m.file, m.start_s) not in {(a.file, a.start_s) for a in asked}
    ]
    assert simulate(rows + [f"{m.file},{m.start_s},{m.end_s},{TARGET}" for m in unasked]) == asked

    everything = simulate(rows, verdicts=999, noise=0.25)
    hearings = defaultdict(list)
    for each in everything:
        hearings[each.file, each.start_s].append(each.verdict)
    assert (len(hearings), {file.parent.name for file, _ in hearings}) == (160, {"creek"})
    # Each hearing errs by itself, so some second hearings disagree, and those get a third.
    assert {(len(said), said[0] == said[1]) for said in hearings.values() if len(said) > 1} == {
        (2, True),
        (3, False),
    }
    wrong = [
        each.verdict != by_truth(survey.truth)(TARGET, each.file, each.start_s, each.end_s)
        for each in everything
    ]
    assert np.mean(wrong) == pytest.approx(0.25, abs=0.08)
    with pytest.raises(CallsiftError, match="takes `plan='build'` or `plan='find'`"):
        simulate(rows, plan="audit")
    with pytest.raises(CallsiftError, match=r"Its labels are: .*'frog'"):
        simulate([row for row in rows if TARGET not in row])
