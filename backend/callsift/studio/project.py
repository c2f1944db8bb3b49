"""A campaign's Label Studio project: creating it, finding it again, and keeping it usable."""

import html
import re
import textwrap
from collections.abc import Sequence
from importlib import resources

from callsift.core.campaigns import Campaign, Project
from callsift.core.errors import CallsiftError
from callsift.core.nouns import Answer
from callsift.learning import plans
from callsift.store import campaigns
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client, Json, StudioError

_LONGEST_TITLE = 50
_HIDDEN_COLUMNS = [
    "inner_id",
    "cancelled_annotations",
    "total_predictions",
    "annotations_results",
    "annotations_ids",
    "predictions_score",
    "predictions_model_versions",
    "predictions_results",
    "file_upload",
    "storage_filename",
    "created_at",
    "updated_at",
    "updated_by",
    "avg_lead_time",
    "draft_exists",
    "total_annotations",
    "data.audio",
    "data.picture",
    "data.example_audio",
    "data.example_picture",
    "data.key",
    "data.file",
    "data.end_s",
    "data.site",
    "data.instructions",
]
_INSTRUCTIONS = """
<p>Judge only what is inside the orange box. What is on each side is there for context.</p>
<ul>
<li><b>1, yes:</b> the call is in the box, even faintly or in part.</li>
<li><b>2, no:</b> it is not. Near misses teach the recogniser most.</li>
<li><b>3, unsure:</b> you cannot tell. This teaches it nothing, so it does no harm.</li>
</ul>
<p>To change a verdict, go back with the arrow at the bottom left, choose again and press
Update.</p>
"""
_REPORT_LINK = re.compile(r"<p><a [^>]*>callsift's report</a></p>")


def open_project(catalogue: Catalogue, client: Client, campaign: Campaign) -> Project:
    """Find or create the campaign's project on this server, and make it the current one."""
    project = find_project(catalogue, client, campaign) or _create(catalogue, client, campaign)
    campaigns.use_project(catalogue, campaign, project, client.url)
    return project


def find_project(catalogue: Catalogue, client: Client, campaign: Campaign) -> Project | None:
    """Return the campaign's project on this server, or None if it has none there."""
    earlier = campaigns.projects(catalogue, campaign)
    return next((each for each in earlier if settings_of(client, each)), None)


def settings_of(client: Client, project: Project) -> Json | None:
    """Fetch a project's settings, or return None if the project is not on this server."""
    try:
        settings: Json = client.get(f"projects/{project.studio_id}/")
    except StudioError as error:
        if error.status == 404:
            return None
        raise
    return settings if settings["created_at"] == project.created else None


def members(client: Client, settings: Json) -> int:
    """Return how many people can open the project that has these settings."""
    path = f"organizations/{settings['organization']}/memberships"
    return int(client.get(path, page_size=1)["count"])


def takes_verdicts(settings: Json) -> bool:
    """Say whether a project's screen, after any edits, still offers positive and negative."""
    choices = settings["parsed_label_config"].get("verdict", {})
    offered = set(choices.get("labels", ()))
    return choices.get("type") == "Choices" and {Answer.POSITIVE, Answer.NEGATIVE} <= offered


def restore_screen(client: Client, project: Project) -> None:
    """Put callsift's own labelling screen back in a project whose screen was edited."""
    try:
        client.send(
            "PATCH", f"projects/{project.studio_id}/", {"label_config": screen_xml("verdict")}
        )
    except StudioError as error:
        if error.status != 400:
            raise
        raise CallsiftError(
            "Label Studio will not restore the screen while annotations use the edited one. Delete "
            "the project there and run this again: its verdicts are safe in the workspace."
        ) from error


def link_report(client: Client, project: Project, url: str) -> None:
    """Link to the report from a project's instructions, keeping what the team has written there."""
    text = (settings_of(client, project) or {}).get("expert_instruction") or ""
    link = f'<p><a href="{html.escape(url)}" target="_blank">callsift\'s report</a></p>'
    if html.escape(url) not in text:
        body = {"expert_instruction": _REPORT_LINK.sub("", text) + link}
        client.send("PATCH", f"projects/{project.studio_id}/", body)


def screen_xml(name: str) -> str:
    """Return the XML of the packaged labelling screen with this name."""
    return resources.files("callsift_labeling_config").joinpath(f"{name}.xml").read_text("utf-8")


def _create(catalogue: Catalogue, client: Client, campaign: Campaign) -> Project:
    """Create a campaign's project, with a table of tasks that shows only the useful columns."""
    plan = plans.named(campaign.options.plan)
    title = f"callsift {campaign.name}: {', '.join(target.name for target in campaign.targets)}"
    created = client.send(
        "POST",
        "projects/",
        {
            "title": textwrap.wrap(title, _LONGEST_TITLE, break_on_hyphens=False)[0],
            "description": str(plan.identifying_options(campaign.options)),
            "label_config": screen_xml("verdict"),
            "expert_instruction": _INSTRUCTIONS,
            "skip_queue": "IGNORE_SKIPPED",
            # Otherwise every next task would wait for the backend.
            "show_collab_predictions": False,
        },
    )
    project = campaigns.add_project(catalogue, campaign, created["id"], created["created_at"])
    hidden = [f"tasks:{column}" for column in _HIDDEN_COLUMNS]
    numeric_columns = ["start_s"] if plan.is_blind else ["round", "confidence", "start_s"]
    table = {
        "title": "Clips",
        "type": "list",
        "target": "tasks",
        "hiddenColumns": {"explore": hidden, "labeling": hidden},
        "columnsDisplayType": {f"tasks:data.{column}": "Number" for column in numeric_columns},
    }
    client.send("POST", "dm/views/", {"project": created["id"], "data": table})
    return project


def regions_screen(names: Sequence[str]) -> str:
    """Return the XML of a screen for a team's own project, with a label for each named target."""
    labels = "\n    ".join(f'<Label value="{html.escape(name)}"/>' for name in names)
    return screen_xml("regions").replace('<Label value="TARGET"/>', labels)
