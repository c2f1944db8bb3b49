import subprocess
import sys

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from callsift import CallsiftError
from callsift.audio.decoding import open_audio
from callsift.audio.segments import cut, padded
from callsift.encoders import BIRDNET
from callsift.encoders.birdnet_2 import WEIGHTS, _is_better
from callsift.encoders.weights import fetch
from tests.helpers import rows_of, shared

pytestmark = pytest.mark.filterwarnings("ignore:.*experimental_preserve_all_tensors")


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def segments(path):
    with open_audio(path) as audio:
        pieces = cut(audio, BIRDNET.framing())
        return [padded(piece.samples, 144_000) for piece in pieces if piece.samples is not None]


def lowest_cosine_to_litert(paths):
    reference = Interpreter(model_content=fetch(WEIGHTS), experimental_preserve_all_tensors=True)
    reference.allocate_tensors()
    encode, cosines = BIRDNET.load(), []
    for samples in (each for path in paths for each in segments(path)[:10]):
        reference.set_tensor(0, samples[None])
        reference.invoke()
        cosines.append(cosine(encode(samples), reference.get_tensor(545)[0]))
    return min(cosines)


@pytest.fixture(params=["float32", "default"])
def least(request, monkeypatch):
    """The default is bfloat16 on processors that have it."""
    monkeypatch.setenv("CALLSIFT_FLOAT32", "1" if request.param == "float32" else "")
    return 0.9999 if request.param == "float32" else 0.999


def test_the_compiled_graph_matches_litert(survey, least):
    assert lowest_cosine_to_litert(sorted(survey.recordings.rglob("*.wav"))[:1]) >= least


@pytest.mark.parametrize("name", ["danum", "nips4bplus", "powdermill"])
def test_the_compiled_graph_matches_litert_on_real_audio(name, least):
    files = sorted(path for path in shared(f"data/{name}/audio").rglob("*") if path.is_file())
    assert lowest_cosine_to_litert(files[:: max(1, len(files) // 15)]) >= least


def test_embeddings_match_birdnet_analyzer():
    rows = rows_of(shared("formats/embeddings/analyzer-2.4.0.csv").read_text())
    encode = BIRDNET.load()
    for row, samples in zip(rows, segments(shared("formats") / rows[0]["file_path"]), strict=True):
        assert cosine(encode(samples), np.array(row["embedding"].split(","), float)) >= 0.999


def test_reduced_precision_is_refused_if_it_changes_the_embedding():
    def slow(values):
        return np.sort(np.tile(values, 1000))[::1000]

    assert not _is_better(lambda values: values[::-1], slow, [np.arange(100, dtype="f4")])


def test_nothing_that_reports_home_is_loaded():
    program = """
import sys, numpy
from callsift.encoders import BIRDNET
BIRDNET.load()(numpy.ones(144_000, "f4"))
print(*(name for name, module in sys.modules.items() if module))"""
    assert "telemetry" not in subprocess.check_output([sys.executable, "-c", program], text=True)


def test_cuda_without_its_provider_is_an_error(survey, workspace):
    with pytest.raises(CallsiftError, match="onnxruntime-gpu"):
        workspace.embed(survey.recordings, device="cuda")
    assert not workspace.exists()
