"""A campaign's Label Studio project: creating it, finding it again, and connecting the backend."""

import textwrap
from collections.abc import Sequence
from importlib import resources

from callsift.core.nouns import Campaign, Target
from callsift.core.options import Metric, Plan
from callsift.store import campaigns
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client, StudioError
from callsift.studio.secret import USER, Secret

_BACKEND_TITLE = "callsift"
_LONGEST_TITLE = 50
_EVENTS = ["ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_DELETED", "TASKS_DELETED"]
_HIDDEN_COLUMNS = [
    *("inner_id", "cancelled_annotations", "total_predictions", "annotations_results"),
    *("annotations_ids", "predictions_score", "predictions_model_versions", "predictions_results"),
    *("file_upload", "storage_filename", "created_at", "updated_at", "updated_by", "avg_lead_time"),
    *("draft_exists", "total_annotations", "data.audio", "data.picture", "data.example_audio"),
    *("data.example_picture", "data.key", "data.file", "data.end_s", "data.site"),
]
_INSTRUCTIONS = """
<p>Judge only what is inside the orange box. The second on each side is there for context.</p>
<ul>
<li><b>1, yes:</b> the call is in the box, even faintly or in part.</li>
<li><b>2, no:</b> it is not. Near misses teach the recogniser most.</li>
<li><b>3, unsure:</b> you cannot tell. This teaches it nothing, so it does no harm.</li>
</ul>
<p>To change a verdict, open its task from the table, choose again and press Update.</p>
"""


def open_campaign(
    catalogue: Catalogue,
    client: Client,
    plan: Plan,
    targets: Sequence[Target],
    metric: Metric | None,
) -> Campaign:
    """The campaign whose project is on this server, or else a new one."""
    earlier = campaigns.matching(catalogue, plan, targets)
    campaign = next((each for each in earlier if is_here(client, each)), None)
    return campaigns.resume(
        catalogue, campaign or _create(catalogue, client, plan, targets), metric
    )


def connect_backend(client: Client, campaign: Campaign, url: str, secret: Secret) -> bool:
    """Register the backend afresh. False if the server will not, or cannot, call it."""
    project = campaign.project
    ours = [b for b in client.get("ml/", project=project) if b["title"] == _BACKEND_TITLE]
    hook_urls = {f"{address}/webhook" for address in [url, *(backend["url"] for backend in ours)]}

    def hooks() -> list[int]:
        return [h["id"] for h in client.get("webhooks/", project=project) if h["url"] in hook_urls]

    for hook in hooks():
        client.send("DELETE", f"webhooks/{hook}/")
    for backend in ours:
        client.send("DELETE", f"ml/{backend['id']}")
    login = {
        "auth_method": "BASIC_AUTH",
        "basic_auth_user": USER,
        "basic_auth_pass": secret.password,
    }
    try:
        client.send(
            "POST", "ml/", {"project": project, "title": _BACKEND_TITLE, "url": url, **login}
        )
    except StudioError as error:
        if error.status in (400, 403):
            return False
        raise
    # Registration adds a webhook, to which it does not pass the password.
    for hook in hooks():
        settings = {"send_payload": False, "send_for_all_actions": False, "actions": _EVENTS}
        headers = {"Authorization": secret.authorization}
        client.send("PATCH", f"webhooks/{hook}/", {**settings, "headers": headers})
    return True


def is_here(client: Client, campaign: Campaign) -> bool:
    try:
        project = client.get(f"projects/{campaign.project}/")
    except StudioError as error:
        if error.status == 404:
            return False
        raise
    return bool(project["created_at"] == campaign.project_created)


def _create(
    catalogue: Catalogue, client: Client, plan: Plan, targets: Sequence[Target]
) -> Campaign:
    config = resources.files("callsift_labeling_config").joinpath("verdict.xml")
    title = f"callsift: {', '.join(target.name for target in targets)}"
    project = client.send(
        "POST",
        "projects/",
        {
            "title": textwrap.wrap(title, _LONGEST_TITLE, break_on_hyphens=False)[0],
            "label_config": config.read_text("utf-8"),
            "expert_instruction": _INSTRUCTIONS,
            "skip_queue": "IGNORE_SKIPPED",
            # Otherwise every next task would wait for the backend.
            "show_collab_predictions": False,
        },
    )
    campaign = campaigns.create(catalogue, plan, targets, project["id"], project["created_at"])
    hidden = [f"tasks:{column}" for column in _HIDDEN_COLUMNS]
    table = {
        "title": "Clips",
        "type": "list",
        "target": "tasks",
        "hiddenColumns": {"explore": hidden, "labeling": hidden},
        "columnsDisplayType": {
            f"tasks:data.{column}": "Number" for column in ("round", "confidence", "start_s")
        },
    }
    client.send("POST", "dm/views/", {"project": project["id"], "data": table})
    return campaign
