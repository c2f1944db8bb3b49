import numpy as np
import pytest

from callsift import CallsiftError
from callsift.demo import sounds
from callsift.embedding.examples import excerpts
from callsift.encoders import BIRDNET
from tests.helpers import mixed, noise, shared, tone, write


def excerpt(example):
    [only] = excerpts("call", [example], BIRDNET.framing())
    return only


@pytest.mark.parametrize("rate", [8000, 22_050, 192_000])
def test_the_strongest_call_of_a_long_file_is_taken(tmp_path, rate):
    samples = noise(90, rate)
    samples = mixed(samples, tone(1, 2000, rate, 0.05), 10, rate)  # a faint call
    samples = mixed(samples, tone(4, 30, rate, 0.8), 20, rate)  # wind
    samples = mixed(samples, noise(0.02, rate, level=0.4), 40, rate)  # a knock
    samples = mixed(samples, tone(1, 2000, rate, 0.2), 71.5, rate)  # across a segment's edge
    taken = excerpt(write(tmp_path / "long.wav", samples, rate))
    assert taken.picked
    assert taken.start_s == pytest.approx(70.5, abs=0.2)


def test_the_time_that_is_reported_gives_the_same_example_again():
    path = shared("formats/encodings/XC645833 - Northern Flicker - Colaptes auratus.mp3")
    taken = excerpt(path)
    again = excerpt(f"{path}@{taken.start_s:g}")
    np.testing.assert_array_equal(again.sound.samples, taken.sound.samples)


@pytest.mark.parametrize("time", ["61.5", "61,5", "61.5s", "1:01.5", "0:01:01.5", " 61.5"])
def test_a_time_may_be_typed_in_several_ways(tmp_path, time):
    path = write(tmp_path / "me@home.wav", noise(70, 8000), 8000)
    assert excerpt(f"{path}@{time}").start_s == 61.5


@pytest.mark.parametrize(
    ("time", "cause"),
    [("soon", "not a time"), ("-1", "not a time"), ("nan", "not a time"), ("99", "ends before")],
)
def test_a_bad_time_is_named(tmp_path, time, cause):
    with pytest.raises(CallsiftError, match=cause):
        excerpt(f"{write(tmp_path / 'a.wav', noise(5))}@{time}")


@pytest.mark.parametrize("editors_padding", [0, 2])
def test_a_short_example_finds_the_call_and_not_the_padded_ends(
    tmp_path, workspace, editors_padding
):
    hoot = 0.02 * sounds.owl(np.random.default_rng(0))
    for number in range(12):
        samples = noise(4.3, seed=number)
        if number < 4:
            samples = mixed(samples, hoot, 0.3)
        write(tmp_path / f"audio/{number}.wav", samples)
    workspace.embed(tmp_path / "audio")
    short = noise(0.7, seed=99) + hoot[:16_800]
    workspace.add("owl", write(tmp_path / "owl.wav", np.pad(short, (0, editors_padding * 24_000))))
    for metric in ("centred", "euclidean"):
        found = workspace.search("owl", top=4, metric=metric)
        assert {(m.file.stem, m.start_s) for m in found} == {(n, 0) for n in "0123"}


def test_adding_twice_changes_nothing_whatever_the_letter_case(tmp_path, workspace):
    path = write(tmp_path / "a.wav", noise(2))
    assert workspace.add("Boobook", path)
    assert not workspace.add(" boobook ", path)
    assert [(t.name, t.examples) for t in workspace.status().targets] == [("Boobook", 1)]


def test_one_bad_example_adds_none(tmp_path, surveyed):
    good, silent = write(tmp_path / "a.wav", noise(2)), write(tmp_path / "b.wav", np.zeros(9999))
    with pytest.raises(CallsiftError, match=r"b\.wav is silent"):
        surveyed.add("new", good, silent)
    assert len(surveyed.status().targets) == 1
