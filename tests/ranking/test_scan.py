import numpy as np
import pytest
from scipy.spatial.distance import cdist

from callsift.core.options import Metric
from callsift.ranking import scan
from callsift.ranking.scorers import nearness
from callsift.store.archive import Archive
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
def test_the_scan_equals_the_definition(archive, metric, top):
    stored = archive.rows(np.arange(300)).embeddings()
    examples = np.random.default_rng(1).gamma(1, size=(3, 320)).astype("f4")
    if metric == Metric.EUCLIDEAN:
        expected = cdist(stored, examples).min(axis=1)
        order = np.argsort(expected)
    else:
        mean = unit_length(stored).mean(axis=0)
        expected = ((unit_length(stored) - mean) @ (unit_length(examples) - mean).T).max(axis=1)
        order = np.argsort(-expected)

    positions, scores = scan.best(archive, nearness(metric, examples, archive.mean), top)
    assert len(set(positions)) == min(top, 300)
    np.testing.assert_allclose(scores, expected[order[:top]], atol=1e-4)
    np.testing.assert_allclose(scores, expected[positions], atol=1e-4)


def test_segments_can_be_left_out(archive):
    scorer = nearness(Metric.CENTRED, np.eye(1, 320, dtype="f4"), archive.mean)
    ten, _ = scan.best(archive, scorer, 10)
    assert scan.best(archive, scorer, 5, without=ten[::2])[0].tolist() == ten[1::2].tolist()
