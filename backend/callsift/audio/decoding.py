"""Any audio file as a stream of mono samples.

Embedding and playback both read through `AudioFile.blocks`, so they agree on what is where.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import av
import numpy as np
import soxr

from callsift.core.errors import UnreadableAudioError
from callsift.core.nouns import Sound
from callsift.core.units import SECOND, Floats, to_microseconds, to_samples

# FFmpeg goes by content, and would follow a playlist named .wav to other files or hosts.
_CONTAINERS = "wav,w64,flac,mp3,ogg,mov,aac,aiff,caf,wv"
_BLOCK = 1 << 16
_RUN_UP_US = SECOND  # lossy decoders need a few frames after a seek to settle


class AudioFile:
    def __init__(self, container: av.container.InputContainer) -> None:
        self._container = container
        self._stream = container.streams.audio[0]
        self.rate: int = self._stream.rate
        # Fit only for a progress bar: headers can be missing or wrong.
        self.stated_duration_us: int = container.duration or 0

    def blocks(self, start: int = 0) -> Iterator[Floats]:
        """The samples from number `start` on, with the channels averaged."""
        seek_us = to_microseconds(start, self.rate) - _RUN_UP_US
        if seek_us > 0:
            self._container.seek(seek_us + (self._container.start_time or 0))
        frames = self._frames()
        if (first := next(frames, None)) is None:
            return
        position = self._position(first) if seek_us > 0 else 0
        to_float = av.AudioResampler("flt", frame_size=_BLOCK)
        for frame in chain([first], frames, [None]):
            for block in to_float.resample(frame):
                channels = np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1)
                if position + block.samples > start:
                    yield _mono(channels[max(start - position, 0) :])
                position += block.samples

    def _frames(self) -> Iterator[av.AudioFrame]:
        for packet in self._container.demux(self._stream):
            yield from packet.decode()

    def _position(self, frame: av.AudioFrame) -> int:
        return round(((frame.time or 0) - (self._container.start_time or 0) / SECOND) * self.rate)


@contextmanager
def open_audio(path: Path) -> Iterator[AudioFile]:
    """Whatever goes wrong with the file, now or while reading, is an `UnreadableAudioError`."""
    try:
        if path.stat().st_size == 0:
            raise UnreadableAudioError(path, "the file is empty")
        options = {"format_whitelist": _CONTAINERS}
        with av.open(path.absolute(), options=options, metadata_errors="replace") as container:
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise UnreadableAudioError(path, "it has no sound that can be decoded")
            yield AudioFile(container)
    except OSError as error:
        raise UnreadableAudioError(path, (error.strerror or str(error)).lower()) from error
    except (av.FFmpegError, ValueError) as error:
        raise UnreadableAudioError(path, "it is damaged, or not a known audio format") from error


def read(path: Path, start_us: int, end_us: int) -> Sound:
    """The audio between two times, or as much of it as the file has."""
    with open_audio(path) as audio:
        start = to_samples(start_us, audio.rate)
        length = to_samples(end_us, audio.rate) - start
        samples = next(windows(audio.blocks(start), length), np.empty(0, np.float32))
        return Sound(samples, audio.rate, start_us)


def windows(blocks: Iterable[Floats], length: int) -> Iterator[Floats]:
    """The same samples in pieces of `length`; the last may be shorter."""
    held: list[Floats] = []
    count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        if count >= length:
            joined = np.concatenate(held)
            count %= length
            yield from joined[: len(joined) - count].reshape(-1, length)
            held = [joined[len(joined) - count :]]
    if count:
        yield np.concatenate(held)


def resample(blocks: Iterable[Floats], source_rate: int, rate: int) -> Iterator[Floats]:
    if source_rate == rate:
        yield from blocks
        return
    stream = soxr.ResampleStream(source_rate, rate, 1)
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)


def at_rate(sound: Sound, rate: int) -> Floats:
    return np.concatenate(list(resample([sound.samples], sound.rate, rate)))


def _mono(channels: Floats) -> Floats:
    count = channels.shape[1]
    mono: Floats = channels[:, 0] if count == 1 else channels @ np.full(count, 1 / count, "f4")
    # One bad sample in a float file would spread through the resampler to a whole segment.
    return mono if np.isfinite(mono).all() else np.nan_to_num(mono, posinf=0, neginf=0)
