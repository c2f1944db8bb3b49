"""A scripted annotator. It makes the requests that the labelling screen makes."""

import secrets
import time
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urljoin

import httpx

from callsift.studio.client import Client, Json, StudioError

T = TypeVar("T")


def eventually(look: Callable[[], T | None], seconds: float = 60) -> T:
    """Call `look` until it returns something truthy, and return that, or time out."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing came of {look} in {seconds} s")
        time.sleep(0.02)
    return found


class Annotator:
    """A script that opens and answers the tasks of one Label Studio project."""

    def __init__(self, client: Client, project: int) -> None:
        self.client = client
        self.project = project
        self._browser = httpx.Client(trust_env=False)

    def offered(self) -> Json | None:
        """Open the next task and fetch its picture and audio. Return None if the queue is empty."""
        try:
            task: Json = self.client.get(f"projects/{self.project}/next/")
        except StudioError as error:
            if error.status == 404:
                return None
            raise
        for field in ("picture", "audio"):
            self._browser.get(task["data"][field]).raise_for_status()
        return task

    def open_next(self) -> Json:
        """Wait until a task is offered, and return it."""
        return eventually(self.offered)

    def answer(self, task: Json, verdict: str, **fields: Any) -> int:
        """Submit a verdict with any further annotation fields, and return the annotation's id."""
        body = {"result": result(verdict), **fields}
        return int(self.client.send("POST", f"tasks/{task['id']}/annotations/", body)["id"])

    def tasks(self) -> list[Json]:
        """Return the project's tasks, the oldest first."""
        reply = self.client.get("tasks/", project=self.project, page_size=10_000)
        return sorted(reply["tasks"], key=lambda task: task["id"])


def result(verdict: str) -> list[Json]:
    """Return the annotation result that the labelling screen sends for a verdict."""
    choice = {"choices": [verdict]}
    return [{"from_name": "verdict", "to_name": "audio", "type": "choices", "value": choice}]


def join(server: Client, email: str) -> Client:
    """Sign up with the server's invitation link, as a colleague would, and return their client."""
    link = urljoin(server.url, server.get("invite")["invite_url"])
    with httpx.Client(trust_env=False) as browser:
        browser.get(link)
        form = {"email": email, "password": secrets.token_hex(10)}
        browser.post(link, data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        token = browser.get(f"{server.url}/api/current-user/token").json()["token"]
    return Client(server.url, token)
