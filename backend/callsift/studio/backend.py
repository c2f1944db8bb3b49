"""The ML backend that Label Studio calls, and what annotators' browsers fetch."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO

from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import BadRequest

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Target
from callsift.store import tasks
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Json
from callsift.studio.feeder import Feeder
from callsift.studio.media import PICTURE, Media
from callsift.studio.predictions import Prelabeller, Recognisers, newest_round, version
from callsift.studio.registration import PROJECT_HEADER
from callsift.studio.secret import Secret

log = logging.getLogger(__name__)

_SIGNED_ROUTES = ("serve_media", "ping", "report")  # browsers send no credentials


@dataclass(frozen=True)
class BackendState:
    """The projects are by their ids in Label Studio."""

    catalogue: Catalogue
    archive: Archive
    secret: Secret
    media: Media
    feeders: Mapping[int, Feeder]
    prelabellers: Mapping[int, Prelabeller]

    def targets(self, project: int | None) -> list[Target]:
        """Of one project, or of all if it is none of ours."""
        by_project = {number: each.plan.campaign.targets for number, each in self.feeders.items()}
        by_project |= {number: tuple(each.targets) for number, each in self.prelabellers.items()}
        every = [target for its in by_project.values() for target in its]
        return list(by_project.get(project or 0, every))

    def feeder_of(self, project: int) -> Feeder | None:
        """By its id in the catalogue."""
        return next((each for each in self.feeders.values() if each.project.id == project), None)


def create_app(served: BackendState) -> Flask:
    app = Flask(__name__, static_folder=None)
    catalogue, secret = served.catalogue, served.secret

    def latest() -> int:
        return newest_round(catalogue, served.targets(_project()))

    @app.before_request
    def authenticate() -> Response | None:
        if request.endpoint in _SIGNED_ROUTES or secret.authorises(
            request.headers.get("Authorization", "")
        ):
            return None
        return Response("This backend needs its secret.", 401, {"WWW-Authenticate": "Basic"})

    @app.get("/health")
    def health() -> Json:
        return {"status": "UP"}

    @app.post("/setup")
    def setup() -> Json:
        return {"model_version": version(latest())}

    @app.get("/versions")
    def versions() -> Json:
        return {"versions": [version(number) for number in range(latest(), -1, -1)]}

    @app.post("/webhook")
    def webhook() -> Json:
        # Every event, Start Training too, only wakes a feeder, which believes nothing but the
        # API. An annotator's submit waits for this reply.
        one = served.feeders.get(request.headers.get(PROJECT_HEADER, 0, int))
        for feeder in [one] if one else served.feeders.values():
            feeder.wake()
        return {"status": "accepted"}

    @app.post("/predict")
    def predict() -> Json:
        match request.get_json(silent=True):
            case {"tasks": list(asked)}:
                recognisers = Recognisers(catalogue, served.archive)
                return {"results": [prediction(task, recognisers) for task in asked]}
        raise BadRequest("The body must be JSON with a list of tasks.")

    def prediction(studio_task: object, recognisers: Recognisers) -> Json:
        match studio_task:
            case {"data": dict(data)} if prelabeller := served.prelabellers.get(_project() or 0):
                return prelabeller.predict(data, recognisers)
            case {"data": {"key": str(key)}} if key.isascii() and (
                task := tasks.find(catalogue, key)
            ):
                feeder = served.feeder_of(task.project)
                if feeder and not feeder.plan.is_blind and task.question.hearing == 1:
                    return recognisers.for_task(task)
        return {"result": [], "score": None, "model_version": version(latest())}

    @app.get("/ping/<signature>")
    def ping(signature: str) -> str:
        return secret.sign("pong") if secret.signed("ping", signature) else abort(403)

    @app.get("/report/<int:campaign>/<signature>")
    def report(campaign: int, signature: str) -> Response:
        if not secret.signed(f"report/{campaign}", signature):
            abort(403)
        from callsift.reporting import live  # It loads matplotlib, which is slow.

        headers = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
        try:
            page = live.of_campaign(catalogue, campaign, served.archive.cluster)
            return Response(page, headers=headers)
        except CallsiftError as error:
            return Response(str(error), 409, headers, mimetype="text/plain")

    @app.get("/media/<key>/<signature>/<name>")
    def serve_media(key: str, signature: str, name: str) -> Response:
        if not served.media.is_signed(key, signature, name):
            abort(403)
        task = tasks.find(catalogue, key) or abort(404)
        # Only the labelling screen fetches the picture; the Data Manager fetches audio too.
        if name == PICTURE and not task.opened:
            tasks.mark_opened(catalogue, key)
            if feeder := served.feeder_of(task.project):
                feeder.wake()
        try:
            content = served.media.render(task.question, name)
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


def _project() -> int | None:
    """Label Studio sends its id and its time of creation, as 7.1798756116."""
    match request.get_json(silent=True):
        case {"project": str(uid) | int(uid)} if (
            number := str(uid).partition(".")[0][:18]
        ).isdecimal():
            return int(number)
    return None
