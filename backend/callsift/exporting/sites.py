"""Exports with a row for each site."""

import json
import logging

from callsift.analysis import presence, surveys
from callsift.analysis.surveys import Outcome
from callsift.core.errors import CallsiftError, MissingDataError
from callsift.core.files import write_text_atomically
from callsift.core.option_names import command
from callsift.core.text import counted
from callsift.exporting.request import ExportRequest
from callsift.formats import spreadsheets

log = logging.getLogger(__name__)

_HISTORY_VALUES = {Outcome.FOUND: 1, Outcome.NOT_FOUND: 0}


def history(request: ExportRequest) -> str:
    """Write each target's detection history, in the wide form for `csvToUMF` of R's unmarked."""
    survey = surveys.read(request.catalogue, request.states, request.campaign)
    survey.require_sites()
    if survey.unasked:
        raise CallsiftError(
            f"{survey.campaign.name} did not ask about '{survey.unasked[0]}'. Leave it out."
        )
    for caveat in survey.caveats():
        log.warning("%s", caveat)
    occasions = survey.occasions
    kinds = ["y", "hours", "date"] if survey.occasion else ["y", "hours"]
    numbers = range(1, len(occasions) + 1)
    columns = ["site", *(f"{kind}.{number}" for kind in kinds for number in numbers)]
    for state, path in zip(request.states, request.file_for_each(".csv"), strict=True):
        outcomes = survey.outcomes[state.target]
        rows = []
        for site in survey.sites:
            found = [outcomes.get((site, when), Outcome.NOT_RECORDED) for when in occasions]
            values = [_HISTORY_VALUES.get(outcome, "NA") for outcome in found]
            hours = [round(survey.hours.get((site, when), 0), 6) for when in occasions]
            dates = filter(None, occasions)
            rows.append([site, *values, *hours, *dates])
        spreadsheets.write(path, columns, rows)
    size = (
        f"{counted(len(survey.sites), 'site')} by "
        f"{counted(len(occasions), survey.occasion or 'survey')}"
    )
    return (
        f"Wrote {size}, from {survey.campaign.name}, to {request.out}. NA with 0 hours was not "
        "recorded; other NA is not checked."
    )


def geojson(request: ExportRequest) -> str:
    """Write a GeoJSON feature for each target at each site, with what is known of its presence."""
    catalogue = request.catalogue
    features = []
    places = presence.recorded_by_site(catalogue)
    if all(site.latitude is None for site in places):
        raise MissingDataError("No site has a position.", command("import sites", "FILE"))
    survey = surveys.read_if_any(catalogue, request.states, request.campaign)
    for state in request.states:
        target_survey = survey if survey and survey.has_sites_of(state.target) else None
        for each in presence.at_sites(catalogue, state, places, target_survey):
            site = each.site
            point = {"type": "Point", "coordinates": [site.longitude, site.latitude]}
            properties = {
                "site": site.name,
                "region": site.region,
                "target": state.target.name,
                "presence": str(each.outcome),
                "campaign": target_survey and target_survey.campaign.name,
                "occasion": target_survey and target_survey.occasion,
                "recorded": each.recorded,
                "checked": each.checked,
                "detected": each.detected,
                "share": each.share,
                "incidental_positives": each.incidental,
                "clips_checked": each.clips_checked,
            }
            geometry = None if site.latitude is None else point
            features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    with write_text_atomically(request.file(".geojson", ".json")) as file:
        json.dump(
            {"type": "FeatureCollection", "features": features}, file, ensure_ascii=False, indent=1
        )
    return f"Wrote {counted(len(features), 'feature')} to {request.out}."
