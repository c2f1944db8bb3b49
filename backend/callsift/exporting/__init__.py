"""Detections, labels, survey tables and recognisers, for other programs."""

from collections.abc import Callable

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option
from callsift.core.options import Format
from callsift.core.selection import Selection
from callsift.exporting import clips, models, sites, tables
from callsift.exporting.request import ExportRequest

__all__ = ["ExportRequest", "export"]

_DETECTED = ("detections", "raven", "audacity", "clips")
_FILTERED = (*_DETECTED, "embeddings")
_WRITERS: dict[Format, Callable[[ExportRequest], str]] = {
    "detections": tables.detections,
    "labels": tables.labels,
    "raven": tables.raven_tables,
    "audacity": tables.audacity_tracks,
    "clips": clips.write,
    "history": sites.history,
    "geojson": sites.geojson,
    "embeddings": tables.embeddings,
    "birdnet": models.birdnet,
    "onnx": models.onnx,
    "sklearn": models.sklearn,
}


def export(kind: Format, request: ExportRequest) -> str:
    """Returns a line that says what was written."""
    if request.selection != Selection() and kind not in _FILTERED:
        raise CallsiftError(f"Sites, dates and hours can limit only {', '.join(_FILTERED)}.")
    if (
        request.confirmed or request.merge or request.threshold is not None
    ) and kind not in _DETECTED:
        raise CallsiftError(
            f"{option('threshold')}, {option('merge')} and {option('confirmed')} go with "
            f"{', '.join(_DETECTED)}."
        )
    return _WRITERS[kind](request)
