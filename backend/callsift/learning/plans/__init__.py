"""The rules for what to ask next. Each plan is one module, whose `PLAN` is its class."""

from importlib import import_module

from callsift.core.campaigns import Campaign, PlanOptions
from callsift.core.errors import CallsiftError
from callsift.core.option_names import option
from callsift.core.options import PLANS
from callsift.learning.plans.base import Plan, Progress
from callsift.store.catalogue import Catalogue

__all__ = ["Plan", "Progress", "completed", "for_campaign", "named"]

_LARGEST_NUMBER = 2**31 - 1


def named(name: str) -> type[Plan]:
    """Return the class of the plan with this name."""
    if name not in PLANS:
        raise CallsiftError(f"{option('plan')} has no '{name}'. Choose from {', '.join(PLANS)}.")
    plan: type[Plan] = import_module(f"{__name__}.{name}").PLAN
    return plan


def for_campaign(catalogue: Catalogue, campaign: Campaign) -> Plan:
    """Return the plan that chooses a campaign's questions."""
    return named(campaign.options.plan)(catalogue, campaign)


def completed(options: PlanOptions) -> PlanOptions:
    """Check options against their plan, and fill in its defaults."""
    plan = named(options.plan)
    for keyword, value in options.given().items():
        if keyword not in plan.takes:
            takers = [option("plan", name) for name in PLANS if keyword in named(name).takes]
            raise CallsiftError(f"{option(keyword)} goes with {' or '.join(takers)}.")
        if isinstance(value, int) and not 1 <= value <= _LARGEST_NUMBER:
            raise CallsiftError(f"{option(keyword)} must be at least 1, and under two billion.")
    return plan.with_defaults(options)
