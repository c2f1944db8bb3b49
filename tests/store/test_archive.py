import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from callsift import CallsiftError
from callsift.store.archive import Archive
from callsift.store.pool import Pool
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

    ids = archive.pool.at(np.arange(12))
    assert archive.segments(ids) == a + b
    assert archive.ids(a + b).tolist() == ids.tolist()
    np.testing.assert_allclose(archive.rows(ids).embeddings(), vectors, atol=0.002)
    np.testing.assert_allclose(archive.mean, unit_length(vectors).mean(axis=0), atol=1e-3)


def test_a_lost_shard_is_named(catalogue):
    store(catalogue, "a", [(0, np.eye(2, 320))])
    next((catalogue.folder / "shards").iterdir()).unlink()
    with pytest.raises(CallsiftError, match="missing or cut short"):
        list(Archive(catalogue).blocks(Pool.everything()))


def test_small_shards_are_merged_under_a_readers_feet(catalogue):
    vectors = np.random.default_rng(0).random((200, 320))
    store(catalogue, "a", [(0, vectors[:2])])
    early, other = Archive(catalogue), Archive(catalogue)
    segments = store(catalogue, "a", [(n, vectors[n : n + 2]) for n in range(2, 200, 2)])
    assert len(list((catalogue.folder / "shards").iterdir())) < 8

    ids = early.pool.at(np.arange(2))
    np.testing.assert_allclose(early.rows(ids).embeddings(), vectors[:2], atol=0.002)
    assert [block.ids.tolist() for block in other.blocks(other.pool)] == [ids.tolist()]
    late = Archive(catalogue)
    np.testing.assert_allclose(late.rows(late.ids(segments)).embeddings(), vectors[2:], atol=0.002)
    np.testing.assert_allclose(late.mean, unit_length(vectors).mean(axis=0), atol=1e-3)


SPANS = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9)), max_size=6)


@given(SPANS, SPANS)
def test_a_pool_less_some_spans_is_the_difference_of_the_sets(kept, taken):
    def members(spans):
        return {n for start, length in spans for n in range(start, start + length)}

    pool = Pool.everything().only(np.array(list(members(kept)), np.int64))
    starts, lengths = np.array(taken, np.int64).reshape(-1, 2).T
    rest = pool.without(starts, starts + lengths)
    expected = sorted(members(kept) - members(taken))
    assert rest.at(np.arange(rest.size)).tolist() == expected
    assert np.flatnonzero(rest.groups_of(np.arange(60)) == 0).tolist() == expected
