"""The figures' common style."""

import threading
import warnings
from collections.abc import Callable
from io import BytesIO
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes

from callsift.reporting.document import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
POSITIVE, NEGATIVE, ACCENT, GREY = "#0072b2", "#d55e00", "#009e73", "#777777"

_STYLE: Any = {
    "font.size": 10,
    "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # A $ in a name does not start a formula.
    "svg.fonttype": "none",
    "svg.hashsalt": "callsift",  # The same report then gives the same bytes.
}
_lock = threading.Lock()  # The style is global in matplotlib.


def figure(name: str, caption: str, *panels: Callable[[Axes], None], height: float = 3.4) -> Figure:
    """Draw panels side by side, and return them as one figure.

    Args:
        name: The name of the figure's files, without a suffix.
        caption: The text that goes with it on the page.
        panels: Functions that each draw on the axes that they are given.
        height: The figure's height in inches.
    """
    with _lock, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # Missing glyphs are no fault, because the SVG uses the browser's fonts.
        warnings.filterwarnings("ignore", "Glyph")
        canvas = matplotlib.figure.Figure((8.4, height), layout="constrained")
        row = canvas.subplots(1, len(panels), squeeze=False)[0]
        for panel, axes in zip(panels, row, strict=True):
            panel(axes)
        svg, png = BytesIO(), BytesIO()
        canvas.savefig(svg, format="svg", metadata={"Date": None})
        canvas.savefig(png, format="png", dpi=200)
    return Figure(name, caption, svg.getvalue(), png.getvalue())


def unit_square(axes: Axes, x_label: str, y_label: str) -> None:
    """Label both axes, and make each run from 0 to 1."""
    axes.set(xlabel=x_label, ylabel=y_label, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
