"""Any audio file as a stream of mono samples.

Embedding and playback both read through `AudioFile.blocks`, so they agree on what is where.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

import av
import numpy as np
import soxr

from callsift.audio import riff
from callsift.core.errors import UnreadableAudioError
from callsift.core.nouns import Sound
from callsift.core.units import HOUR, SECOND, Floats, to_microseconds, to_samples

_BLOCK = 1 << 16
_OPTIONS = {
    # FFmpeg goes by content, and would follow a playlist named .wav to other files or hosts.
    "format_whitelist": "wav,w64,flac,mp3,ogg,mov,aac,aiff,caf,wv",
    "max_size": str(_BLOCK),  # This limits the size of a WAV packet.
    # FFmpeg would spend 0.1 s on every 16-bit WAV, looking for another codec in disguise.
    "max_probe_packets": "1",
}
_RUN_UP_US = SECOND  # Lossy decoders need a few frames after a seek to settle.
_JITTER_US = 25_000  # Vorbis stamps some frames a little late.

_DAMAGED = "it is damaged, or not a known audio format"
_COMPRESSED = "it is in Wildlife Acoustics' own compression; convert it to WAV with Kaleidoscope"

LONGEST_DAYS = 14
MOST_CHANNELS = 64
LOWEST_RATE, HIGHEST_RATE = 100, 2_000_000


class AudioFile:
    """An open audio file, as `open_audio` gives it.

    Attributes:
        rate: The sample rate, in Hz.
        tags: The metadata that FFmpeg found.
        stated_duration_us: The length in the header, which can be wrong, or 0 if it is missing.
            Only decoding gives the true length.
        lost: How many of the samples read so far could not be decoded.
    """

    def __init__(self, container: av.container.InputContainer) -> None:
        self._container = container
        self._stream = container.streams.audio[0]
        self.rate: int = self._stream.rate
        self.tags = self._stream.metadata | container.metadata
        self.stated_duration_us: int = container.duration or 0
        self.lost = 0

    def blocks(self, start: int = 0) -> Iterator[Floats]:
        """Yield the samples from number `start` on, in blocks, with the channels averaged.

        A damaged stretch becomes silence, so that what follows it keeps its time.
        """
        seek_us = to_microseconds(start, self.rate) - _RUN_UP_US
        if seek_us > 0:
            self._container.seek(seek_us + (self._container.start_time or 0))
        reached = start
        for position, frames in groupby(self._frames(after_seek=seek_us > 0), itemgetter(0)):
            self.lost += max(position - reached, 0)
            for silence_start in range(reached, position, _BLOCK):
                yield np.zeros(min(_BLOCK, position - silence_start), np.float32)
            to_float = av.AudioResampler("flt", frame_size=_BLOCK)
            for _, frame in chain(frames, [(position, None)]):
                for block in to_float.resample(frame):
                    channels = np.asarray(block.to_ndarray(), "f4").reshape(block.samples, -1)
                    if position + block.samples > start:
                        yield _mono(channels[max(start - position, 0) :])
                    position += block.samples
            reached = max(reached, position)

    def _frames(self, after_seek: bool) -> Iterator[tuple[int, av.AudioFrame]]:
        """Yield each decoded frame, with the sample at which its unbroken stretch began."""
        origin = (self._container.start_time or 0) / SECOND
        jitter = to_samples(_JITTER_US, self.rate)
        stretch_start = expected = 0
        # A frame that is stamped later than expected by more than this begins a new stretch.
        allowed_gap = -math.inf if after_seek else jitter
        for packet in self._container.demux(self._stream):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                frames = []
                allowed_gap = min(allowed_gap, 0)
            for frame in frames:
                if frame.time is not None:
                    stamped = round((frame.time - origin) * self.rate)
                    if stamped - expected > allowed_gap and frame.time < LONGEST_DAYS * 86_400:
                        stretch_start = expected = stamped
                    allowed_gap = jitter
                # After a seek, frames have no position until one of them has a time stamp.
                if allowed_gap >= 0:
                    yield stretch_start, frame
                    expected += frame.samples


@contextmanager
def open_audio(path: Path) -> Iterator[AudioFile]:
    """Open a file for decoding within a `with` block.

    Whatever goes wrong with the file, now or while reading, raises `UnreadableAudioError`.
    """
    try:
        if not path.is_file() or path.stat().st_size == 0:
            raise UnreadableAudioError(
                path, "the file is empty" if path.exists() else "it has gone"
            )
        options = _OPTIONS | ({"ignore_length": "1"} if riff.understates_length(path) else {})
        with av.open(path.absolute(), options=options, metadata_errors="replace") as container:
            if reason := _refusal(container):
                raise UnreadableAudioError(path, reason)
            yield AudioFile(container)
    except OSError as error:
        raise UnreadableAudioError(path, (error.strerror or str(error)).lower()) from error
    except (av.FFmpegError, ValueError) as error:
        is_wildlife = path.suffix.lower() in (".wac", ".w4v")
        raise UnreadableAudioError(path, _COMPRESSED if is_wildlife else _DAMAGED) from error


def _refusal(container: av.container.InputContainer) -> str | None:
    """Return the reason why a file cannot be used, or None if it can."""
    if not container.streams.audio or not container.streams.audio[0].codec_context:
        return "it has no sound that can be decoded"
    stream = container.streams.audio[0]
    if not stream.rate or not stream.channels:
        return _DAMAGED
    if not LOWEST_RATE <= stream.rate <= HIGHEST_RATE:
        return f"its sample rate is outside the limits of {LOWEST_RATE} to {HIGHEST_RATE:,} Hz"
    if stream.channels > MOST_CHANNELS:
        return f"it has more than the limit of {MOST_CHANNELS} channels"
    if (container.duration or 0) > LONGEST_DAYS * 24 * HOUR:
        return f"it is longer than the limit of {LONGEST_DAYS} days; split it"
    return None


def read(path: Path, start_us: int, end_us: int) -> Sound:
    """Read the audio between two times, or as much of it as the file has."""
    with open_audio(path) as audio:
        start = to_samples(start_us, audio.rate)
        length = to_samples(end_us, audio.rate) - start
        samples = next(windows(audio.blocks(start), length), np.empty(0, np.float32))
        return Sound(samples, audio.rate, start_us)


def windows(blocks: Iterable[Floats], length: int) -> Iterator[Floats]:
    """Regroup blocks of samples into windows of `length`. The last may be shorter."""
    pending: list[Floats] = []
    count = 0
    for block in blocks:
        pending.append(block)
        count += len(block)
        if count >= length:
            joined = np.concatenate(pending)
            count %= length
            yield from joined[: len(joined) - count].reshape(-1, length)
            pending = [joined[len(joined) - count :]]
    if count:
        yield np.concatenate(pending)


def resample(blocks: Iterable[Floats], source_rate: float, rate: float) -> Iterator[Floats]:
    """Resample a stream of blocks as one continuous signal, from `source_rate` to `rate` Hz."""
    if source_rate == rate:
        yield from blocks
        return
    stream = soxr.ResampleStream(source_rate, rate, 1)
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)


def at_rate(sound: Sound, rate: float) -> Floats:
    """Return a sound's samples, resampled to `rate` Hz."""
    return np.concatenate(list(resample([sound.samples], sound.rate, rate)))


def _mono(channels: Floats) -> Floats:
    """Average (samples, channels) into one channel, with zero for any sample that is not finite."""
    count = channels.shape[1]
    mono: Floats = channels[:, 0] if count == 1 else channels @ np.full(count, 1 / count, "f4")
    # One bad sample in a float file would spread through the resampler to a whole segment.
    return mono if np.isfinite(mono).all() else np.nan_to_num(mono, posinf=0, neginf=0)
