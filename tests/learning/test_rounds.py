import sqlite3
from contextlib import closing

import numpy as np
import pytest

from callsift import CallsiftError
from callsift.core.nouns import Answer, Segment, Verdict
from callsift.demo.survey import TARGET
from callsift.learning.labels import resolve
from callsift.store import targets, verdicts
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from tests.synthetic import answer


@pytest.fixture
def give(surveyed):
    """Gives a verdict on the segment at a position."""
    with closing(Catalogue.open(surveyed.path)) as catalogue:
        target, archive = targets.named(catalogue, TARGET), Archive(catalogue)

        def give(position, verdict):
            return answer(
                catalogue,
                target,
                archive.segments(archive.pool.at(np.array([position])))[0],
                verdict,
            )

        give.catalogue = catalogue
        yield give


def current_round(workspace):
    workspace.search(TARGET)
    return workspace.target(TARGET).round


@pytest.mark.parametrize(
    ("answers", "label"),
    [
        ("a:positive", "positive"),
        ("a:positive a:positive a:negative", "negative"),
        ("a:positive b:negative", "unsure"),
        ("a:positive b:negative c:positive", "positive"),
        ("a:unsure b:negative", "negative"),
        ("a:positive a:skipped", "positive"),
        ("a:skipped b:invalid", None),
        ("a:positive b:positive EXPERT:negative a:positive", "negative"),
        ("a:positive EXPERT:unsure", "unsure"),
        ("a:positive EXPERT:skipped", "positive"),
    ],
)
def test_labels(answers, label):
    segment, pairs = Segment(1, 0, 3), (each.split(":") for each in answers.split())
    labels = resolve(Verdict(0, segment, who, Answer(what), who.isupper()) for who, what in pairs)
    assert labels.get(segment) == label


def test_search_goes_by_distance_and_then_by_the_recogniser(surveyed, give):
    by_distance = surveyed.search(TARGET)
    assert {match.confidence for match in by_distance} == {None}
    give(5, "positive")
    by_round = surveyed.search(TARGET)
    for match in by_round:
        assert match.confidence == pytest.approx(1 / (1 + np.exp(-match.score)), abs=1e-5)
    assert [m.start_s for m in by_round if m.label == "positive"] == [15]
    again = surveyed.search(TARGET, metric="centred")
    assert [match.score for match in again] == [match.score for match in by_distance]


def test_a_round_is_trained_only_when_labels_or_examples_change(surveyed, give, survey):
    give(1, "unsure")
    assert current_round(surveyed) == 0
    key = give(2, "negative")
    assert current_round(surveyed) == 1
    first = surveyed.search(TARGET)
    give(3, "unsure")
    give(4, "skipped")
    assert current_round(surveyed) == 1
    give(5, "positive")
    assert current_round(surveyed) == 2
    verdicts.reconcile(give.catalogue, key, 1, [])
    assert current_round(surveyed) == 3
    surveyed.add(TARGET, f"{survey.example}@0.5")
    assert current_round(surveyed) == 4

    assert [m.score for m in surveyed.search(TARGET, round=1)] == [m.score for m in first]
    with pytest.raises(CallsiftError, match="Choose from 1 to 4"):
        surveyed.search(TARGET, round=5)


@pytest.mark.parametrize("change", ["DELETE FROM verdicts", "UPDATE verdicts SET answer = ''"])
def test_verdicts_cannot_be_rewritten(give, change):
    give(1, "positive")
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        give.catalogue.rows(change)
