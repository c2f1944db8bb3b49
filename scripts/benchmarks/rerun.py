"""Time `embed` again over an archive that has not changed, and over one that has moved."""

import tempfile
import wave
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from callsift.core.framing import IDS_PER_RECORDING
from callsift.core.nouns import RecordingRole
from callsift.embedding.probe import probe
from callsift.encoders import BIRDNET
from callsift.store import files, recordings
from callsift.store.catalogue import Catalogue
from scripts.benchmarks.measuring import CALLSIFT, measure, start_benchmark


def main() -> None:
    parser = start_benchmark(__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[10_000, 30_000, 100_000])
    for count in parser.parse_args().files:
        with tempfile.TemporaryDirectory() as scratch:
            archive, workspace = Path(scratch, "archive"), Path(scratch, "workspace")
            enter_as_embedded(archive, workspace, count)
            cost = measure(CALLSIFT, "embed", archive, "--workspace", workspace)
            print(f"{count:,} files, unchanged: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
            moved = archive.rename(Path(scratch, "moved"))
            cost = measure(CALLSIFT, "embed", moved, "--workspace", workspace)
            print(f"{count:,} files, moved: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")


def enter_as_embedded(archive: Path, workspace: Path, count: int) -> None:
    """Write `count` tiny recordings, and a real catalogue that lists them as embedded.

    A rerun never reads the embeddings, so there are none.
    """
    Catalogue.create(workspace, BIRDNET, BIRDNET.framing())
    catalogue = Catalogue.open(workspace)
    rng = np.random.default_rng(0)
    with catalogue.transaction():
        for number in range(count):
            site = f"site{number % 50}"
            start = datetime(2024, 1, 1) + timedelta(hours=number // 50)
            path = archive / site / f"{start:%Y-%m}" / f"{start:%Y%m%d_%H%M%S}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            with wave.open(str(path), "wb") as file:
                file.setparams((1, 2, 8000, 0, "NONE", ""))
                file.writeframes(rng.bytes(1600))
            recording = files.register(
                catalogue, probe(catalogue, path), site, RecordingRole.ARCHIVE
            )
            recordings.advance(
                catalogue,
                recording.id,
                covered=[(0, IDS_PER_RECORDING)],
                duration_us=100_000,
                complete=True,
                damage=None,
            )
    catalogue.close()


if __name__ == "__main__":
    main()
