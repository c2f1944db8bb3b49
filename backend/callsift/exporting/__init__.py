"""Detections, labels, survey tables and recognisers, for other programs."""

from collections.abc import Callable

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option
from callsift.core.options import Format
from callsift.exporting import clips, models, sites, tables
from callsift.exporting.request import ExportRequest

__all__ = ["ExportRequest", "export"]

_OF_A_SELECTION = ("site", "region", "since", "until", "hours")
_OF_DETECTIONS = ("threshold", "merge", "confirmed", *_OF_A_SELECTION)

# Each format has a function that writes it, and the options that it takes.
_FORMATS: dict[Format, tuple[Callable[[ExportRequest], str], tuple[str, ...]]] = {
    "detections": (tables.detections, (*_OF_DETECTIONS, "round")),
    "labels": (tables.labels, ("round",)),
    "raven": (tables.raven_tables, (*_OF_DETECTIONS, "round")),
    "audacity": (tables.audacity_tracks, (*_OF_DETECTIONS, "round")),
    "clips": (clips.write, (*_OF_DETECTIONS, "round", "layout")),
    "history": (sites.history, ("campaign", "round")),
    "geojson": (sites.geojson, ("campaign", "round")),
    "embeddings": (tables.embeddings, _OF_A_SELECTION),
    "birdnet": (models.birdnet, ("round",)),
    "onnx": (models.onnx, ("round",)),
    "sklearn": (models.sklearn, ("round",)),
}


def export(kind: Format, request: ExportRequest) -> str:
    """Write one format, and return a line that says what was written."""
    write, takes = _FORMATS[kind]
    for keyword in request.given():
        if keyword not in takes:
            takers = [name for name, (_, options) in _FORMATS.items() if keyword in options]
            raise CallsiftError(f"{option(keyword)} goes with {', '.join(takers)}, not {kind}.")
    return write(request)
