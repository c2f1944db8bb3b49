"""Preparing a workspace for the demo, which refuses one that holds anything else."""

import logging

from callsift.core.errors import CallsiftError, WeightsMissingError
from callsift.demo.survey import TARGET, Survey
from callsift.encoders import SPECTRAL
from callsift.workspace import Workspace

log = logging.getLogger(__name__)


def prepare(workspace: Workspace) -> Survey:
    """Generate the synthetic survey inside the workspace's folder, and return it."""
    survey = Survey(workspace.path / "synthetic-survey")
    if _holds_other_data(workspace, survey):
        raise CallsiftError(
            f"{workspace.path} holds other data, which the demo must not mix with. Give it a new "
            "or empty folder with --workspace."
        )
    log.info(
        "This survey is synthetic, and so is its rare '%s': rising whistles, then a long falling "
        "one. Beware of a look-alike whose last note quavers.",
        TARGET,
    )
    survey.generate()
    return survey


def choose_model(workspace: Workspace) -> str:
    """Return the name of the demo's encoder.

    It is the workspace's own. A new workspace falls back to `spectral` if the weights are missing.
    """
    encoder, _ = workspace.settings()
    try:
        encoder.load()
    except WeightsMissingError as error:
        if workspace.exists():
            raise
        log.warning("%s", error)
        encoder = SPECTRAL
    if encoder == SPECTRAL:
        log.warning("This demo uses the `spectral` encoder, a weak baseline, instead of BirdNET.")
    return encoder.name


def _holds_other_data(workspace: Workspace, survey: Survey) -> bool:
    if not survey.folder.exists():
        return workspace.path.exists() and any(workspace.path.iterdir())
    return workspace.exists() and any(
        not recording.file.is_relative_to(survey.folder) for recording in workspace.recordings()
    )
