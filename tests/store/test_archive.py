import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from callsift import CallsiftError
from callsift.store.archive import Archive
from callsift.store.rows import Rows, unit_length
from tests.synthetic import store


@given(st.integers(0, 999), st.floats(1e-3, 1e3), st.floats(-5, 5))
def test_a_stored_value_is_within_half_a_step(seed, spread, centre):
    vectors = (spread * np.random.default_rng(seed).normal(centre, 1, (3, 64))).astype("f4")
    error = np.abs(Rows.pack(vectors).embeddings() - vectors).max(axis=1)
    assert (error <= 0.501 * np.ptp(vectors, axis=1) / 255).all()


def test_segments_and_vectors_come_back_across_shards_and_gaps(catalogue):
    vectors = np.random.default_rng(0).random((12, 320))
    a = store(catalogue, "a", [(0, vectors[:3])])
    b = store(catalogue, "b", [(1, vectors[7:9]), (28_000, vectors[9:])])
    a += store(catalogue, "a", [(3, vectors[3:5]), (9, vectors[5:7])])
    archive = Archive(catalogue)

    assert archive.segments(np.arange(12)) == a + b
    assert archive.positions((a + b)[::-1]).tolist() == list(range(12))[::-1]
    np.testing.assert_allclose(archive.rows(np.arange(12)).embeddings(), vectors, atol=0.002)
    np.testing.assert_allclose(archive.mean, unit_length(vectors).mean(axis=0), atol=1e-3)


def test_a_lost_shard_is_named(catalogue):
    store(catalogue, "a", [(0, np.eye(2, 320))])
    next((catalogue.folder / "shards").iterdir()).unlink()
    with pytest.raises(CallsiftError, match="missing or cut short"):
        list(Archive(catalogue).blocks())
