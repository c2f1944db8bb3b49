"""The report that a running backend serves."""

import threading

from callsift.core.cluster import Cluster
from callsift.learning import plans
from callsift.learning.search import target_states
from callsift.reporting import page
from callsift.reporting.report import Report, ReportOptions
from callsift.store import campaigns
from callsift.store.catalogue import Catalogue

_one_at_a_time = threading.Lock()  # Labelling needs the other cores.


def campaign_report(catalogue: Catalogue, campaign_id: int, cluster: Cluster | None) -> str:
    """Return the HTML report on a campaign's targets, as they stand now."""
    campaign = campaigns.get(catalogue, campaign_id)
    is_survey = plans.named(campaign.options.plan).is_survey
    options = ReportOptions(campaign=campaign.name if is_survey else None)
    with _one_at_a_time:
        states = target_states(catalogue, campaign.targets, None, cluster)
        report = Report(catalogue, states, options)
        return page.html(report.title, report.sections())
