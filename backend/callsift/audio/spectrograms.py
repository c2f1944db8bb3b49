"""Drawing the spectrograms that annotators see.

Pillow draws each in a few hundredths of a second, because an annotator waits for every one.
The frequency axis is mel-spaced, so a gibbon at 1 kHz and a cricket at 12 kHz both get room.
"""

import math
from dataclasses import dataclass
from io import BytesIO

import librosa
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from callsift.audio.decoding import at_rate
from callsift.core.nouns import Sound
from callsift.core.units import SECOND, clock_position

BOX_COLOUR = (230, 80, 20)
_PIXELS_A_SECOND = 200
_HEIGHT = 480
_LEFT, _TOP, _RIGHT, _BOTTOM = 76, 14, 36, 40
_WINDOW_SECONDS = 0.024
_ROUND_NUMBERS = [n * 10**power for power in range(-3, 6) for n in (1, 1.5, 2, 3, 4, 5, 6, 8)]
_PIXELS_BETWEEN_TICKS = 26


@dataclass(frozen=True)
class Axes:
    """What a picture spans, in true time and frequency. It is laid out as the encoder hears it."""

    start_us: int
    end_us: int
    top_hz: float
    speed: float = 1

    def x(self, time_us: int) -> int:
        """Return the pixel column of a time."""
        return _LEFT + round((time_us - self.start_us) / self.speed * _PIXELS_A_SECOND / SECOND)

    def y(self, hertz: float) -> int:
        """Return the pixel row of a frequency."""
        share = _mel(hertz * self.speed) / _mel(self.top_hz * self.speed)
        return _TOP + round(_HEIGHT * (1 - share))

    def frequency_ticks(self) -> list[float]:
        """Return round frequencies, in Hz, that lie far enough apart to be labelled."""
        ticks = [0.0]
        for hertz in _ROUND_NUMBERS:
            if hertz <= self.top_hz and self.y(ticks[-1]) - self.y(hertz) >= _PIXELS_BETWEEN_TICKS:
                ticks.append(hertz)
        return ticks

    def time_ticks(self) -> range:
        """Return round times, in microseconds, that are at least a second apart as heard."""
        steps = (n * 10**power for power in range(4, 9) for n in (1, 2, 5))
        step_us = next(step for step in steps if step >= SECOND * self.speed)
        return range(max(0, math.ceil(self.start_us / step_us)) * step_us, self.end_us + 1, step_us)


def draw(sound: Sound, axes: Axes, box_us: tuple[int, int] | None = None) -> bytes:
    """Draw a spectrogram as a PNG. Time for which there is no sound is left blank.

    Args:
        sound: The audio, which is placed by its own start time.
        axes: The times and frequencies that the picture spans.
        box_us: The start and end of a part to outline.
    """
    right = axes.x(axes.end_us)
    bottom = _TOP + _HEIGHT
    picture = Image.new("RGB", (right + _RIGHT, bottom + _BOTTOM), "white")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((_LEFT, _TOP, right, bottom), fill="#e9edf2")
    picture.paste(Image.fromarray(_shades(sound, axes)), (axes.x(sound.start_us), _TOP))
    pen.rectangle((_LEFT, _TOP, right, bottom), outline="#666")

    font = ImageFont.load_default(21)
    unit, hertz_a_unit = ("kHz", 1000) if axes.top_hz >= 2000 else ("Hz", 1)
    pen.text((4, _TOP + _HEIGHT + 12), unit, "#333", font)
    for hertz in axes.frequency_ticks():
        y = axes.y(hertz)
        pen.line((_LEFT - 7, y, _LEFT, y), "#333", 2)
        pen.text((_LEFT - 12, y), f"{hertz / hertz_a_unit:g}", "#333", font, anchor="rm")
    for time_us in axes.time_ticks():
        x = axes.x(time_us)
        pen.line((x, bottom, x, bottom + 7), "#333", 2)
        pen.text((x, bottom + 12), clock_position(time_us / SECOND, 2), "#333", font, anchor="ma")
    if box_us:
        box = (axes.x(box_us[0]), _TOP, axes.x(box_us[1]), bottom)
        pen.rectangle(box, outline=BOX_COLOUR, width=4)

    buffer = BytesIO()
    picture.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def thumbnail(png: bytes) -> bytes:
    """Convert a PNG to a JPEG of half the width and height."""
    buffer = BytesIO()
    Image.open(BytesIO(png)).reduce(2).save(buffer, "JPEG", quality=80)
    return buffer.getvalue()


def warm_up() -> None:
    """Draw a picture, because librosa takes a second or two to load when it is first used."""
    draw(Sound(np.zeros(1000, np.float32), 1000), Axes(0, SECOND, top_hz=500))


def _shades(sound: Sound, axes: Axes) -> NDArray[np.uint8]:
    """Return the spectrogram as (height, columns), dark where it is loud."""
    top_hz = axes.top_hz * axes.speed  # From here on, the sound is as the encoder hears it.
    hop = math.ceil(2 * top_hz / _PIXELS_A_SECOND)
    rate = hop * _PIXELS_A_SECOND
    samples = at_rate(sound, rate / axes.speed)
    window = max(16, round(rate * _WINDOW_SECONDS))
    fft_size = 2 ** math.ceil(math.log2(2 * window))
    columns = max(1, len(samples) // hop)
    # Each column's frame is centred on the middle of its pixel.
    padded = np.pad(samples - samples.mean(), (fft_size // 2 - hop // 2, fft_size), mode="reflect")
    spectra = librosa.stft(padded, n_fft=fft_size, hop_length=hop, win_length=window, center=False)

    edges = librosa.mel_frequencies(_HEIGHT + 1, fmax=top_hz, htk=True)[:-1] / rate * fft_size
    bands = np.maximum.reduceat(np.abs(spectra[:, :columns]), np.rint(edges).astype(int))[::-1]
    decibels = librosa.amplitude_to_db(bands, amin=1e-12, top_db=100)
    # Half of each band's steady level goes: rumble fades, and a continuous call still shows.
    decibels -= np.median(decibels, axis=1, keepdims=True) / 2
    quietest = max(np.median(decibels) - 3, decibels.max() - 70)
    loudest = np.clip(decibels.max(), quietest + 30, quietest + 50)
    darkness = np.clip((decibels - quietest) / (loudest - quietest), 0, 1)
    shades: NDArray[np.uint8] = np.rint(255 * (1 - darkness)).astype(np.uint8)
    return shades


def _mel(hertz: float) -> float:
    return float(librosa.hz_to_mel(hertz, htk=True))
