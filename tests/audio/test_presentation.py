import wave
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from callsift.audio.clips import playable
from callsift.audio.spectrograms import BOX_COLOUR, Axes, draw
from callsift.core.nouns import Sound
from callsift.core.units import SECOND
from tests.helpers import mixed, noise, tone


@pytest.mark.parametrize(("rate", "hertz"), [(8000, 500), (44_100, 3000), (96_000, 12_000)])
def test_a_call_is_drawn_where_the_axes_say(rate, hertz):
    samples = mixed(noise(4, rate), tone(0.2, hertz, rate), at=1.9, rate=rate)
    axes = Axes(59 * SECOND, 64 * SECOND, min(rate // 2, 15_000))
    png = draw(Sound(samples, rate, 60 * SECOND), axes, (60 * SECOND, 63 * SECOND))
    pixels = np.asarray(Image.open(BytesIO(png)))

    rows, columns = np.nonzero(pixels.max(axis=2) < 10)
    assert np.median(rows) == pytest.approx(axes.y(hertz), abs=3)
    assert np.median(columns) == pytest.approx(axes.x(62 * SECOND), abs=3)
    boxed = np.nonzero((pixels == BOX_COLOUR).all(axis=2))[1]
    assert (boxed.min(), boxed.max()) == (axes.x(60 * SECOND), axes.x(63 * SECOND))


def level(samples):
    with wave.open(BytesIO(playable(Sound(samples, 24_000)))) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16).std() / 32768


def test_quiet_and_loud_clips_play_at_one_level():
    quiet = noise(3, level=0.0005)
    quiet[1000] = 1  # a click must not hold the rest down
    assert level(quiet) == pytest.approx(level(noise(3, level=0.25)), rel=0.2)
    assert level(quiet) > 0.1
