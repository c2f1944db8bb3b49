"""What `build` and `find` ask, on vectors whose truth is known."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest

from callsift.learning import acquisition, clues, question_queue
from callsift.learning.detections import is_detected
from callsift.learning.state import StoredTargetState
from callsift.store.archive import Archive
from tests.synthetic import answer, campaign_steps, graded, store, target_of


def number(question):
    return question.segment.start_us // 3_000_000


def first(steps, count):
    asked = [question for question, _ in islice(steps, count)]
    steps.close()
    return asked


@pytest.fixture
def chorus(catalogue):
    """A target that is in a third of 3,000 segments, and each segment's rank by its strength."""
    vectors, strength = graded(3000)
    store(catalogue, "a", [(0, vectors)])
    ranks = np.argsort(np.argsort(-strength))
    return target_of(catalogue, vectors[ranks == 20][0]), ranks


@pytest.mark.parametrize("is_large", [False, True])
def test_build_goes_to_where_a_common_call_ends(catalogue, chorus, monkeypatch, is_large):
    if is_large:  # The best 300 segments are then all far above the threshold.
        monkeypatch.setattr(question_queue, "_WORTH_A_SHORTLIST", 0)
        monkeypatch.setattr(question_queue, "SHORTLIST", 300)
    target, ranks = chorus
    _, steps = campaign_steps(catalogue, target, lambda question: ranks[number(question)] < 1000)
    asked = ranks[[number(question) for question in first(steps, 50)]]
    assert (asked[:5] < 100).all()
    assert np.median(np.abs(asked[25:] - 1000)) < 150
    assert 0.25 < np.mean(asked[25:] < 1000) < 0.75

    state = StoredTargetState(catalogue, Archive(catalogue), target)
    state.train()
    ids = state.archive.pool.at(np.arange(3000))
    table = is_detected(state, ids, state.scorer().merits(state.archive.rows(ids))[:, 0])
    assert np.mean(table == (ranks < 1000)) > 0.95


def test_find_stays_with_the_likeliest_calls(catalogue, chorus):
    target, ranks = chorus
    _, steps = campaign_steps(catalogue, target, lambda q: ranks[number(q)] < 1000, plan="find")
    assert (ranks[[number(question) for question in first(steps, 50)]] < 500).all()


@pytest.mark.parametrize("plan", ["build", "find"])
def test_each_example_gets_its_share(catalogue, plan):
    vectors, strength = graded(2000)
    faint = np.arange(0, 2000, 40)
    vectors[faint] = 1 + np.random.default_rng(1).normal(0, 0.1, (50, 320))
    vectors[faint, 100:110] += np.linspace(0.2, 0.8, 50)[:, None]
    strength[faint] = 0
    store(catalogue, "a", [(0, vectors)])
    target = target_of(catalogue, vectors[strength.argmax()], vectors[faint[-1]])

    def is_call(question):
        return strength[number(question)] > 2 or number(question) in faint

    asked = first(campaign_steps(catalogue, target, is_call, plan)[1], 45)
    assert {question.example for question in asked[:5]} == {1, 2}
    assert min(Counter(question.example for question in asked).values()) >= 14
    assert sum(number(question) in faint for question in asked) >= 5


def test_teaching_prefers_the_threshold_then_another_site_and_a_new_sound(catalogue):
    vectors, strength = graded(400)
    here, there = (store(catalogue, site, [(0, vectors)], site) for site in ("here", "there"))
    order = np.argsort(-strength)
    target = target_of(catalogue, vectors[order[0]])
    for rank in range(0, 200, 10):
        answer(catalogue, target, here[order[rank]], "positive" if rank < 100 else "negative")
    state = StoredTargetState(catalogue, Archive(catalogue), target)
    state.train()

    def priorities(segments, queued=()):
        ids, waiting = state.archive.ids(segments), state.archive.ids(queued)
        return acquisition.teaching(clues.gather(state, ids, waiting))

    sure, doubtful, hopeless = order[[5, 95, 395]]
    assert priorities([there[sure], there[doubtful], there[hopeless]]).argmax() == 1
    found = clues.gather(state, state.archive.ids([here[doubtful], there[doubtful]]), state.ids[:0])
    assert found["site's share of the questions"].tolist() == [1, 0]
    unshared = found | {"site's share of the questions": np.zeros(2)}
    assert (acquisition.teaching(unshared) > acquisition.teaching(found)).tolist() == [True, False]
    assert (
        priorities([there[doubtful]], queued=[here[doubtful]]) < priorities([there[doubtful]]) - 2
    )
