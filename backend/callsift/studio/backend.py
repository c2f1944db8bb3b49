"""The ML backend that Label Studio calls, which also serves clips to annotators' browsers.

An annotator's key press reaches the next task like this:

1. Label Studio saves the annotation and calls `/webhook`, which wakes the project's `Feeder`.
   The feeder also polls, so labelling works where Label Studio cannot call the backend.
2. The feeder's `VerdictReader` fetches the annotation from the API and stores its verdict.
3. The `QuestionQueue` trains a new round, and has the campaign's `Plan` rank questions with it.
4. The `TaskSupply` takes the best question, and the feeder adds it to Label Studio as a task.

The annotator does not wait for this, because Label Studio shows a spare task at once.
"""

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

_SIGNED_ROUTES = ("serve_media", "ping", "report")  # Browsers send no credentials.


@dataclass(frozen=True)
class BackendState:
    """Everything that the backend's routes need.

    The keys of `feeders` and `prelabellers` are their projects' ids in Label Studio.
    """

    catalogue: Catalogue
    archive: Archive
    secret: Secret
    media: Media
    feeders: Mapping[int, Feeder]
    prelabellers: Mapping[int, Prelabeller]

    def targets(self, project: int | None) -> list[Target]:
        """Return a project's targets, or those of all projects if this one is not being served."""
        by_project = {number: each.plan.campaign.targets for number, each in self.feeders.items()}
        by_project |= {number: tuple(each.targets) for number, each in self.prelabellers.items()}
        every = [target for targets in by_project.values() for target in targets]
        return list(by_project.get(project or 0, every))

    def feeder_of(self, project: int) -> Feeder | None:
        """Return the feeder of the project with this id in the catalogue, if it is being served."""
        return next((each for each in self.feeders.values() if each.project.id == project), None)


def create_app(state: BackendState) -> Flask:
    """Build the backend. Every route needs either the password or a signed link."""
    app = Flask(__name__, static_folder=None)
    catalogue, secret = state.catalogue, state.secret

    def latest_round() -> int:
        return newest_round(catalogue, state.targets(_requested_project()))

    def requested_prelabeller() -> Prelabeller | None:
        return state.prelabellers.get(_requested_project() or 0)

    @app.before_request
    def authenticate() -> Response | None:
        authorization = request.headers.get("Authorization", "")
        if request.endpoint in _SIGNED_ROUTES or secret.authorises(authorization):
            return None
        return Response("This backend needs its secret.", 401, {"WWW-Authenticate": "Basic"})

    @app.get("/health")
    def health() -> Json:
        return {"status": "UP"}

    @app.post("/setup")
    def setup() -> Json:
        return {"model_version": version(latest_round())}

    @app.get("/versions")
    def versions() -> Json:
        return {"versions": [version(number) for number in range(latest_round(), -1, -1)]}

    @app.post("/webhook")
    def webhook() -> Json:
        # An annotator's submit waits for this reply, so every event, even Start Training, only
        # wakes a feeder. The feeder ignores the event and reads what happened from the API.
        project_feeder = state.feeders.get(request.headers.get(PROJECT_HEADER, 0, int))
        for feeder in [project_feeder] if project_feeder else state.feeders.values():
            feeder.wake()
        return {"status": "accepted"}

    @app.post("/predict")
    def predict() -> Json:
        match request.get_json(silent=True):
            case {"tasks": list(studio_tasks)}:
                recognisers = Recognisers(catalogue, state.archive)
                return {"results": [prediction(task, recognisers) for task in studio_tasks]}
        raise BadRequest("The body must be JSON with a list of tasks.")

    def prediction(studio_task: object, recognisers: Recognisers) -> Json:
        match studio_task:
            case {"data": dict(data)} if prelabeller := requested_prelabeller():
                return prelabeller.predict(data, recognisers)
            case {"data": {"key": str(key)}} if key.isascii():
                if task := tasks.find(catalogue, key):
                    feeder = state.feeder_of(task.project)
                    if feeder and not feeder.plan.is_blind and task.question.hearing == 1:
                        return recognisers.for_task(task)
        return {"result": [], "score": None, "model_version": version(latest_round())}

    @app.get("/ping/<signature>")
    def ping(signature: str) -> str:
        return secret.sign("pong") if secret.is_signed("ping", signature) else abort(403)

    @app.get("/report/<int:campaign>/<signature>")
    def report(campaign: int, signature: str) -> Response:
        if not secret.is_signed(f"report/{campaign}", signature):
            abort(403)
        from callsift.reporting import live  # It loads matplotlib, which is slow.

        headers = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
        try:
            page = live.campaign_report(catalogue, campaign, state.archive.cluster)
            return Response(page, headers=headers)
        except CallsiftError as error:
            return Response(str(error), 409, headers, mimetype="text/plain")

    @app.get("/media/<key>/<signature>/<name>")
    def serve_media(key: str, signature: str, name: str) -> Response:
        if not state.media.is_signed(key, signature, name):
            abort(403)
        task = tasks.find(catalogue, key) or abort(404)
        # Only the labelling screen fetches the picture; the Data Manager fetches audio too.
        if name == PICTURE and not task.opened:
            tasks.mark_opened(catalogue, key)
            if feeder := state.feeder_of(task.project):
                feeder.wake()
        try:
            content = state.media.render(task.question, name)
        except CallsiftError as error:
            log.warning("%s", error)
            abort(404)
        response = send_file(BytesIO(content), download_name=name, conditional=True)
        response.cache_control.no_cache = None
        response.cache_control.private = True
        response.cache_control.max_age = 3600
        response.access_control_allow_origin = "*"  # Label Studio's player is on another port.
        return response

    return app


def _requested_project() -> int | None:
    """Return the Label Studio id of the project that the current request is about, if any.

    Label Studio sends the id and the project's time of creation together, like 7.1798756116.
    """
    match request.get_json(silent=True):
        case {"project": str(uid) | int(uid)}:
            number = str(uid).partition(".")[0][:18]
            if number.isdecimal():
                return int(number)
    return None
