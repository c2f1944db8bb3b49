"""Telling Label Studio where the backend is, and checking that it can be reached there."""

import logging
from enum import Enum

import httpx

from callsift.core.option_names import option
from callsift.studio.client import Client, StudioError, is_loopback
from callsift.studio.secret import USER, Secret

log = logging.getLogger(__name__)

PROJECT_HEADER = "X-Callsift-Project"

_TITLE = "callsift"
_EVENTS = ["ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_DELETED", "TASKS_DELETED"]


class Reachability(Enum):
    """Whether Label Studio can call the backend. Each value is the template of a message."""

    CONNECTED = "Label Studio calls the backend at {}"
    REFUSED = "Label Studio, like any stock one, refuses to call a private address such as {}"
    UNREACHABLE = (
        "Label Studio cannot reach the backend at {}. If a firewall or a container is between "
        "them, open the port, or give {} and {}"
    )

    def describe(self, address: str) -> str:
        """Say how Label Studio gets on with the backend at this address."""
        return self.value.format(address, option("host"), option("public_url"))


def register(client: Client, project: int, url: str, secret: Secret) -> Reachability:
    """Register the backend and its webhook with a project, replacing any earlier registration.

    Args:
        client: Talks to Label Studio.
        project: The project's id there.
        url: The backend's address.
        secret: Gives the password that Label Studio is to send.
    """
    ours = [backend for backend in client.get("ml/", project=project) if backend["title"] == _TITLE]
    hook_urls = {f"{address}/webhook" for address in [url, *(backend["url"] for backend in ours)]}

    def our_hook_ids() -> list[int]:
        listed = client.get("webhooks/", project=project)
        return [hook["id"] for hook in listed if hook["url"] in hook_urls]

    for hook in our_hook_ids():
        client.send("DELETE", f"webhooks/{hook}/")
    for backend in ours:
        client.send("DELETE", f"ml/{backend['id']}")
    login = {
        "auth_method": "BASIC_AUTH",
        "basic_auth_user": USER,
        "basic_auth_pass": secret.password,
    }
    try:
        client.send("POST", "ml/", {"project": project, "title": _TITLE, "url": url, **login})
    except StudioError as error:
        if error.status not in (400, 403):
            raise
        return Reachability.REFUSED if error.status == 403 else Reachability.UNREACHABLE
    # Registration adds a webhook, to which it does not pass the password.
    for hook in our_hook_ids():
        settings = {"send_payload": False, "send_for_all_actions": False, "actions": _EVENTS}
        headers = {"Authorization": secret.authorization, PROJECT_HEADER: str(project)}
        client.send("PATCH", f"webhooks/{hook}/", {**settings, "headers": headers})
    return Reachability.CONNECTED


def check_public_url(url: str, secret: Secret) -> None:
    """Warn if `url` does not lead to this backend.

    It is tried as a browser would try it: with a signed link, and no password.
    """
    try:
        reply = httpx.get(
            f"{url}/ping/{secret.sign('ping')}", timeout=10, trust_env=not is_loopback(url)
        )
        is_ours = reply.text == secret.sign("pong")
        problem = None if is_ours else f"something else answers ({reply.status_code})"
    except httpx.HTTPError as error:
        problem = str(error) or type(error).__name__
    if problem:
        log.warning(
            "%s does not lead from here to this backend: %s. Unless it does from annotators' "
            f"browsers, no clip will play. Check that the proxy forwards it to {option('port')}.",
            url,
            problem,
        )
