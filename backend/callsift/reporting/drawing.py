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
    "text.parse_math": False,  # a $ in a name is a $
    "svg.fonttype": "none",
    "svg.hashsalt": "callsift",  # the same report gives the same bytes
}
_lock = threading.Lock()  # matplotlib's style is global


def figure(name: str, caption: str, *panels: Callable[[Axes], None], height: float = 3.4) -> Figure:
    with _lock, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the SVG has the browser's fonts for those
        sheet = matplotlib.figure.Figure((8.4, height), layout="constrained")
        for panel, axes in zip(
            panels, sheet.subplots(1, len(panels), squeeze=False)[0], strict=True
        ):
            panel(axes)
        svg, png = BytesIO(), BytesIO()
        sheet.savefig(svg, format="svg", metadata={"Date": None})
        sheet.savefig(png, format="png", dpi=200)
    return Figure(name, caption, svg.getvalue(), png.getvalue())


def unit_square(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
