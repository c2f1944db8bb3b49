"""Detections, labels, survey tables and recognisers, for other programs."""

from collections.abc import Callable

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option
from callsift.core.options import Format
from callsift.exporting import clips, models, sites, tables
from callsift.exporting.request import ExportRequest

__all__ = ["ExportRequest", "export"]

_SELECTION_OPTIONS = ("site", "region", "since", "until", "hours")
_DETECTION_OPTIONS = ("threshold", "merge", "confirmed", *_SELECTION_OPTIONS)

# Each format has a function that writes it, and the options that it takes.
_FORMATS: dict[Format, tuple[Callable[[ExportRequest], str], tuple[str, ...]]] = {
    "detections": (tables.detections, (*_DETECTION_OPTIONS, "round")),
    "labels": (tables.labels, ("round",)),
    "raven": (tables.raven_tables, (*_DETECTION_OPTIONS, "round")),
    "audacity": (tables.audacity_tracks, (*_DETECTION_OPTIONS, "round")),
    "clips": (clips.write, (*_DETECTION_OPTIONS, "round", "layout")),
    "history": (sites.history, ("campaign", "round")),
    "geojson": (sites.geojson, ("campaign", "round")),
    "embeddings": (tables.embeddings, _SELECTION_OPTIONS),
    "birdnet": (models.birdnet, ("round",)),
    "onnx": (models.onnx, ("round",)),
    "sklearn": (models.sklearn, ("round",)),
}


def export(kind: Format, request: ExportRequest) -> str:
    """Write one format, and return a line that says what was written."""
    write, accepted = _FORMATS[kind]
    for keyword in request.given():
        if keyword not in accepted:
            formats = [name for name, (_, options) in _FORMATS.items() if keyword in options]
            raise CallsiftError(f"{option(keyword)} goes with {', '.join(formats)}, not {kind}.")
    return write(request)
