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
_SHARES = ScalarMappable(
    Normalize(0, 1), LinearSegmentedColormap.from_list("", ["#cfe6f5", "#003f66"])
)
_KM_A_DEGREE = 111.2
_MOST_NAMED = 40


def sites(
    caption: str, places: Sequence[tuple[Site, Outcome, float | None]], scale: str | None
) -> Figure:
    north = np.array([site.latitude for site, *_ in places], float)
    east = np.array([site.longitude for site, *_ in places], float)
    if np.ptp(east % 360) < np.ptp(east) - 1:  # across the date line
        east %= 360
    squeeze = max(0.05, np.cos(np.radians(north.mean())))

    def panel(axes: Axes) -> None:
        for x, y, (site, outcome, share) in zip(east, north, places, strict=True):
            fill = _SHARES.cmap(share) if share and scale else FILLS[outcome]
            axes.plot(x, y, _MARKERS.get(outcome, "s"), mfc=fill, mec="black", mew=0.7, ms=11)
            if len(places) <= _MOST_NAMED:
                axes.annotate(site.name, (x, y), (8, 6), textcoords="offset points", size="small")
        half = 0.65 * max(np.ptp(north), np.ptp(east) * squeeze / 1.6, 0.005)
        x, y = (east.min() + east.max()) / 2, (north.min() + north.max()) / 2
        wide = 1.6 * half / squeeze
        axes.set(xlim=(x - wide, x + wide), ylim=(y - half, y + half), aspect=1 / squeeze)
        axes.set(xlabel="longitude", ylabel="latitude")
        axes.xaxis.set_major_formatter(
            FuncFormatter(lambda at, _: f"{(at + 180) % 360 - 180:.7g}°")
        )
        axes.yaxis.set_major_formatter(FuncFormatter(lambda at, _: f"{at:.7g}°"))
        axes.grid(alpha=0.3)
        km = float(f"{half * _KM_A_DEGREE / 2:.1g}")
        left, foot = x - 0.93 * wide, y - 0.93 * half
        axes.plot([left, left + km / _KM_A_DEGREE / squeeze], [foot, foot], "k", lw=2)
        axes.annotate(f"{km:g} km", (left, foot), (0, 4), textcoords="offset points", size="small")
        keys = [
            Line2D(
                [],
                [],
                ls="",
                marker=_MARKERS.get(s, "s"),
                mfc=FILLS[s],
                mec="black",
                ms=9,
                label=str(s),
            )
            for s in KEY
        ]
        axes.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
        if scale:
            axes.figure.colorbar(_SHARES, ax=axes, label=scale, shrink=0.7)

    return drawing.figure("map", caption, panel, height=5)
