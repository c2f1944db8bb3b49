"""Asking again about disputed labels and ties."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest

from callsift.core.campaigns import PlanOptions
from callsift.learning import hearings
from callsift.learning.campaigns import open_campaign
from callsift.learning.labels import agreement, resolve
from callsift.learning.state import StoredTargetState
from callsift.store import verdicts
from callsift.store.archive import Archive
from tests.synthetic import answer, campaign_steps, graded, store, target_of


@pytest.fixture
def labelled(catalogue):
    """A target with 30 right labels, and its segments from the strongest to the faintest."""
    vectors, strength = graded(600)
    segments = store(catalogue, "a", [(0, vectors)])
    ranked = [segments[place] for place in np.argsort(-strength)]
    target = target_of(catalogue, vectors[strength.argmax()])
    for rank in range(0, 300, 10):
        answer(catalogue, target, ranked[rank], "positive" if rank < 150 else "negative")
    return target, ranked


def work(catalogue, target, judge, count):
    _, steps = campaign_steps(catalogue, target, judge)
    asked = [question for question, _ in islice(steps, count)]
    steps.close()
    return asked


@pytest.mark.parametrize(("rank", "slip"), [(599, "positive"), (1, "negative")])
def test_a_slip_is_heard_again_and_outvoted(catalogue, labelled, rank, slip):
    target, ranked = labelled
    answer(catalogue, target, ranked[rank], slip)
    asked = work(catalogue, target, lambda question: question.segment in ranked[:150], 20)
    places = [place for place, question in enumerate(asked) if question.segment == ranked[rank]]
    assert [asked[place].hearing for place in places] == [2, 3]
    assert min(np.diff([-1, *places])) > 4

    given = [v for v in verdicts.standing(catalogue, target) if v.segment == ranked[rank]]
    assert [verdict.answer == slip for verdict in given] == [True, False, False]
    assert resolve(given)[ranked[rank]] not in (slip, "unsure")
    assert agreement([given]).pairs == 0


@pytest.mark.parametrize("later", ["positive", "unsure"])
def test_a_label_that_is_upheld_is_left_alone(catalogue, labelled, later):
    target, ranked = labelled
    answer(catalogue, target, odd := ranked[599], "positive")

    def judge(question):
        return later if question.segment == odd else question.segment in ranked[:150]

    assert Counter(question.segment for question in work(catalogue, target, judge, 60))[odd] == 1
    assert resolve(verdicts.standing(catalogue, target))[odd] == "positive"


@pytest.mark.parametrize("options", [PlanOptions("audit", size=50), PlanOptions("review")])
def test_the_verdicts_of_audits_and_reviews_are_not_questioned(catalogue, labelled, options):
    target, ranked = labelled
    campaign = open_campaign(catalogue, [target], options)
    answer(catalogue, target, ranked[599], "positive", campaign=campaign)
    asked = work(catalogue, target, lambda question: question.segment in ranked[:150], 20)
    assert ranked[599] not in {question.segment for question in asked}


@pytest.mark.parametrize(("noise", "fewest", "most"), [(0, 0, 6), (0.2, 15, 40)])
def test_a_careful_annotator_is_seldom_asked_twice(catalogue, labelled, noise, fewest, most):
    target, ranked = labelled
    rng = np.random.default_rng(0)

    def judge(question):
        return (question.segment in ranked[:150]) != (rng.random() < noise)

    repeats = [question for question in work(catalogue, target, judge, 90) if question.hearing > 1]
    assert fewest <= len(repeats) <= most
    assert len({(question.segment, question.hearing) for question in repeats}) == len(repeats)


def test_a_tie_waits_for_an_opinion_that_is_already_due(catalogue, labelled):
    target, ranked = labelled
    answer(catalogue, target, ranked[10], "negative", annotator="bob")
    state = StoredTargetState(catalogue, Archive(catalogue), target)
    state.train()
    [tie] = (each for each in hearings.due(state, {}, bool) if each.segment == ranked[10])
    assert (tie.number, tie.is_too_soon) == (3, True)
    assert tie not in hearings.due(state, {ranked[10]: 1}, bool)
