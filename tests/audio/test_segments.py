import numpy as np
import pytest

from callsift.audio.decoding import open_audio
from callsift.audio.segments import cut
from callsift.core.units import SECOND
from tests.helpers import noise, write


def kept(path):
    with open_audio(path) as audio:
        return [piece for piece in cut(audio, 48_000, 3 * SECOND) if piece.samples is not None]


@pytest.mark.parametrize("rate", [8000, 22_050, 48_000, 96_000])
@pytest.mark.parametrize(
    ("seconds", "spans"),
    [(0.2, [(0, 0.2)]), (3, [(0, 3)]), (3.98, [(0, 3)]), (4, [(0, 3), (3, 4)])],
)
def test_a_first_segment_is_always_kept_and_a_tail_from_a_second(tmp_path, rate, seconds, spans):
    pieces = kept(write(tmp_path / "a.wav", noise(seconds, rate), rate))
    assert [(p.start_us / SECOND, p.end_us / SECOND) for p in pieces] == spans
    last = pieces[-1]
    assert len(last.samples) == 144_000
    assert not last.samples[(last.end_us - last.start_us) * 48_000 // SECOND :].any()


@pytest.mark.parametrize("rate", [8000, 44_100, 48_000])
@pytest.mark.parametrize("flat", [0, 0.25, np.nan])
def test_digital_silence_is_not_kept(tmp_path, rate, flat):
    sound = noise(3, rate, level=0.2)
    samples = np.concatenate([sound, np.full(3 * rate, flat), sound])
    pieces = kept(write(tmp_path / "a.wav", samples, rate, "pcm_f32le"))
    assert [piece.start_us for piece in pieces] == [0, 6 * SECOND]


def test_the_faintest_real_sound_is_kept(tmp_path):
    assert kept(write(tmp_path / "a.wav", noise(3, level=1 / 32768)))
