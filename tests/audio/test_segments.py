import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from callsift.audio.decoding import open_audio
from callsift.audio.segments import cut
from callsift.core.framing import Framing
from callsift.core.units import SECOND
from callsift.encoders import BIRDNET
from tests.helpers import noise, write


def kept(path):
    with open_audio(path) as audio:
        return [piece for piece in cut(audio, BIRDNET.framing()) if piece.samples is not None]


@pytest.mark.parametrize("rate", [8000, 22_050, 48_000, 96_000])
@pytest.mark.parametrize(
    ("seconds", "spans"),
    [(0.2, [(0, 0.2)]), (3, [(0, 3)]), (3.98, [(0, 3)]), (4, [(0, 3), (3, 4)])],
)
def test_a_first_segment_is_always_kept_and_a_tail_from_a_second(tmp_path, rate, seconds, spans):
    pieces = kept(write(tmp_path / "a.wav", noise(seconds, rate), rate))
    assert [(p.number * 3, p.end_us / SECOND) for p in pieces] == spans
    assert len(pieces[-1].samples) == round((spans[-1][1] - spans[-1][0]) * 48_000)


@pytest.mark.parametrize("rate", [8000, 44_100, 48_000])
@pytest.mark.parametrize("flat", [0, 0.25, np.nan])
def test_digital_silence_is_not_kept(tmp_path, rate, flat):
    sound = noise(3, rate, level=0.2)
    samples = np.concatenate([sound, np.full(3 * rate, flat), sound])
    pieces = kept(write(tmp_path / "a.wav", samples, rate, "pcm_f32le"))
    assert [piece.number for piece in pieces] == [0, 2]


def test_the_faintest_real_sound_is_kept(tmp_path):
    assert kept(write(tmp_path / "a.wav", noise(3, level=1 / 32768)))


class Ramp:
    """Audio whose every sample says when it is, to within a period of 64 s."""

    def __init__(self, seconds, rate):
        self.rate, self._length = rate, round(seconds * rate)

    def blocks(self):
        for start in range(0, self._length, 1 << 16):
            numbers = np.arange(start, min(start + (1 << 16), self._length))
            yield (numbers / self.rate % 64 / 64).astype("f4")


FRAMINGS = st.builds(
    Framing,
    st.just(300),
    st.just(3 * SECOND),
    st.sampled_from([0, 0.1, 1, 1.5, 2.33]),
    st.sampled_from([1, 0.1, 1 / 3, 7]),
)


@given(FRAMINGS, st.integers(100, 40_000))
def test_cuts_agree_with_the_arithmetic(framing, milliseconds):
    cuts = list(cut(Ramp(milliseconds / 1000, 1000), framing))
    duration_us = cuts[-1].end_us
    assert duration_us == pytest.approx(milliseconds * 1000, abs=1.01 * SECOND / framing.rate)
    assert [each.number for each in cuts] == list(range(len(cuts)))
    assert all(
        each.end_us == each.number * framing.step_us + framing.length_us for each in cuts[:-1]
    )
    assert len(cuts) - framing.segments_in(duration_us) in (0, 1)


@pytest.mark.parametrize(("overlap", "speed"), [(0, 1), (0.7, 1.1), (1.234, 7)])
def test_times_are_exact_at_the_end_of_a_24_hour_file(overlap, speed):
    framing = Framing(300, 3 * SECOND, overlap, speed)
    *_, late, last = cut(Ramp(86_400 - 10, 221), framing)
    middle_s = (late.number * framing.step_us + framing.length_us / 2) / SECOND
    assert late.samples[150] * 64 == pytest.approx(middle_s % 64, abs=0.6 / framing.rate)
    assert last.end_us / SECOND == pytest.approx(86_390, abs=1.1 / framing.rate)
