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
from callsift.ranking.scorers import Scorer, recogniser

log = logging.getLogger(__name__)


def class_name(target: Target) -> str:
    """BirdNET's Scientific_Common. A comma would make two classes of it."""
    names = target.taxon or target.name, target.name
    return "_".join(name.replace("_", " ").replace(",", "") for name in names)


def birdnet(request: ExportRequest) -> str:
    from callsift.formats import birdnet_classifier

    if (encoder := request.catalogue.encoder) != BIRDNET:
        raise CallsiftError(
            f"BirdNET's tools run only {BIRDNET.name}, not {encoder.name}. Export sklearn instead."
        )
    head, targets = _head(request), [state.target for state in request.states]
    name = safe_name(targets[0].name) if len(targets) == 1 else "callsift"
    path = (
        request.out if request.out.suffix.lower() == ".tflite" else request.out / f"{name}.tflite"
    )
    with write_atomically(path) as file:
        file.write(birdnet_classifier.with_head(fetch(WEIGHTS), head.vectors, head.biases))
    with write_text_atomically(path.with_name(f"{path.stem}_Labels.txt")) as file:
        file.write("".join(f"{class_name(target)}\n" for target in targets))
    _remind(request)
    return (
        f"Wrote {path} and its labels. Leave BirdNET's sensitivity at 1 to get the same "
        f"confidence. {_provenance(request)}"
    )


def onnx(request: ExportRequest) -> str:
    from callsift.formats import onnx_classifier

    encoder, head = request.catalogue.encoder, _head(request)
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
    _remind(request)
    return (
        f"Wrote {path}: {request.catalogue.framing.samples:,} samples in, a confidence for "
        f"each target out. {_provenance(request)}"
    )


def sklearn(request: ExportRequest) -> str:
    import joblib
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    for trained, path in zip(
        request.train(), request.file_for_each(".joblib", ".pkl"), strict=True
    ):
        # Only a carrier: it is the stock class whose predict_proba is a sigmoid of a linear score.
        head = LogisticRegression()
        head.classes_, head.n_features_in_ = np.array([0, 1]), len(trained.weights)
        head.coef_, head.intercept_ = np.array([trained.weights], float), np.array([trained.bias])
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


def _head(request: ExportRequest) -> Scorer:
    return Scorer.joined(list(map(recogniser, request.train())))


def _remind(request: ExportRequest) -> None:
    encoder, speed = request.catalogue.encoder, request.catalogue.framing.speed
    if encoder.licence:
        log.info(
            "It contains the weights of %s, whose licence is %s.", encoder.name, encoder.licence
        )
    if speed != 1:
        log.warning("It expects audio at %g times its speed, as in this workspace.", speed)
