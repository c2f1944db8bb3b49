"""Recognisers that run without callsift. Each gives the confidence that `search` gives."""

import json
import logging

import numpy as np

from callsift.core.errors import CallsiftError
from callsift.core.files import write_atomically, write_text_atomically
from callsift.core.nouns import Target
from callsift.encoders import BIRDNET
from callsift.encoders.birdnet_2 import WEIGHTS
from callsift.encoders.weights import fetch
from callsift.exporting.request import ExportRequest
from callsift.formats.file_names import safe_name
from callsift.learning.detections import THRESHOLD

log = logging.getLogger(__name__)


def class_name(target: Target) -> str:
    """Return a target's name in BirdNET's form, Scientific_Common.

    Commas are removed, because one would make two classes of it.
    """
    names = target.taxon or target.name, target.name
    return "_".join(name.replace("_", " ").replace(",", "") for name in names)


def birdnet(request: ExportRequest) -> str:
    """Write the recognisers as one TFLite classifier for BirdNET's tools, with its labels file."""
    from callsift.formats import birdnet_classifier

    if (encoder := request.catalogue.encoder) != BIRDNET:
        raise CallsiftError(
            f"BirdNET's tools run only {BIRDNET.name}, not {encoder.name}. Export sklearn instead."
        )
    head = request.scorer()
    targets = [state.target for state in request.states]
    name = safe_name(targets[0].name) if len(targets) == 1 else "callsift"
    path = request.out
    if path.suffix.lower() != ".tflite":
        path = path / f"{name}.tflite"
    with write_atomically(path) as file:
        file.write(birdnet_classifier.with_head(fetch(WEIGHTS), head.vectors, head.biases))
    with write_text_atomically(path.with_name(f"{path.stem}_Labels.txt")) as file:
        file.write("".join(f"{class_name(target)}\n" for target in targets))
    _announce_licence_and_speed(request)
    return (
        f"Wrote {path} and its labels. Leave BirdNET's sensitivity at 1 to get the same "
        f"confidence. {_provenance(request)}"
    )


def onnx(request: ExportRequest) -> str:
    """Write the encoder and the recognisers as one ONNX model, from audio to confidence."""
    from callsift.formats import onnx_classifier

    encoder = request.catalogue.encoder
    head = request.scorer()
    if not encoder.graph:
        raise CallsiftError(
            f"{encoder.name} has no ONNX graph to build on. Export sklearn instead."
        )
    notes = {
        "labels": json.dumps([state.target.name for state in request.states]),
        "rounds": json.dumps([each.number for each in request.train()]),
        "sample_rate": f"{request.catalogue.framing.rate:g}",
        "encoder": encoder.name,
        "licence": encoder.licence or "",
    }
    path = request.file(".onnx") if request.out.suffix else request.out / "callsift.onnx"
    with write_atomically(path) as file:
        file.write(onnx_classifier.with_head(encoder.graph(), head.vectors, head.biases, notes))
    _announce_licence_and_speed(request)
    return (
        f"Wrote {path}: {request.catalogue.framing.samples:,} samples in, a confidence for "
        f"each target out. {_provenance(request)}"
    )


def sklearn(request: ExportRequest) -> str:
    """Write each recogniser as a scikit-learn pipeline, from embeddings to confidence."""
    import joblib
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    rounds = request.train()
    paths = request.file_for_each(".joblib", ".pkl")
    for trained, path in zip(rounds, paths, strict=True):
        # This is not fitted. It only carries the weights, as the stock class whose predict_proba
        # is a sigmoid of a linear score.
        head = LogisticRegression()
        head.classes_ = np.array([0, 1])
        head.n_features_in_ = len(trained.weights)
        head.coef_ = np.array([trained.weights], float)
        head.intercept_ = np.array([trained.bias])
        with write_atomically(path) as file:
            joblib.dump(make_pipeline(Normalizer().fit(head.coef_), head), file)
    return (
        f"Wrote {request.out}. On embeddings, predict_proba(...)[:, 1] is the confidence. "
        f"{_provenance(request)}"
    )


def _provenance(request: ExportRequest) -> str:
    """Name the exported rounds, and warn of any whose threshold is only a guess."""
    request.warn_of_guessed_thresholds()
    rounds = (f"round {state.round.number} of '{state.target.name}'" for state in request.states)
    return f"It holds {', '.join(rounds)}. Use a threshold of {THRESHOLD}."


def _announce_licence_and_speed(request: ExportRequest) -> None:
    encoder, speed = request.catalogue.encoder, request.catalogue.framing.speed
    if encoder.licence:
        log.info(
            "It contains the weights of %s, whose licence is %s.", encoder.name, encoder.licence
        )
    if speed != 1:
        log.warning("It expects audio at %g times its speed, as in this workspace.", speed)
