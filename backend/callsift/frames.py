"""Results as pandas DataFrames, with the columns of the matching export or report table."""

import logging
from collections.abc import Iterable, Sequence

import pandas as pd

from callsift.analysis import accuracy, audits, presence, richness, surveys
from callsift.analysis.tables import DataTable
from callsift.core.options import RichnessUnit
from callsift.exporting import rows
from callsift.exporting.detections import Detections
from callsift.exporting.request import Query
from callsift.formats import label_csv, parquet
from callsift.learning.state import TargetState
from callsift.store.catalogue import Catalogue

log = logging.getLogger(__name__)


def of_detections(query: Query) -> pd.DataFrame:
    """Return the table of `export detections`."""
    found = Detections(query)
    columns = rows.detection_columns(rows.common_zone(query.catalogue))
    frame = parquet.to_frame(columns, rows.detection_rows(found))
    log.info("%s", found.summary())
    return frame


def of_labels(query: Query) -> pd.DataFrame:
    """Return the table of `export labels`."""
    frame = parquet.to_frame(label_csv.COLUMNS, map(label_csv.values, rows.label_rows(query)))
    # An imported verdict's time is whatever its table said, which may be no time at all.
    given_at = pd.to_datetime(frame["given_at"], utc=True, format="ISO8601", errors="coerce")
    return frame.assign(given_at=given_at)


def of_accuracy(catalogue: Catalogue, state: TargetState, audit_name: str | None) -> pd.DataFrame:
    """Return the report's table of precision and recall at every threshold."""
    audit = audits.latest(catalogue, state, audit_name)
    estimates = audit.estimates()
    table = accuracy.curve(audit, estimates).table()
    outdated = accuracy.round_caveat(audit, state.train().number)
    frame = _frame(table, [outdated, accuracy.floor_caveat(audit, estimates)])
    frame.attrs.update(audit=audit.campaign.name, round=audit.round or None)
    return frame


def of_occurrence(catalogue: Catalogue, state: TargetState, campaign: str | None) -> pd.DataFrame:
    """Return the report's table of sites."""
    survey = surveys.read_if_any(catalogue, [state], campaign)
    if survey and campaign:
        survey.require_sites()
    if survey and not survey.has_sites_of(state.target):
        survey = None
    at_sites = presence.at_sites(catalogue, state, presence.recorded_by_site(catalogue), survey)
    return _frame(presence.table(at_sites, survey), survey.caveats() if survey else [])


def of_richness(
    catalogue: Catalogue, states: Sequence[TargetState], campaign: str | None, per: RichnessUnit
) -> pd.DataFrame:
    """Return one of the report's tables of richness."""
    survey = surveys.read(catalogue, states, campaign)
    if per == "site":
        table = richness.site_table(richness.site_counts(survey))
    elif per == "region":
        table = richness.region_table(
            richness.region_means(survey, presence.recorded_by_site(catalogue))
        )
    else:
        table = richness.month_table(survey, richness.month_counts(survey))
    return _frame(table, [*survey.caveats(), richness.unasked_caveat(survey)])


def _frame(table: DataTable, caveats: Iterable[str | None]) -> pd.DataFrame:
    """Make a DataFrame, and log the caveats that the report would print beside the table."""
    for caveat in filter(None, caveats):
        log.warning("%s", caveat)
    return pd.DataFrame(table.rows, columns=table.columns)
