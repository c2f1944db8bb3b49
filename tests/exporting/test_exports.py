import json
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import crowsetta
import joblib
import numpy as np
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter
from pyarrow import parquet

from callsift import CallsiftError, Workspace
from callsift.audio.decoding import at_rate, read
from callsift.demo.survey import TARGET
from scripts.answering import answer, by_truth
from scripts.benchmarks.measuring import install_peer
from scripts.demo_report import add_others
from tests.helpers import noise, rows_of, shared, write


@pytest.fixture
def trained(surveyed, survey):
    add_others(surveyed, survey)
    answer(surveyed, surveyed.plan(TARGET).name, by_truth(survey.truth), limit=22)
    answer(surveyed, surveyed.plan(TARGET, site="ridge").name, by_truth(survey.truth), limit=3)
    answer(surveyed, surveyed.plan("frog").name, by_truth(survey.truth), limit=5)
    return surveyed


def confidences(workspace, target=TARGET, **choices):
    return {
        (str(m.file), m.start_s): m.confidence
        for m in workspace.search(target, top=9999, **choices)
    }


def detected(workspace, threshold=0.5, target=TARGET, **choices):
    return {
        (str(m.file), m.start_s): m.confidence
        for m in workspace.search(target, top=9999, **choices)
        if m.label == "positive" or (m.confidence >= threshold and m.label != "negative")
    }


def test_detections_are_those_of_search(trained, tmp_path):
    trained.export("detections", TARGET, "frog", out=tmp_path / "d.csv", threshold=0.3)
    trained.export("detections", TARGET, out=tmp_path / "d.parquet", round=20, site="creek")
    rows = rows_of((tmp_path / "d.csv").read_text())
    for target in (TARGET, "frog"):
        found = {
            (r["file"], float(r["start_s"])): float(r["confidence"])
            for r in rows
            if r["target"] == target
        }
        assert found == pytest.approx(detected(trained, 0.3, target), abs=2e-6)
    rows = parquet.read_table(tmp_path / "d.parquet").to_pylist()
    assert (
        {(r["file"], r["start_s"]): r["confidence"] for r in rows}
        == detected(trained, round=20, site="creek")
        != {}
    )


@pytest.mark.parametrize("threshold", [0, 1])
def test_people_outweigh_the_recogniser_in_every_export(trained, tmp_path, threshold):
    state, segments = trained.target(TARGET), trained.status().segments
    rows = state.positives if threshold else segments - state.negatives
    summary = (
        f"'{TARGET}' has {state.positives} confirmed and {rows - state.positives} predicted, "
        f"by round {state.round} at a threshold of {threshold}."
    )
    for kind, name in (("detections", "d.csv"), ("raven", "r"), ("audacity", "a"), ("clips", "c")):
        said = trained.export(kind, TARGET, out=tmp_path / name, threshold=threshold)
        assert said.endswith(summary)
    labels = Counter(row["label"] for row in rows_of((tmp_path / "d.csv").read_text()))
    assert labels == Counter({"positive": state.positives, "": rows - state.positives})
    assert sum(len(path.read_text().splitlines()) for path in tmp_path.glob("a/*/*")) == rows
    trained.report(TARGET, out=tmp_path / "report.html", threshold=threshold)
    activity = rows_of((tmp_path / f"report_files/{TARGET}-predicted-activity.csv").read_text())
    assert sum(int(row["detected segments"]) for row in activity) == rows


@pytest.mark.parametrize(("kind", "name"), [("detections", "d.csv"), ("sklearn", "m.joblib")])
def test_a_threshold_from_too_few_labels_is_called_a_guess(
    trained, survey, tmp_path, caplog, kind, name
):
    answer(trained, trained.plan(TARGET).name, by_truth(survey.truth), limit=20)
    assert f"round {trained.target(TARGET).round}" in trained.export(
        kind, TARGET, out=tmp_path / name
    )
    assert "too few labels" not in caplog.text
    trained.export(kind, "frog", out=tmp_path / name)
    assert "too few labels to place its threshold" in caplog.text
    assert "Run: workspace.label('frog')" in caplog.text


def test_merging_never_joins_confirmed_with_predicted(trained, tmp_path):
    trained.export("detections", TARGET, out=tmp_path / "d.csv", threshold=0, merge=True)
    rows = rows_of((tmp_path / "d.csv").read_text())
    labels = {(str(m.file), m.start_s): m.label or "" for m in trained.search(TARGET, top=999)}
    spread = {
        (r["file"], s): r["label"]
        for r in rows
        for s in np.arange(float(r["start_s"]), float(r["end_s"]), 3)
    }
    assert spread == {place: label for place, label in labels.items() if label != "negative"}
    assert len(rows) <= 32 + 2 * 25


def test_crowsetta_reads_raven_and_audacity(trained, tmp_path):
    found = detected(trained, 0.001)
    trained.export("raven", TARGET, out=tmp_path / "all.txt", threshold=0.001)
    assert len(crowsetta.formats.bbox.Raven.from_file(tmp_path / "all.txt").to_bbox()) == len(found)
    trained.export("raven", TARGET, out=tmp_path / "raven", threshold=0.001)
    trained.export("audacity", TARGET, out=tmp_path / "audacity", threshold=0.001)
    starts = sorted(start for _, start in found)
    boxes = [
        box
        for path in tmp_path.glob("raven/*/*")
        for box in crowsetta.formats.bbox.Raven.from_file(path).to_bbox()
    ]
    assert sorted(box.onset for box in boxes) == starts
    tracks = [
        crowsetta.formats.seq.AudSeq.from_file(path) for path in tmp_path.glob("audacity/*/*")
    ]
    assert sorted(start for track in tracks for start in track.start_times) == starts

    positives = {(m.file, m.start_s) for m in trained.search(TARGET) if m.label == "positive"}
    for folder in ("raven", "audacity", "all.txt"):  # predictions do not come back as verdicts
        assert trained.import_labels(tmp_path / folder).positives == len(positives) < len(found)
    with pytest.raises(CallsiftError, match="earlier export"):
        trained.export("raven", TARGET, out=tmp_path / "raven")


def test_labels_go_out_and_in_with_nothing_lost(trained, survey, tmp_path):
    truth = by_truth(survey.truth)
    answer(trained, trained.plan(TARGET).name, lambda *_: "unsure", limit=2, annotator="=ann")
    answer(trained, trained.plan(TARGET).name, lambda *_: "positive", limit=3, annotator="bob")
    answer(trained, trained.plan(TARGET, plan="review").name, truth, annotator="bob")
    answer(trained, trained.plan(TARGET).name, lambda *_: "positive", limit=2, annotator="cat")
    trained.leave_out("cat")
    with closing(sqlite3.connect(trained.path / "catalogue.sqlite")) as database, database:
        database.execute("DROP TRIGGER verdicts_are_never_changed")
        database.execute(
            "UPDATE verdicts SET note = ?, seconds_spent = 1.25 WHERE id = 1",
            ['-far, "faint", odd,\nrain'],
        )
    trained.export("labels", TARGET, out=tmp_path / "l.csv")
    assert trained.import_labels(tmp_path / "l.csv").new == 0

    with Workspace(tmp_path / "other") as other:
        other.embed(shutil.copytree(survey.recordings, tmp_path / "moved"))
        other.add(TARGET, survey.example)
        other.import_labels(tmp_path / "l.csv")
        other.export("labels", TARGET, out=tmp_path / "again.csv")
        ours, theirs = (
            [(m.file.name, m.start_s, m.label, m.score) for m in w.search(TARGET)]
            for w in (trained, other)
        )
    assert ours == theirs
    assert (tmp_path / "again.csv").read_text().replace(
        str(tmp_path / "moved"), str(survey.recordings)
    ) == (tmp_path / "l.csv").read_text()


def test_clips_trace_back_to_their_audio(trained, tmp_path):
    trained.rename(TARGET, "../piper: a/b")
    trained.export("clips", "../piper: a/b", out=tmp_path / "c/lips", threshold=0.001)
    index = rows_of((tmp_path / "c/lips/clips-index.csv").read_text())
    assert {path.parent.name for path in (tmp_path / "c").rglob("*.wav")} == {
        "positive",
        "negative",
        "predicted",
    }
    assert len(index) == len(list(tmp_path.glob("c/lips/*/*/*.wav")))
    _, stem, times = index[0]["clip"].split("__")
    start_us = int(times.partition("s")[0]) * 10**6
    source = next(each.file for each in trained.recordings() if each.file.stem == stem)
    clip = read(tmp_path / "c/lips" / index[0]["clip"], 0, 10**7)
    np.testing.assert_allclose(
        clip.samples, read(source, start_us, start_us + 3 * 10**6).samples, atol=1e-6
    )

    trained.describe("frog", taxon="Litoria ficta")
    trained.rename("../piper: a/b", TARGET)
    trained.export("clips", TARGET, out=tmp_path / "one", layout="birdnet")
    trained.export("clips", TARGET, "frog", out=tmp_path / "two", layout="birdnet")
    assert {p.name for p in tmp_path.glob("one/*/")} == {"reed piper_reed piper", "background"}
    assert {p.name for p in tmp_path.glob("two/*/")} >= {
        "-reed piper_reed piper",
        "Litoria ficta_frog",
    }


def test_embeddings_and_the_scikit_learn_pipeline(trained, tmp_path):
    trained.export("embeddings", out=tmp_path / "e.parquet")
    trained.export("sklearn", TARGET, out=tmp_path / "m.joblib")
    rows, model = (
        parquet.read_table(tmp_path / "e.parquet").to_pylist(),
        joblib.load(tmp_path / "m.joblib"),
    )
    assert all(type(step).__module__.startswith("sklearn.") for step in model)
    given = model.predict_proba([row["embedding"] for row in rows])[:, 1]
    assert {
        (r["file"], r["start_s"]): p for r, p in zip(rows, given, strict=True)
    } == pytest.approx(confidences(trained), abs=2e-6)

    trained.export("embeddings", out=tmp_path / "e.csv", site="creek")
    with Workspace(tmp_path / "other") as other:
        result = other.import_embeddings(tmp_path / "e.csv")
    assert (result.segments, result.without_audio) == (160, 0)


def test_the_onnx_and_tflite_models_give_our_confidence(trained, tmp_path):
    trained.export("onnx", TARGET, "frog", out=tmp_path / "m.onnx")
    trained.export("birdnet", TARGET, "frog", out=tmp_path / "b")
    assert (tmp_path / "b/callsift_Labels.txt").read_text() == "reed piper_reed piper\nfrog_frog\n"
    matches = trained.search(TARGET, top=60)[::6]
    audio = np.stack(
        [at_rate(read(m.file, int(m.start_s * 1e6), int(m.end_s * 1e6)), 48_000) for m in matches]
    )
    by_target = [confidences(trained, name) for name in (TARGET, "frog")]
    expected = [[each[str(m.file), m.start_s] for each in by_target] for m in matches]

    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["labels"]) == [TARGET, "frog"]
    np.testing.assert_allclose(session.run(None, {"audio": audio})[0], expected, atol=0.01)
    model = Interpreter(str(tmp_path / "b/callsift.tflite"))
    model.resize_tensor_input(0, audio.shape)
    model.allocate_tensors()
    model.set_tensor(0, audio)
    model.invoke()
    logits = model.get_tensor(model.get_output_details()[0]["index"])
    np.testing.assert_allclose(1 / (1 + np.exp(-logits)), expected, atol=0.01)


PEER = """
import json, sys
import birdnet

if __name__ == "__main__":
    model = birdnet.load_custom("acoustic", "2.4", "tf", *sys.argv[1:3], library="litert")
    found = model.predict(sys.argv[3], top_k=None, default_confidence_threshold=0, n_workers=1)
    print(json.dumps(found.species_probs.ravel().tolist()))
"""


def test_the_makers_library_loads_the_classifier(workspace, tmp_path):
    audio = shared("formats/audiomoth/242A2604603691DD_20250503_031300.WAV")
    workspace.embed(audio)
    workspace.add("call", audio)
    (tmp_path / "l.csv").write_text(f"file,start_s,end_s,label\n{audio},3,12,call")
    workspace.import_labels(tmp_path / "l.csv", exhaustive=True)
    workspace.export("birdnet", "call", out=tmp_path)
    (tmp_path / "peer.py").write_text(PEER)
    arguments = [tmp_path / name for name in ("peer.py", "call.tflite", "call_Labels.txt")]
    output = subprocess.check_output([install_peer("birdnet==1.3.1"), *arguments, audio])
    ours = [value for _, value in sorted(confidences(workspace, "call").items())]
    print("largest difference", np.abs(np.array(json.loads(output)) - ours).max())
    assert np.ptp(ours) > 0.1
    np.testing.assert_allclose(json.loads(output), ours, atol=0.02)


def test_what_cannot_be_exported_says_why(surveyed, tmp_path):
    precious = write(tmp_path / "a.wav", noise(1))
    refusals = {
        ("detections", tmp_path / "d.csv"): "no recogniser yet",
        ("birdnet", tmp_path / "b"): "no recogniser yet",
        ("history", tmp_path / "h.csv"): "plan='best'",
        ("geojson", tmp_path / "g.json"): "import_sites",
        ("labels", precious): "exists already",
    }
    for (kind, out), cause in refusals.items():
        with pytest.raises(CallsiftError, match=cause):
            surveyed.export(kind, TARGET, out=out)
    assert {path.name for path in tmp_path.iterdir()} == {"a.wav", "workspace"}


def test_our_own_exports_come_back_as_nothing_new(trained, tmp_path):
    state = trained.target(TARGET)
    for kind, name in (("clips", "clips"), ("raven", "r.txt"), ("audacity", "labels")):
        trained.export(kind, TARGET, out=tmp_path / name, threshold=0)
        result = trained.import_labels(tmp_path / name, exhaustive=kind != "clips")
        assert (result.positives, result.negatives, result.new) == (
            state.positives,
            state.negatives,
            0,
        )
    with pytest.raises(CallsiftError, match="exists already"):
        trained.export("raven", TARGET, out=tmp_path / "r.txt")
    with pytest.raises(CallsiftError, match="`confirmed` goes with"):
        trained.export("labels", TARGET, out=tmp_path / "l.csv", confirmed=True)

    clip = next(tmp_path.glob("clips/*/predicted/*.wav"))
    clip.rename(clip.parent.with_name("negative") / clip.name)
    assert trained.import_labels(tmp_path / "clips").new == 1
    assert (
        sum(bool(match.label) for match in trained.search(TARGET, top=999))
        == state.positives + state.negatives + 1
    )
