"""What counts as a detection. Every export, figure and benchmark takes it from here."""

import numpy as np
from numpy.typing import NDArray

from callsift.core.option_names import command
from callsift.core.units import Floats, Integers
from callsift.learning.state import TargetState
from callsift.learning.threshold import FEWEST_OF_A_KIND
from callsift.ranking.scorers import confidence_of

THRESHOLD = 0.5
"""The default confidence of a detection. Each round puts its own best threshold here."""


def is_detected(
    state: TargetState, ids: Integers, scores: Floats, threshold: float = THRESHOLD
) -> NDArray[np.bool]:
    """Say which segments people confirmed, or the recogniser predicts and nobody rejected.

    Args:
        state: Supplies the labels.
        ids: (segments,).
        scores: (segments,), by the recogniser.
        threshold: The least confidence of a prediction.
    """
    signs = state.signs(ids)
    return np.where(signs == 0, confidence_of(scores) >= threshold, signs > 0)


def threshold_warning(state: TargetState) -> str | None:
    """Return what to tell users if the recogniser's threshold is only a guess."""
    if state.round.is_threshold_placed:
        return None
    return (
        f"Round {state.round.number} of '{state.target.name}' had too few labels to place its "
        "threshold, so it may miss many calls or predict false ones. It takes at least "
        f"{FEWEST_OF_A_KIND} positives and {FEWEST_OF_A_KIND} hard negatives. Run: "
        f"{command('label', state.target.name)}"
    )
