import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from callsift.audio.decoding import open_audio, read, windows
from callsift.core.errors import UnreadableAudioError
from callsift.core.units import SECOND
from tests.helpers import noise, write

CODECS = {
    "wav": "pcm_s16le",
    "flac": "flac",
    "aiff": "pcm_s16be",
    "mp3": "libmp3lame",
    "opus": "libopus",
    "m4a": "aac",
}


def whole(path):
    with open_audio(path) as audio:
        return np.concatenate(list(audio.blocks()))


def lag(clip, reference):
    return correlate(reference, clip, method="fft").argmax() - (len(clip) - 1)


@given(st.lists(st.integers(0, 50)), st.integers(1, 40))
def test_windows_keep_every_sample_in_order(sizes, length):
    samples = np.arange(sum(sizes), dtype="f4")
    pieces = list(windows(np.split(samples, np.cumsum(sizes, dtype=int)), length))
    assert [value for piece in pieces for value in piece] == list(samples)
    assert all(len(piece) == length for piece in pieces[:-1])
    assert all(len(piece) for piece in pieces)


@pytest.mark.parametrize(("suffix", "codec"), CODECS.items())
def test_a_clip_is_the_audio_that_was_embedded(tmp_path, suffix, codec):
    path = write(tmp_path / f"a.{suffix}", noise(40, 48_000, level=0.1), 48_000, codec)
    embedded = whole(path)
    for second in (0, 1, 2, 17, 36):
        clip = read(path, second * SECOND, (second + 3) * SECOND).samples
        assert len(clip) == 3 * 48_000
        assert lag(clip, embedded) == second * 48_000


def test_channels_are_averaged(tmp_path):
    left, right = noise(1, seed=1), noise(1, seed=2)
    path = write(tmp_path / "a.wav", np.column_stack([left, right]), codec="pcm_f32le")
    np.testing.assert_allclose(whole(path), (left + right) / 2, atol=1e-7)


def test_a_playlist_is_not_followed_to_other_files(tmp_path):
    write(tmp_path / "private.wav", noise(1))
    playlist = tmp_path / "a.wav"
    playlist.write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(UnreadableAudioError):
        whole(playlist)
