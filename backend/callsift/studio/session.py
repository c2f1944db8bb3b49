"""Campaigns being served: Label Studio, the backend and the feeders, started and stopped as one."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from urllib.parse import urljoin

from callsift.audio import spectrograms
from callsift.core.campaigns import Campaign
from callsift.core.cluster import Cluster
from callsift.core.errors import CallsiftError
from callsift.core.option_names import option
from callsift.learning import plans
from callsift.learning.detections import THRESHOLD
from callsift.learning.question_queue import QuestionQueue
from callsift.learning.status import CampaignStatus, TargetStatus, of_campaign, of_target
from callsift.store import campaigns
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from callsift.studio.backend import BackendState, create_app
from callsift.studio.background_sync import syncing_other_campaigns
from callsift.studio.client import Client, StudioError
from callsift.studio.connection import Connection
from callsift.studio.feeder import Feeder
from callsift.studio.local.launcher import LocalStudio, Login, running
from callsift.studio.media import Media
from callsift.studio.predictions import Prelabeller
from callsift.studio.project import link_report, open_project, restore_screen
from callsift.studio.registration import Reachability, check_public_url, register
from callsift.studio.secret import Secret
from callsift.studio.wsgi import serving

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServeOptions:
    """What to serve.

    Attributes:
        campaigns: The campaigns to feed with tasks.
        prelabel: The Label Studio ids of a team's own projects, in which to mark calls.
        threshold: The least confidence that pre-labelling marks.
        restore_screen: Undo any edits to the campaigns' labelling screens.
        cluster: Where to run full scans, if not on this machine.
    """

    campaigns: Sequence[Campaign]
    prelabel: Sequence[int] = ()
    threshold: float | None = None
    restore_screen: bool = False
    cluster: Cluster | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and not self.prelabel:
            raise CallsiftError(f"{option('threshold')} goes with {option('prelabel')}.")


@dataclass(frozen=True)
class RunningCampaign:
    """A campaign that is being served.

    Attributes:
        name: The campaign's name.
        project: The id of its project in Label Studio.
        url: The address of its labelling screen.
        report_url: The address of its live report. Anyone who has the link can open it.
    """

    name: str
    project: int
    url: str
    report_url: str
    _plan: plans.Plan

    def status(self) -> CampaignStatus:
        """Return the campaign's progress so far."""
        return of_campaign(self._plan)

    def targets(self) -> list[TargetStatus]:
        """Return the current counts of each of the campaign's targets."""
        return [of_target(self._plan.catalogue, each) for each in self._plan.campaign.targets]


@dataclass(frozen=True)
class Session:
    """The campaigns that are being served, and the Label Studio that shows them.

    Attributes:
        server: Label Studio's address.
        campaigns: The campaigns that were started. There may be none if it only pre-labels.
        invitation: The link with which colleagues sign up, if the local Label Studio is shared.
    """

    server: str
    campaigns: list[RunningCampaign]
    invitation: str | None = field(repr=False)
    _local: LocalStudio | None
    _feeding: set[Future[None]]

    @property
    def url(self) -> str:
        """The address of the first campaign's labelling screen, or else of Label Studio."""
        return self.campaigns[0].url if self.campaigns else self.server

    @property
    def project(self) -> int:
        """The id of the first campaign's project in Label Studio."""
        return self.campaigns[0].project

    @property
    def login(self) -> Login | None:
        """The login of the local Label Studio, or None if a team's server is in use."""
        return self._local.login if self._local else None

    def wait(self, seconds: float) -> None:
        """Let the session run for this many seconds, or until a campaign stops.

        If a `CallsiftError` stops one campaign while others go on, it is only logged. Whatever
        stops the last campaign is raised, and so is any unexpected error.

        Raises:
            CallsiftError: The last campaign, or the local Label Studio, has stopped.
        """
        # With no feeders, a future that never finishes makes the wait last its full time.
        for stopped in wait(self._feeding or [Future[None]()], seconds, FIRST_COMPLETED).done:
            if len(self._feeding) == 1 or not isinstance(stopped.exception(), CallsiftError):
                stopped.result()
            self._feeding.remove(stopped)
            log.warning("%s", stopped.exception())
        if self._local:
            self._local.check()


@contextmanager
def serve(catalogue: Catalogue, options: ServeOptions, connection: Connection) -> Iterator[Session]:
    """Serve campaigns for the length of a `with` block.

    Closed campaigns are reopened. If the session fails to start, they are closed again.
    """
    with campaigns.claim(catalogue, options.campaigns), ExitStack() as stack:
        reopened = [campaigns.reopen(catalogue, each) for each in options.campaigns]
        try:
            session = _start(catalogue, replace(options, campaigns=reopened), connection, stack)
        except BaseException:
            for campaign in options.campaigns:
                if campaign.closed:
                    campaigns.close(catalogue, campaign)
            raise
        yield session


def _start(
    catalogue: Catalogue, options: ServeOptions, connection: Connection, stack: ExitStack
) -> Session:
    """Start Label Studio, the backend and the feeders. The stack stops them, in reverse order."""
    secret = Secret(catalogue.folder)
    address = connection.address()
    archive = Archive(catalogue, options.cluster)
    media = Media(catalogue, secret, address)
    warming = stack.enter_context(ThreadPoolExecutor(1)).submit(spectrograms.warm_up)
    listener = stack.enter_context(connection.listen())
    if connection.url:
        local, client = None, connection.team_client()
    else:
        local = stack.enter_context(
            running(catalogue.folder, connection.studio_port, connection.share)
        )
        client = local.client()
    stack.enter_context(closing(client))

    threshold = THRESHOLD if options.threshold is None else options.threshold
    prelabellers = {
        project: _prelabeller(catalogue, client, project, threshold) for project in options.prelabel
    }
    feeders = {}
    for campaign in options.campaigns:
        project = open_project(catalogue, client, campaign)
        if options.restore_screen:
            restore_screen(client, project)
        queue = QuestionQueue(plans.for_campaign(catalogue, campaign), archive)
        stack.enter_context(closing(queue))
        feeders[project.studio_id] = Feeder(client, project, media, queue)
    backend = BackendState(
        catalogue=catalogue,
        archive=archive,
        secret=secret,
        media=media,
        feeders=feeders,
        prelabellers=prelabellers,
    )
    stack.enter_context(serving(create_app(backend), listener))
    if connection.public_url:
        check_public_url(address, secret)

    warming.result()
    threads = stack.enter_context(ThreadPoolExecutor(len(feeders) or 1, "feeder"))
    feeding = set()
    for feeder in feeders.values():
        feeder.prepare()
        stack.callback(feeder.stop)
        feeding.add(threads.submit(feeder.run))
    stack.enter_context(syncing_other_campaigns(catalogue, client, media, options.campaigns))
    _register_backend(client, backend, address)
    if local and not connection.share:
        _warn_of_unshared_teams(options.campaigns)
    invitation = None
    if connection.share:
        invitation = urljoin(client.url, client.get("invite")["invite_url"])
    running_campaigns = [
        _running_campaign(client, feeder, address, secret) for feeder in feeders.values()
    ]
    return Session(
        server=client.url,
        campaigns=running_campaigns,
        invitation=invitation,
        _local=local,
        _feeding=feeding,
    )


def _prelabeller(
    catalogue: Catalogue, client: Client, project: int, threshold: float
) -> Prelabeller:
    try:
        return Prelabeller(catalogue, client, project, threshold)
    except StudioError as error:
        if error.status != 404:
            raise
        raise CallsiftError(
            f"{client.url} has no project {project}. Its number follows /projects/ in its address."
        ) from error


def _register_backend(client: Client, backend: BackendState, address: str) -> None:
    """Register the backend with each project. Only pre-labelling needs that to succeed."""
    for project in backend.prelabellers:
        reachability = register(client, project, address, backend.secret)
        if reachability != Reachability.CONNECTED:
            raise CallsiftError(
                f"{reachability.describe(address)}. Pre-labelling needs it to call the backend: "
                f"give an address that it will call with {option('public_url')}."
            )
    outcomes = {register(client, project, address, backend.secret) for project in backend.feeders}
    for reachability in outcomes - {Reachability.CONNECTED}:
        log.log(
            logging.INFO if reachability == Reachability.REFUSED else logging.WARNING,
            "%s. Labelling still works: callsift asks it for verdicts every second. Annotators' "
            "browsers must be able to reach that address.",
            reachability.describe(address),
        )


def _warn_of_unshared_teams(served: Sequence[Campaign]) -> None:
    for campaign in served:
        if campaign.team.annotators > 1:
            log.warning(
                "%s asks %d people about a clip, and each needs a login of their own. To invite "
                f"colleagues, run this again with {option('share')} and this machine's address.",
                campaign.name,
                campaign.team.annotators,
            )


def _running_campaign(
    client: Client, feeder: Feeder, address: str, secret: Secret
) -> RunningCampaign:
    """Link a campaign's report from its project, and return the campaign as users see it."""
    campaign, project = feeder.plan.campaign, feeder.project
    report_url = f"{address}/report/{campaign.id}/{secret.sign(f'report/{campaign.id}')}"
    link_report(client, project, report_url)
    url = f"{client.url}/projects/{project.studio_id}/data?labeling=1"
    return RunningCampaign(
        name=campaign.name,
        project=project.studio_id,
        url=url,
        report_url=report_url,
        _plan=feeder.plan,
    )
