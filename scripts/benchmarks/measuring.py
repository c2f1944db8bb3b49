"""What the benchmarks share."""

import argparse
import os
import platform
import subprocess
import sys
import time
import wave
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from callsift.demo import sounds
from scripts.start import ROOT, TEST_WEIGHTS

CALLSIFT = Path(sys.executable).with_name("callsift")


@dataclass(frozen=True)
class Cost:
    """The time and memory that a command took.

    Attributes:
        seconds: The time from its start to its end.
        megabytes: The peak resident memory of the process and its children, summed.
        private_megabytes: The same peak, without mapped files.
        cores: The mean number of cores that the process itself kept busy.
    """

    seconds: float
    megabytes: float
    private_megabytes: float
    cores: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def measure(*command: str | Path, **environment: str) -> Cost:
    """Run a command silently, with any extra environment variables, and return its cost."""
    started = time.perf_counter()
    before = os.times()
    peak = private = 0
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | environment)
    with ThreadPoolExecutor(1) as waiter:
        ended = waiter.submit(lambda: (process.wait(), time.perf_counter()))
        while not wait([ended], 0.1).done:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                usage = [each.memory_info() for each in (root, *root.children(recursive=True))]
                peak = max(peak, sum(each.rss for each in usage))
                private = max(private, sum(each.rss - getattr(each, "shared", 0) for each in usage))
    if process.returncode:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    _, finished = ended.result()
    seconds = finished - started
    after = os.times()
    busy = (after.children_user + after.children_system) - (
        before.children_user + before.children_system
    )
    return Cost(
        seconds=seconds, megabytes=peak / 1e6, private_megabytes=private / 1e6, cores=busy / seconds
    )


def start_benchmark(description: str | None) -> argparse.ArgumentParser:
    """Print the platform, use the tests' weights by default, and return an argument parser."""
    os.environ.setdefault("CALLSIFT_MODEL_DIR", str(TEST_WEIGHTS.parent))
    print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
    return argparse.ArgumentParser(description=description)


def install_peer(requirement: str) -> Path:
    """Install a program to compare with in an environment of its own, and return its Python.

    Its dependencies would clash with ours.
    """
    folder = ROOT / ".cache" / "peers" / requirement.replace("==", "-")
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    subprocess.run(
        [*uv, "pip", "install", "--compile-bytecode", "-p", folder, requirement], check=True
    )
    return folder / CALLSIFT.parent.name / "python"


def write_recording(path: Path, minutes: int) -> Path:
    """Write a 48 kHz, 16-bit WAV of noise with a call every few seconds, and return its path."""
    rng = np.random.default_rng(0)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        for _ in range(minutes * 10):
            samples = rng.normal(0, 300, 6 * 48_000)
            call = (sounds.reed_piper if rng.random() < 0.3 else sounds.false_piper)(rng)
            samples[rng.integers(200_000) :][: len(call)] += 2000 * call
            file.writeframes(samples.astype(np.int16).tobytes())
    return path
