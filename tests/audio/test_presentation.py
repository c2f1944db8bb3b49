import wave
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from callsift.audio.clips import normalised_wav
from callsift.audio.spectrograms import BOX_COLOUR, Axes, draw
from callsift.core.nouns import Sound
from callsift.core.units import SECOND
from tests.helpers import mixed, noise, tone


@pytest.mark.parametrize(
    ("rate", "hertz", "speed"),
    [
        (8000, 500, 1),
        (44_100, 3000, 1),
        (96_000, 12_000, 1),
        (384_000, 45_000, 0.1),
        (1000, 20, 20),
    ],
)
def test_a_call_is_drawn_where_the_axes_say(rate, hertz, speed):
    second = round(speed * SECOND)
    samples = mixed(noise(4 * speed, rate), tone(0.2 * speed, hertz, rate), 1.9 * speed, rate)
    axes = Axes(59 * second, 64 * second, min(rate / 2, 15_000 / speed), speed)
    png = draw(Sound(samples, rate, 60 * second), axes, (60 * second, 63 * second))
    pixels = np.asarray(Image.open(BytesIO(png)))

    rows, columns = np.nonzero(pixels.max(axis=2) < 10)
    assert np.median(rows) == pytest.approx(axes.y(hertz), abs=3)
    assert np.median(columns) == pytest.approx(axes.x(62 * second), abs=3)
    boxed = np.nonzero((pixels == BOX_COLOUR).all(axis=2))[1]
    assert (boxed.min(), boxed.max()) == (axes.x(60 * second), axes.x(63 * second))


def level(samples):
    with wave.open(BytesIO(normalised_wav(Sound(samples, 24_000)))) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16).std() / 32768


def test_quiet_and_loud_clips_play_at_one_level():
    quiet = noise(3, level=0.0005)
    quiet[1000] = 1  # a click must not hold the rest down
    assert level(quiet) == pytest.approx(level(noise(3, level=0.25)), rel=0.2)
    assert level(quiet) > 0.1
