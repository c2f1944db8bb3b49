import numpy as np
import pytest
from scipy.spatial.distance import cdist

from callsift.core.options import Metric
from callsift.ranking import scan
from callsift.ranking.scorers import Scorer, nearness
from callsift.store.archive import Archive
from callsift.store.pool import Pool
from callsift.store.rows import unit_length
from tests.synthetic import store


@pytest.fixture
def archive(catalogue):
    rng = np.random.default_rng(0)
    for name in "abc":
        store(catalogue, name, [(0, rng.gamma(1, size=(70, 320))), (80, rng.random((30, 320)))])
    return Archive(catalogue)


@pytest.mark.parametrize("metric", Metric)
@pytest.mark.parametrize("top", [1, 25, 1000])
@pytest.mark.parametrize("count", [3, 20])
def test_the_scan_equals_the_definition(archive, metric, top, count, monkeypatch):
    monkeypatch.setattr("callsift.ranking.scorers._MANY_ROWS", 0)
    stored = archive.rows(ids := archive.pool.at(np.arange(300))).embeddings()
    examples = np.random.default_rng(1).gamma(1, size=(count, 320)).astype("f4")
    if metric == "euclidean":
        expected = cdist(stored, examples).min(axis=1)
        order = np.argsort(expected)
    else:
        mean = unit_length(stored).mean(axis=0)
        expected = ((unit_length(stored) - mean) @ (unit_length(examples) - mean).T).max(axis=1)
        order = np.argsort(-expected)

    scorer = nearness(metric, examples, archive.mean)
    [ranking] = scan.best(archive, archive.pool, [scorer], top)
    positions, scores = np.searchsorted(ids, ranking.ids), scorer.scores(ranking.merits)
    assert len(set(positions)) == min(top, 300)
    np.testing.assert_allclose(scores, expected[order[:top]], atol=1e-4)
    np.testing.assert_allclose(scores, expected[positions], atol=1e-4)


def test_each_scorer_has_its_own_best_in_each_group(archive, monkeypatch):
    monkeypatch.setattr("callsift.store.archive._BLOCK_ROWS", 17)
    monkeypatch.setattr(scan, "_WORTH_THREADS", 0)
    rng = np.random.default_rng(2)
    ids = np.sort(rng.choice(archive.pool.at(np.arange(300)), 200, replace=False))
    groups = rng.choice([0, 1, 3, 4], 200, p=[0.5, 0.3, 0.19, 0.01])
    pool = Pool.of_spans(np.column_stack([ids, ids + 1, groups]))
    scorers = [nearness(m, rng.random((2, 320), "f4"), archive.mean) for m in Metric]

    for scorer, ranking in zip(scorers, scan.best(archive, pool, scorers, 5), strict=True):
        order = np.argsort(-scorer.merits(archive.rows(ids)).max(axis=1))
        expected = [ids[order][groups[order] == group][:5] for group in range(5)]
        assert ranking.ids.tolist() == np.concatenate(expected).tolist()


def test_ties_go_to_the_earlier_segment(catalogue):
    segments = store(catalogue, "a", [(5, np.ones((5, 320))), (0, np.ones((5, 320)))])
    archive = Archive(catalogue)
    [ranking] = scan.best(archive, archive.pool, [Scorer.linear(np.eye(1, 320), [0])], 3)
    assert archive.segments(ranking.ids) == sorted(segments)[:3]
