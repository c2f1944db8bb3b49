import struct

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


@pytest.mark.parametrize("codec", ["pcm_u8", "pcm_s24le", "pcm_s32le", "pcm_f32le", "pcm_f64le"])
@pytest.mark.parametrize(("channels", "rf64"), [(1, "always"), (3, "never"), (16, "never")])
def test_every_kind_of_wav(tmp_path, codec, channels, rf64):
    samples = noise(channels, 384_000, level=0.2).reshape(-1, channels)
    path = write(tmp_path / "misnamed.MP3", samples, 384_000, codec, "wav", {"rf64": rf64})
    np.testing.assert_allclose(whole(path), samples.mean(axis=1), atol=0.01)


@pytest.mark.parametrize("stated", [0, 1000, 2**32 - 1])
def test_a_wav_whose_sizes_were_never_finished(tmp_path, stated):
    path = write(tmp_path / "a.wav", noise(9))
    expected, content = whole(path), bytearray(path.read_bytes())
    for position in (4, content.find(b"data") + 4):
        struct.pack_into("<I", content, position, stated)
    path.write_bytes(content)
    np.testing.assert_array_equal(whole(path), expected)
    np.testing.assert_array_equal(read(path, 6 * SECOND, 9 * SECOND).samples, expected[-72_000:])


@pytest.mark.parametrize("suffix", ["flac", "mp3", "opus", "m4a"])
def test_after_a_damaged_stretch_a_clip_is_still_what_was_embedded(tmp_path, suffix):
    original = noise(40, 48_000, level=0.1)
    path = write(tmp_path / f"a.{suffix}", original, 48_000, CODECS[suffix])
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 20_000] = bytes(20_000)
    path.write_bytes(content)
    with open_audio(path) as audio:
        embedded = np.concatenate(list(audio.blocks()))
        assert audio.lost
    clip = read(path, 30 * SECOND, 33 * SECOND).samples
    assert lag(clip, embedded) == 30 * 48_000
    if suffix != "mp3":  # its frames carry no times
        assert lag(clip, original) == 30 * 48_000


def test_a_clip_an_hour_into_a_variable_bitrate_mp3(tmp_path):
    rate = 8000
    # Loud and silent stretches of very different lengths defeat any seeking by proportion.
    samples = np.concatenate([noise(600, rate, level=0.2), np.zeros(3000 * rate), noise(9, rate)])
    path = write(
        tmp_path / "a.mp3", samples, rate, "libmp3lame", flags="+qscale", compression_level="9"
    )
    clip = read(path, 3603 * SECOND, 3606 * SECOND).samples
    assert lag(clip, whole(path)[3600 * rate :]) == 3 * rate
    assert lag(clip, samples[3600 * rate :]) == 3 * rate


@pytest.mark.parametrize(
    ("rate", "channels", "cause"),
    [(1, 1, "sample rate"), (8000, 65, "64 channels"), (100, 1, "14 days")],
)
def test_files_past_the_limits_are_refused(tmp_path, rate, channels, cause):
    size = 15 * 86_400 * 100
    form = struct.pack("<HHIIHH", 1, channels, rate, rate * channels, channels, 8)
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(
            struct.pack("<4sI8sI16s4sI", b"RIFF", size + 36, b"WAVEfmt ", 16, form, b"data", size)
        )
        file.truncate(size + 44)
    with pytest.raises(UnreadableAudioError, match=cause):
        whole(tmp_path / "a.wav")
