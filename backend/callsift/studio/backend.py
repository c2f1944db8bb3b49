"""The ML backend that Label Studio calls, and the media that annotators' browsers fetch."""

import logging
from collections.abc import Callable
from io import BytesIO

from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import BadRequest

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Campaign
from callsift.ranking.scorers import confidences
from callsift.store import rounds, tasks
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Json
from callsift.studio.media import PICTURE, Media
from callsift.studio.secret import Secret
from callsift.studio.shortlists import Shortlists

log = logging.getLogger(__name__)


def create_app(
    catalogue: Catalogue,
    campaign: Campaign,
    secret: Secret,
    media: Media,
    shortlists: Shortlists,
    wake: Callable[[], None],
) -> Flask:
    app = Flask(__name__, static_folder=None)

    def newest_round() -> int:
        latest = (rounds.latest(catalogue, target) for target in campaign.targets)
        return max((each.number for each in latest if each), default=0)

    @app.before_request
    def authenticate() -> Response | None:
        if request.endpoint == "serve_media":
            return None  # browsers send no credentials; these links are signed instead
        if secret.authorises(request.headers.get("Authorization", "")):
            return None
        return Response("This backend needs its secret.", 401, {"WWW-Authenticate": "Basic"})

    @app.get("/health")
    def health() -> Json:
        return {"status": "UP"}

    @app.post("/setup")
    def setup() -> Json:
        return {"model_version": _version(newest_round())}

    @app.get("/versions")
    def versions() -> Json:
        return {"versions": [_version(number) for number in range(newest_round(), -1, -1)]}

    @app.post("/webhook")
    def webhook() -> Json:
        # Every event, Start Training too, only wakes the feeder, which believes nothing but the
        # API. An annotator's submit waits for this reply.
        wake()
        return {"status": "accepted"}

    @app.post("/predict")
    def predict() -> Json:
        match request.get_json(silent=True):
            case {"tasks": list(asked)}:
                return {"results": [prediction(task) for task in asked]}
        raise BadRequest("The body must be JSON with a list of tasks.")

    def prediction(studio_task: object) -> Json:
        """Its result is always empty: anything else would pre-select a verdict."""
        match studio_task:
            case {"data": {"key": str(key)}} if task := tasks.find(catalogue, key, campaign):
                known = shortlists.knowledge(task.question.target)
                rows = known.archive.rows(known.archive.ids([task.question.segment]))
                [score] = confidences(known.round, rows)
                return {"result": [], "score": score, "model_version": _version(known.round.number)}
        return {"result": [], "score": None, "model_version": _version(newest_round())}

    @app.get("/media/<key>/<signature>/<name>")
    def serve_media(key: str, signature: str, name: str) -> Response:
        if not media.is_signed(key, signature, name):
            abort(403)
        task = tasks.find(catalogue, key) or abort(404)
        # Only the labelling screen fetches the picture; the Data Manager fetches audio too.
        if name == PICTURE and not task.opened:
            tasks.mark_opened(catalogue, key)
            wake()
        try:
            content = media.render(task.question, name)
        except CallsiftError as error:
            log.warning("%s", error)
            abort(404)
        response = send_file(BytesIO(content), download_name=name, conditional=True)
        response.cache_control.no_cache = None
        response.cache_control.private = True
        response.cache_control.max_age = 3600
        response.access_control_allow_origin = "*"  # Label Studio's player is on another port
        return response

    return app


def _version(round_number: int) -> str:
    return f"r{round_number}"
