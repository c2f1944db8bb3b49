"""A campaign being served: Label Studio, the backend and the feeder, started and stopped as one."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from callsift.core.locks import exclusive
from callsift.core.nouns import Target
from callsift.core.options import Metric, Plan
from callsift.core.selection import Selection
from callsift.ranking.groups import divide
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from callsift.studio.backend import create_app
from callsift.studio.client import Client
from callsift.studio.connection import Connection
from callsift.studio.feeder import Feeder
from callsift.studio.local.launcher import LocalStudio, Login, running
from callsift.studio.media import Media
from callsift.studio.project import connect_backend, open_campaign
from callsift.studio.secret import Secret
from callsift.studio.serving import serving
from callsift.studio.shortlists import Shortlists

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Session:
    server: str
    project: int
    _local: LocalStudio | None
    _feeding: Future[None]

    @property
    def url(self) -> str:
        """Of the labelling screen."""
        return f"{self.server}/projects/{self.project}/data?labeling=1"

    @property
    def login(self) -> Login | None:
        """For the local Label Studio, if that is the one in use."""
        return self._local.login if self._local else None

    def wait(self, seconds: float) -> None:
        """Let the campaign run for a while. Raises whatever has stopped it."""
        if wait([self._feeding], seconds).done:
            self._feeding.result()
        if self._local:
            self._local.check()


@contextmanager
def serve(
    catalogue: Catalogue,
    targets: Sequence[Target],
    plan: Plan,
    metric: Metric | None,
    connection: Connection,
    selection: Selection,
) -> Iterator[Session]:
    with ExitStack() as stack:
        archive = Archive(catalogue).require_segments()
        divide(catalogue, selection).announce()
        for target in targets:
            refusal = f"'{target.name}' is being labelled by another callsift. Stop that one first."
            stack.enter_context(exclusive(catalogue.folder, f"{plan}-{target.id}", refusal))
        listener = stack.enter_context(connection.listen())
        address = "http://{}:{}".format(*listener.getsockname())

        if connection.url:
            local, client = None, connection.team_client()
        else:
            local = stack.enter_context(running(catalogue.folder, connection.studio_port))
            client = Client(local.url, local.login.token)
        stack.enter_context(closing(client))

        campaign = open_campaign(catalogue, client, plan, targets, metric)
        secret = Secret(catalogue.folder)
        media = Media(catalogue, secret, address)
        shortlists = stack.enter_context(
            closing(Shortlists(catalogue, archive, campaign, selection))
        )
        feeder = Feeder(catalogue, client, campaign, media, shortlists)
        feeder.prepare()

        app = create_app(catalogue, campaign, secret, media, shortlists, feeder.wake)
        stack.enter_context(serving(app, listener))
        feeding = stack.enter_context(ThreadPoolExecutor(1, "feeder")).submit(feeder.run)
        stack.callback(feeder.stop)
        if not connect_backend(client, campaign, address, secret):
            log.info(
                "Label Studio does not call the backend at %s, so callsift will ask it for "
                "verdicts every second. Annotators' browsers must be able to reach that address.",
                address,
            )
        yield Session(client.url, campaign.project, local, feeding)
