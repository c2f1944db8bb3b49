"""What every encoder must do. Those whose weights cannot be had run as small stand-ins."""

import hashlib
import shutil
from dataclasses import replace

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from callsift import CallsiftError, Workspace
from callsift.demo.survey import TARGET
from callsift.encoders import birdnet_3, encoder_named
from scripts.answering import answer, by_truth
from tests.helpers import callsift, mixed, noise, rows_of, tone, write

FRAME = 200


def filters(dimensions):
    """Each frame's spectrum, and a signed mixture of its logarithms."""
    angles = np.outer(np.arange(FRAME), np.arange(1, 65)) * np.pi / 80
    mixture = np.random.default_rng(0).normal(size=(64, dimensions))
    return np.cos(angles).astype("f4"), mixture.astype("f4")


def onnx_model(samples, dimensions, output, kind=TensorProto.FLOAT):
    constants = dict(zip(("bank", "mixture"), filters(dimensions), strict=True))
    constants |= {"shape": np.array([0, -1, FRAME]), "tiny": np.float32(1e-9)}
    nodes = [
        helper.make_node("Cast", ["input"], ["audio"], to=TensorProto.FLOAT),
        helper.make_node("Reshape", ["audio", "shape"], ["frames"]),
        helper.make_node("MatMul", ["frames", "bank"], ["spectra"]),
        helper.make_node("ReduceL2", ["spectra"], ["levels"], axes=[1], keepdims=0),
        helper.make_node("Add", ["levels", "tiny"], ["raised"]),
        helper.make_node("Log", ["raised"], ["predictions"]),
        helper.make_node("MatMul", ["predictions", "mixture"], [output]),
    ]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info("input", kind, ["batch", samples])],
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            for name in ("predictions", output)
        ],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
    ).SerializeToString()


def saved_model(folder, samples, dimensions):
    import tensorflow as tf

    model = tf.Module()
    model.bank, model.mixture = map(tf.Variable, filters(dimensions))

    @tf.function(input_signature=[tf.TensorSpec([None, samples], name="inputs")])
    def serve(inputs):
        spectra = tf.reshape(inputs, [-1, samples // FRAME, FRAME]) @ model.bank
        levels = tf.math.log(tf.reduce_sum(spectra**2, axis=1) + 1e-9)
        return {"label": levels, "embedding": levels @ model.mixture, "spectrogram": spectra}

    tf.saved_model.save(model, str(folder), {"serving_default": serve})
    return folder


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    import tensorflow as tf

    folder = tmp_path_factory.mktemp("models")
    (folder / "v3").write_bytes(onnx_model(96_000, 1280, "embeddings_out", TensorProto.FLOAT16))
    saved_model(folder / "perch_v2_cpu/1", 160_000, 1536)
    (folder / "own.onnx").write_bytes(onnx_model(12_000, 37, "vector"))
    (folder / "onnx.toml").write_text(
        "file = 'own.onnx'\nRate = 8000\nseconds = 1.5\noutput = 'vector'"
    )
    lite = saved_model(tmp_path_factory.mktemp("lite"), 44_000, 50)
    (folder / "own.tflite").write_bytes(
        tf.lite.TFLiteConverter.from_saved_model(str(lite)).convert()
    )
    (folder / "lite.toml").write_text(
        "file = 'own.tflite'\nrate = 22_000\nseconds = 2\noutput = 'embedding'"
    )
    return folder


@pytest.fixture
def with_models(models, monkeypatch):
    monkeypatch.setenv("CALLSIFT_MODEL_DIR", str(models))
    digest = hashlib.sha256((models / "v3").read_bytes()).hexdigest()
    monkeypatch.setattr(birdnet_3, "WEIGHTS", replace(birdnet_3.WEIGHTS, sha256=digest))


@pytest.fixture(
    params=["birdnet-2.4", "spectral", "birdnet-3.0", "perch-2", "onnx.toml", "lite.toml"]
)
def model(request, models):
    if request.param != "birdnet-2.4":
        request.getfixturevalue("with_models")
    return str(models / request.param) if request.param.endswith(".toml") else request.param


def test_the_whole_job(model, workspace, tmp_path):
    encoder = encoder_named(model)
    seconds, call = encoder.segment_us / 1e6, tone(1, 1000, 16_000)
    samples = mixed(
        mixed(noise(10 * seconds, 16_000), call, 2.1 * seconds, 16_000), call, 7.2 * seconds, 16_000
    )
    samples[round(4 * seconds * 16_000) : round(5 * seconds * 16_000)] = 0
    audio = write(tmp_path / "audio/a_20240301_220000.wav", samples, 16_000)
    assert workspace.embed(audio, model=model).segments == 9
    embedding = encoder.load()(noise(seconds, encoder.rate))
    assert (embedding.shape, embedding.dtype) == ((encoder.dimensions,), np.float32)

    with Workspace(workspace.path) as reopened:
        assert reopened.settings()[0] == encoder
        reopened.add("call", f"{audio}@{2 * seconds}")
        for metric in ("centred", "euclidean"):
            found = reopened.search("call", metric=metric, top=2)
            assert sorted((m.start_s, m.end_s) for m in found) == [
                (n * seconds, (n + 1) * seconds) for n in (2, 7)
            ]
        (tmp_path / "l.csv").write_text(
            f"file,start_s,end_s,label\n{audio},{2.1 * seconds},{2.1 * seconds + 1},call"
        )
        assert reopened.import_labels(tmp_path / "l.csv").positives == 1
        assert {m.start_s for m in reopened.search("call", top=2)} == {2 * seconds, 7 * seconds}
        reopened.report("call", out=tmp_path / "r.html")
        assert f"segments of {seconds:g} s" in (tmp_path / "r.html").read_text("utf-8")
        assert reopened.check() == []


@pytest.mark.usefixtures("with_models")
def test_perch_ignores_level_and_offset():
    encode, samples = encoder_named("perch-2").load(), noise(5, 32_000)
    np.testing.assert_allclose(encode(samples), encode(7 * samples + np.float32(0.1)), atol=0.01)


def test_a_model_is_known_by_its_checksum(models, workspace, tmp_path, monkeypatch):
    own = shutil.copytree(models, tmp_path / "own", ignore=shutil.ignore_patterns("perch*"))
    audio = write(tmp_path / "a.wav", noise(3))
    workspace.embed(audio, model=str(own / "onnx.toml"))
    (own / "own.onnx").write_bytes(onnx_model(12_000, 37, "vector", TensorProto.FLOAT16))
    with pytest.raises(CallsiftError, match="those of another onnx"):
        workspace.embed(audio, model=str(own / "onnx.toml"))
    with pytest.raises(CallsiftError, match="has gone or changed"):
        workspace.add("call", audio)
    monkeypatch.setenv("CALLSIFT_MODEL_DIR", str(models))
    assert workspace.add("call", audio)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("rate = 8000\nseconds = 1.5\noutput = 'x'", "no output 'x'. It has: predictions, vector"),
        ("rate = 8000\nseconds = 3\noutput = 'vector'", "does not run on 24,000 samples"),
        ("rate = '8 kHz'\nseconds = 3\noutput = 1", "needs 'rate', as a number"),
        ("rate = 8000\nseconds = 3\noutput = 1\nlength = 3", "has 'length'"),
        ("rate: 8000", "not TOML"),
    ],
)
def test_a_wrong_description_is_explained(models, tmp_path, lines, cause):
    (tmp_path / "m.toml").write_text(f"file = '{models / 'own.onnx'}'\n{lines}")
    with pytest.raises(CallsiftError, match=cause):
        encoder_named(str(tmp_path / "m.toml"))


def test_models_lists_what_is_present(models):
    listed = rows_of(callsift("models", CALLSIFT_MODEL_DIR=str(models)).stdout)
    assert {row["model"]: row["present"] for row in listed} == {
        "birdnet-2.4": "no",
        "birdnet-3.0": "no",
        "perch-2": "yes",
        "spectral": "yes",
    }
    assert "CC BY-NC-SA" in listed[0]["licence"]


@pytest.mark.parametrize("name", ["spectral", "perch-2"])
def test_reembedding_keeps_what_people_made(surveyed, survey, tmp_path, request, name):
    surveyed.import_sites(survey.sites)
    asked = answer(
        surveyed, surveyed.plan(TARGET, plan="best", per="site,night").name, by_truth(survey.truth)
    )
    answer(
        surveyed, surveyed.plan(TARGET, plan="audit", size=50).name, by_truth(survey.truth), limit=3
    )
    before = surveyed.status()
    request.getfixturevalue("with_models")
    assert surveyed.reembed(tmp_path / "new", model=name).recordings == 32
    assert surveyed.reembed(tmp_path / "new", model=name).segments == 0
    assert surveyed.status() == before

    with Workspace(tmp_path / "new") as new:
        assert (new.status().encoder, new.status().verdicts, new.sites()) == (
            name,
            19,
            surveyed.sites(),
        )
        for each, file in ((surveyed, "old.csv"), (new, "new.csv")):
            each.export("labels", TARGET, out=tmp_path / file)
            each.export("history", TARGET, out=tmp_path / f"history-{file}", campaign="best-1")
        for kind in ("", "history-"):
            assert (tmp_path / f"{kind}old.csv").read_text() == (
                tmp_path / f"{kind}new.csv"
            ).read_text()
        positives = [m for m in new.search(TARGET, top=999) if m.label == "positive"]
        for clip in (each for each in asked if each.verdict == "positive"):
            assert any(
                m.file == clip.file and m.start_s <= clip.start_s + 1.5 <= m.end_s
                for m in positives
            )
        new.report(TARGET, out=tmp_path / "r.html")
    with pytest.raises(CallsiftError, match="another workspace"):
        surveyed.reembed(tmp_path / "new", model=name, overlap=1)
