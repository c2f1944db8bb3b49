"""The report that a running backend serves."""

import threading

from callsift.core.cluster import Cluster
from callsift.learning import plans
from callsift.learning.search import target_states
from callsift.reporting import page
from callsift.reporting.report import Report, ReportOptions
from callsift.store import campaigns
from callsift.store.catalogue import Catalogue

_one_at_a_time = threading.Lock()  # labelling needs the other cores


def of_campaign(catalogue: Catalogue, number: int, cluster: Cluster | None) -> str:
    campaign = campaigns.get(catalogue, number)
    choices = ReportOptions(campaign.name if plans.named(campaign.options.plan).is_survey else None)
    with _one_at_a_time:
        report = Report(
            catalogue, target_states(catalogue, campaign.targets, None, cluster), choices
        )
        return page.html(report.title, report.sections())
