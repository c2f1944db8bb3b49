"""The SVM, and the threshold that is folded into it."""

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from callsift.learning import threshold, training
from callsift.store.archive import Archive
from callsift.store.rows import unit_length
from tests.synthetic import graded, store


def scores(fit, vectors):
    return unit_length(vectors) @ fit.weights + fit.bias


@pytest.mark.parametrize(("samples", "dimensions"), [(40, 100), (150, 10)])
def test_held_out_scores_are_those_of_fits_without_each_sample(samples, dimensions):
    rng = np.random.default_rng(0)
    features = rng.normal(0, dimensions**-0.5, (samples, dimensions)).astype("f4")
    signs = np.sign(features[:, 0] + rng.normal(0, 0.2, samples)).astype("f4")
    costs = rng.choice(np.float32([0.1, 1]), samples)

    def fitted(used):
        svm = LinearSVC(dual=False, fit_intercept=False, tol=1e-8)
        return svm.fit(features[used], signs[used], costs[used]).coef_[0]

    weights, every = fitted(slice(None)), np.arange(samples)
    refitted = [features[each] @ fitted(every != each) for each in every]
    found = threshold.held_out_scores(features, signs, costs, weights)
    np.testing.assert_allclose(found, refitted, atol=0.02)
    assert np.abs(features @ weights - refitted).max() > 0.1


@pytest.mark.parametrize("true", [-0.6, 0.3])
def test_the_threshold_is_where_half_of_the_labels_are_calls(true):
    rng = np.random.default_rng(0)
    held_out = rng.uniform(-1, 1, 2000)
    is_target = rng.random(2000) < 1 / (1 + np.exp(-8 * (held_out - true)))
    placed = threshold.place(held_out, is_target, background=np.full(400, -0.9))
    assert placed.is_placed
    assert placed.score == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize(("lower_quartile", "expected"), [(0.1, 0.1), (0.6, 0.25)])
def test_without_hard_negatives_the_threshold_is_a_cautious_guess(lower_quartile, expected):
    held_out = np.append(lower_quartile + np.array([-0.1, 0, 0.1, 0.2, 0.3]), [-0.9] * 3)
    placed = threshold.place(held_out, np.arange(8) < 5, background=np.linspace(-1, -0.7, 400))
    assert not placed.is_placed
    assert placed.even_odds < placed.score == pytest.approx(expected)


def test_a_threshold_below_every_negative_is_not_called_placed():
    held_out = np.append(np.linspace(0.2, 0.9, 70), [0.2, 0.2, 0.2])
    placed = threshold.place(held_out, np.arange(73) < 70, background=np.full(400, -0.5))
    assert placed.score < 0.2
    assert not placed.is_placed


@pytest.mark.parametrize("share", [0.02, 0.6])
def test_a_score_of_0_divides_a_rare_call_and_a_common_one_from_the_rest(catalogue, share):
    vectors, strength = graded(3000)
    is_call = strength > np.quantile(strength, 1 - share)
    segments, archive = store(catalogue, "a", [(0, vectors)]), Archive(catalogue)
    ranks = np.argsort(np.argsort(-strength))
    heard = np.flatnonzero((ranks < 2 * is_call.sum()) & (ranks % round(100 * share) == 0))
    example = vectors[ranks == 0]
    fit = training.train(archive, example, archive.ids(segments)[heard], is_call[heard], 0)
    assert fit.is_threshold_placed
    assert np.sum(scores(fit, vectors) > 0) == pytest.approx(is_call.sum(), rel=0.15)


def test_of_too_many_negatives_the_hardest_train(catalogue, monkeypatch):
    vectors = np.random.default_rng(0).random((40, 320), "f4")
    vectors[:6, :50] += 1
    segments, archive = store(catalogue, "a", [(0, vectors)]), Archive(catalogue)
    ids, is_target = archive.ids(segments), np.arange(40) < 3
    expected = training.train(archive, vectors[:1], ids[:6], is_target[:6], 0, unseen=ids)
    monkeypatch.setattr(training, "_MOST_OF_A_KIND", 3)
    capped = training.train(archive, vectors[:1], ids, is_target, 0, unseen=ids)
    assert capped.weights.tolist() == expected.weights.tolist()


def test_a_dimension_that_the_background_stirs_counts_for_less(catalogue):
    vectors = 1 + np.random.default_rng(0).random((200, 320), "f4") / 10
    vectors[:, 0] += np.linspace(-1, 1, 200)
    store(catalogue, "a", [(0, vectors)])
    example = vectors.mean(axis=0, keepdims=True) + (np.arange(320) < 2)
    fit = training.train(Archive(catalogue), example, np.empty(0, int), np.empty(0, bool), 0)
    assert fit.weights[1] > 20 * abs(fit.weights[0])


def test_an_archive_of_nothing_but_positives_still_trains(catalogue):
    vectors = np.eye(2, 320, dtype="f4")
    segments, archive = store(catalogue, "a", [(0, vectors)]), Archive(catalogue)
    fit = training.train(archive, vectors[:1], archive.ids(segments), np.ones(2, bool), seed=0)
    assert (scores(fit, vectors) > 0).all()
