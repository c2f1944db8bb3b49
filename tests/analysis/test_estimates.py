import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_score, recall_score

from callsift.learning.plans.audit import allocation, rank_edges
from scripts.benchmarks.audit import audit, ranked, sample


def population(size, calls, shift, seed=0):
    merits = np.random.default_rng(seed).normal(size=size)
    merits[:calls] += shift
    return ranked(merits, np.arange(size) < calls)


def test_estimates_equal_scikit_learns_on_the_same_weights():
    found = sample(*population(5000, 900, 1.5), np.random.default_rng(1))
    truth, merits, weights = found.truth, found.merits, found.weights
    assert (found.floor, weights.sum()) == (-np.inf, pytest.approx(5000))
    assert found.average_precision().value == pytest.approx(
        average_precision_score(truth, merits, sample_weight=weights)
    )
    for threshold in merits[::37]:
        said = truth, merits >= threshold
        assert found.precision(threshold).value == pytest.approx(
            precision_score(*said, sample_weight=weights)
        )
        assert found.recall(threshold).value == pytest.approx(
            recall_score(*said, sample_weight=weights)
        )

    model = LogisticRegression(C=np.inf, tol=1e-10).fit(merits[:, None], truth, weights)
    value, low, high = found.logistic(merits).score_for(0.9)
    assert model.predict_proba([[value]])[0, 1] == pytest.approx(0.9, abs=1e-4)
    assert low < (np.log(9 * 4100 / 900) + 1.5**2 / 2) / 1.5 < high  # the true curve's

    value, boldest, safe = found.threshold_for(0.8)
    assert boldest <= value <= safe
    assert found.precision(safe).low >= 0.8


def test_a_stratum_without_positives_is_not_taken_for_empty():
    found = sample(*population(1_000_000, 40, 9), np.random.default_rng(0))
    assert np.isfinite(found.floor)
    assert found.count(found.floor).value == pytest.approx(40)
    assert found.count(-np.inf).high > 10_000
    assert found.recall(found.merits[39]).low < 0.9
    assert found.logistic(found.merits) is None  # no curve through answers that never overlap


def test_a_census_has_no_doubt():
    merits, truth = population(200, 50, 1)
    found = sample(merits, truth, np.random.default_rng(0))
    assert np.ravel(found.count(-np.inf)).tolist() == [50] * 3
    assert np.ravel(found.precision(merits[59])).tolist() == [truth[:60].mean()] * 3


def test_intervals_hold_the_truth():
    rng, rare = np.random.default_rng(0), population(50_000, 200, 3)
    held = [holds for _ in range(60) for _, holds, _ in audit(*rare, rng)]
    assert np.mean(held) >= 0.93


@given(st.integers(1, 10**9), st.integers(50, 5000))
def test_a_sample_has_its_size_and_every_stratum_a_share(segments, size):
    sizes = np.diff(rank_edges(segments, size), prepend=0, append=segments)
    drawn = allocation(sizes, size)
    assert drawn.sum() == min(size, segments)
    assert (drawn <= sizes).all()
    assert (drawn >= np.minimum(sizes, 10)).all()
    assert sizes.min() > 0
