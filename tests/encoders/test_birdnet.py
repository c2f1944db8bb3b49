import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from callsift.audio.decoding import open_audio
from callsift.audio.segments import cut, padded
from callsift.encoders import BIRDNET
from callsift.encoders.birdnet import WEIGHTS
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


def test_the_compiled_graph_matches_litert(survey):
    assert lowest_cosine_to_litert(sorted(survey.recordings.rglob("*.wav"))[:1]) >= 0.9999


@pytest.mark.parametrize("name", ["danum", "nips4bplus", "powdermill"])
def test_the_compiled_graph_matches_litert_on_real_audio(name):
    files = sorted(path for path in shared(f"data/{name}/audio").rglob("*") if path.is_file())
    assert lowest_cosine_to_litert(files[:: max(1, len(files) // 15)]) >= 0.9999


def test_embeddings_match_birdnet_analyzer():
    rows = rows_of(shared("formats/embeddings/analyzer-2.4.0.csv").read_text())
    encode = BIRDNET.load()
    for row, samples in zip(rows, segments(shared("formats") / rows[0]["file_path"]), strict=True):
        assert cosine(encode(samples), np.array(row["embedding"].split(","), float)) >= 0.999
