"""What the benchmarks share."""

import argparse
import os
import platform
import socket
import subprocess
import sys
import time
import wave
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
    seconds: float
    megabytes: float  # the peak resident memory of the process and its children, summed


def measure(*command: str | Path) -> Cost:
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.1) != 0:
                raise SystemExit(f"This failed: {' '.join(map(str, command))}")
            return Cost(time.perf_counter() - started, peak / 1e6)


def begin(description: str | None) -> argparse.ArgumentParser:
    os.environ.setdefault("CALLSIFT_MODEL_DIR", str(TEST_WEIGHTS.parent))
    print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
    return argparse.ArgumentParser(description=description)


def peer(requirement: str) -> Path:
    """The Python of an environment that holds a peer, whose dependencies clash with ours."""
    folder = ROOT / ".cache" / "peers" / requirement.replace("==", "-")
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    subprocess.run(
        [*uv, "pip", "install", "--compile-bytecode", "-p", folder, requirement], check=True
    )
    return folder / CALLSIFT.parent.name / "python"


def write_recording(path: Path, minutes: int) -> Path:
    """48 kHz, 16-bit WAV: noise, with a call every few seconds."""
    rng = np.random.default_rng(0)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        for _ in range(minutes * 10):
            samples = rng.normal(0, 300, 6 * 48_000)
            call = (sounds.reed_piper if rng.random() < 0.3 else sounds.false_piper)(rng)
            samples[rng.integers(200_000) :][: len(call)] += 2000 * call
            file.writeframes(samples.astype(np.int16).tobytes())
    return path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
