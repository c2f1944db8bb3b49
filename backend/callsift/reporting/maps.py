"""Sites on a plain map, which needs no tile server."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from callsift.analysis.surveys import Outcome
from callsift.core.nouns import Site
from callsift.reporting import drawing
from callsift.reporting.document import Figure

KEY = (Outcome.FOUND, Outcome.NOT_FOUND, Outcome.NOT_CHECKED, Outcome.NOT_RECORDED)
FILLS = {
    Outcome.FOUND: drawing.POSITIVE,
    Outcome.NOT_FOUND: "#f0c987",
    Outcome.NOT_CHECKED: "#bbbbbb",
    Outcome.UNDECIDED: "#bbbbbb",
    Outcome.NOT_RECORDED: "white",
}
_MARKERS = {Outcome.FOUND: "o", Outcome.NOT_FOUND: "v", Outcome.NOT_RECORDED: "X"}
_SHARE_COLOURS = ScalarMappable(
    Normalize(0, 1), LinearSegmentedColormap.from_list("", ["#cfe6f5", "#003f66"])
)
_KM_PER_DEGREE = 111.2
_MOST_NAMED = 40


def sites(
    caption: str, places: Sequence[tuple[Site, Outcome, float | None]], share_label: str | None
) -> Figure:
    """Draw a map of the sites, with a key and a scale bar.

    Args:
        caption: The text that goes with the map.
        places: Each site, with its outcome and the share of its occasions that had a detection.
            Every site must have a position.
        share_label: The label of a colour bar for the shares. Without it, colours show outcomes.
    """
    latitudes = np.array([site.latitude for site, *_ in places], float)
    longitudes = np.array([site.longitude for site, *_ in places], float)
    if np.ptp(longitudes % 360) < np.ptp(longitudes) - 1:  # The sites span the date line.
        longitudes %= 360
    # A degree of longitude is shorter than one of latitude by this factor.
    longitude_scale = max(0.05, np.cos(np.radians(latitudes.mean())))

    def panel(axes: Axes) -> None:
        for x, y, (site, outcome, share) in zip(longitudes, latitudes, places, strict=True):
            fill = _SHARE_COLOURS.cmap(share) if share and share_label else FILLS[outcome]
            axes.plot(x, y, _MARKERS.get(outcome, "s"), mfc=fill, mec="black", mew=0.7, ms=11)
            if len(places) <= _MOST_NAMED:
                axes.annotate(site.name, (x, y), (8, 6), textcoords="offset points", size="small")
        half_height = 0.65 * max(
            np.ptp(latitudes), np.ptp(longitudes) * longitude_scale / 1.6, 0.005
        )
        x = (longitudes.min() + longitudes.max()) / 2
        y = (latitudes.min() + latitudes.max()) / 2
        half_width = 1.6 * half_height / longitude_scale
        axes.set(
            xlim=(x - half_width, x + half_width),
            ylim=(y - half_height, y + half_height),
            aspect=1 / longitude_scale,
        )
        axes.set(xlabel="longitude", ylabel="latitude")
        axes.xaxis.set_major_formatter(
            FuncFormatter(lambda degrees, _: f"{(degrees + 180) % 360 - 180:.7g}°")
        )
        axes.yaxis.set_major_formatter(FuncFormatter(lambda degrees, _: f"{degrees:.7g}°"))
        axes.grid(alpha=0.3)
        bar_km = float(f"{half_height * _KM_PER_DEGREE / 2:.1g}")
        left, bottom = x - 0.93 * half_width, y - 0.93 * half_height
        right = left + bar_km / _KM_PER_DEGREE / longitude_scale
        axes.plot([left, right], [bottom, bottom], "k", lw=2)
        axes.annotate(
            f"{bar_km:g} km", (left, bottom), (0, 4), textcoords="offset points", size="small"
        )
        keys = [
            Line2D(
                [],
                [],
                ls="",
                marker=_MARKERS.get(outcome, "s"),
                mfc=FILLS[outcome],
                mec="black",
                ms=9,
                label=str(outcome),
            )
            for outcome in KEY
        ]
        axes.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
        if share_label:
            axes.figure.colorbar(_SHARE_COLOURS, ax=axes, label=share_label, shrink=0.7)

    return drawing.figure("map", caption, panel, height=5)
