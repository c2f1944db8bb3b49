import numpy as np
import pytest
from sklearn.svm import LinearSVC

from callsift import CallsiftError
from callsift.demo.survey import TARGET
from callsift.learning import svm, training
from callsift.store.archive import Archive
from scripts.answering import by_truth
from tests.helpers import callsift, rows_of
from tests.synthetic import store


@pytest.mark.parametrize("samples", [3, 60, 1500])
def test_the_svm_is_scikit_learns(samples):
    rng = np.random.default_rng(samples)
    features = rng.normal(0, 0.05, (samples, 200)).astype("f4")
    signs = np.where(
        features[:, 0] + rng.normal(0, 0.03, samples) > np.median(features[:, 0]), 1, -1
    ).astype("f4")
    signs[:2], costs = (1, -1), rng.choice(np.float32([0.1, 1]), samples)
    theirs = (
        LinearSVC(fit_intercept=False, dual=False, tol=1e-10).fit(features, signs, costs).coef_[0]
    )
    np.testing.assert_allclose(svm.fit(features, signs, costs), theirs, atol=2e-3)


def test_of_too_many_negatives_the_hardest_train(catalogue, monkeypatch):
    vectors = np.random.default_rng(0).random((40, 320), "f4")
    vectors[:6, :50] += 1
    segments, archive = store(catalogue, "a", [(0, vectors)]), Archive(catalogue)
    ids, is_target = archive.ids(segments), np.arange(40) < 3
    expected = training.train(archive, vectors[:1], ids[:6], is_target[:6], 0, unseen=ids)
    monkeypatch.setattr(training, "_MOST_OF_A_KIND", 3)
    capped = training.train(archive, vectors[:1], ids, is_target, 0, unseen=ids)
    assert capped[0].tolist() == expected[0].tolist()


def test_a_dimension_that_the_background_stirs_counts_for_less(catalogue):
    vectors = 1 + np.random.default_rng(0).random((200, 320), "f4") / 10
    vectors[:, 0] += np.linspace(-1, 1, 200)
    store(catalogue, "a", [(0, vectors)])
    example = vectors.mean(axis=0, keepdims=True) + (np.arange(320) < 2)
    weights, _ = training.train(Archive(catalogue), example, np.empty(0, int), np.empty(0, bool), 0)
    assert weights[1] > 20 * abs(weights[0])


def test_it_answers_by_the_table_and_changes_nothing(surveyed, survey):
    before = (surveyed.path / "catalogue.sqlite").read_bytes()
    done = callsift(
        "-w", surveyed.path, "simulate", TARGET, "--truth", survey.truth, "--verdicts", 40
    )
    assert done.stdout.startswith("file,start_s,end_s,verdict\n")
    asked = [
        (row["file"], float(row["start_s"]), float(row["end_s"]), row["verdict"])
        for row in rows_of(done.stdout)
    ]
    assert (surveyed.path / "catalogue.sqlite").read_bytes() == before
    assert len(set(asked)) == 40
    assert all(verdict == by_truth(survey.truth)(TARGET, *place) for *place, verdict in asked)
    assert [(file, start) for file, start, *_ in asked[:5]] == [
        (str(m.file), m.start_s) for m in surveyed.search(TARGET, top=5)
    ]
    again = surveyed.simulate(TARGET, truth=survey.truth, verdicts=40)
    assert [(str(each.file), each.start_s, each.end_s, each.verdict) for each in again] == asked
    nearest = surveyed.search(TARGET, top=40)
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
    assert (len(everything), {each.file.parent.name for each in everything}) == (160, {"creek"})
    wrong = [
        each.verdict != by_truth(survey.truth)(TARGET, each.file, each.start_s, each.end_s)
        for each in everything
    ]
    assert np.mean(wrong) == pytest.approx(0.25, abs=0.08)
    with pytest.raises(CallsiftError, match=r"Its labels are: .*'frog'"):
        simulate([row for row in rows if TARGET not in row])
