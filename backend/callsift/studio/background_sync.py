"""Reading the verdicts given in the projects of campaigns that are not being served.

Those projects are on the same server, so people can still answer their waiting clips and correct
old verdicts.
"""

import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from callsift.core.campaigns import Campaign
from callsift.store import campaigns
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client, StudioError
from callsift.studio.media import Media
from callsift.studio.project import find_project
from callsift.studio.reader import VerdictReader

log = logging.getLogger(__name__)

_POLL_SECONDS = 5


@contextmanager
def syncing_other_campaigns(
    catalogue: Catalogue, client: Client, media: Media, served: Sequence[Campaign]
) -> Iterator[None]:
    """Read the verdicts of all campaigns but the `served` ones, for the length of a `with` block.

    Each is read at the start and at the end. The open ones are also read every few seconds.
    """
    readers = {
        campaign: VerdictReader(catalogue, client, campaign, project, media)
        for campaign in campaigns.every(catalogue)
        if campaign.id not in {each.id for each in served}
        if (project := find_project(catalogue, client, campaign))
    }
    stopping = threading.Event()
    warned_about: set[Campaign] = set()

    def read(chosen: Iterable[Campaign]) -> None:
        for campaign in chosen:
            if _read(catalogue, campaign, readers[campaign]) and campaign not in warned_about:
                warned_about.add(campaign)
                log.warning(
                    "Someone has been labelling in %s, which is not being served. Their verdicts "
                    "are kept, but it gets no more clips. `callsift serve` runs all open ones.",
                    campaign.name,
                )

    def keep_reading() -> None:
        read(readers)
        while not stopping.wait(_POLL_SECONDS):
            read(each for each in readers if not each.closed)
        read(readers)

    with ThreadPoolExecutor(1, "unserved") as thread:
        reading = thread.submit(keep_reading)
        try:
            yield
        finally:
            stopping.set()
            reading.result()


def _read(catalogue: Catalogue, campaign: Campaign, reader: VerdictReader) -> bool:
    """Read a campaign's verdicts, and say whether there was anything new."""
    if campaigns.is_claimed(catalogue, campaign):  # Another callsift is serving and reading it.
        reader.start_over()
        return False
    try:
        return bool(reader.read(thoroughly=True))
    except StudioError:  # If the server is away, a feeder will say so.
        reader.start_over()
        return False
