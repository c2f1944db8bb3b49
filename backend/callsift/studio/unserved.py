"""Keeping the verdicts given in the workspace's other projects.

They are on the same server, so people can answer their waiting clips and correct old verdicts.
"""

import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from filelock import Timeout

from callsift.core.campaigns import Campaign
from callsift.core.locks import patiently
from callsift.store import campaigns
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client, StudioError
from callsift.studio.media import Media
from callsift.studio.project import find_project
from callsift.studio.reader import Reader

log = logging.getLogger(__name__)

_POLL_SECONDS = 5


@contextmanager
def reading_unserved(
    catalogue: Catalogue, client: Client, media: Media, served: Sequence[Campaign]
) -> Iterator[None]:
    """The open campaigns but these, in the background and once more at the end."""
    readers = {
        campaign: Reader(catalogue, client, project, media)
        for campaign in campaigns.every(catalogue)
        if not campaign.closed and campaign.id not in {each.id for each in served}
        if (project := find_project(catalogue, client, campaign))
    }
    stopping, named = threading.Event(), set[Campaign]()

    def read() -> None:
        for campaign, reader in readers.items():
            if _read(catalogue, campaign, reader) and campaign not in named:
                named.add(campaign)
                log.warning(
                    "Someone has been labelling in %s, which is not being served. Their verdicts "
                    "are kept, but it gets no more clips. `callsift serve` runs all campaigns.",
                    campaign.name,
                )

    def keep_reading() -> None:
        read()
        while not stopping.wait(_POLL_SECONDS):
            read()
        read()

    with ThreadPoolExecutor(1, "unserved") as thread:
        reading = thread.submit(keep_reading)
        try:
            yield
        finally:
            stopping.set()
            reading.result()


def _read(catalogue: Catalogue, campaign: Campaign, reader: Reader) -> bool:
    """Whether there was anything new."""
    try:
        # Another callsift may be serving it. The lock is let go at once, so that one can start.
        with patiently(catalogue.folder, f"campaign-{campaign.id}").acquire(blocking=False):
            pass
        return bool(reader.read(thoroughly=True))
    except (Timeout, StudioError):  # a feeder says so if the server is away
        reader.start_over()
        return False
