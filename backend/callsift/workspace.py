"""The public API: a method for each command, on one workspace.

What is slow to import is imported by the methods that need it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from callsift.core.campaigns import Campaign, PlanOptions, Team
from callsift.core.cluster import Cluster
from callsift.core.errors import CallsiftError
from callsift.core.files import output_file
from callsift.core.framing import Framing
from callsift.core.nouns import Example, Site, Target
from callsift.core.option_names import command, option
from callsift.core.options import (
    BACKEND_PORT,
    DEFAULT_PLAN,
    STUDIO_PORT,
    Device,
    Format,
    GroupKey,
    Layout,
    Metric,
    PlanName,
    RichnessUnit,
    Split,
    parse_choice,
    whole_number,
)
from callsift.core.selection import Hours, Selection
from callsift.core.text import checked_name, quoted_list
from callsift.embedding import examples, inventory, pipeline, reembedding, settings
from callsift.embedding.discovery import FoundFiles, discover_audio, existing_path
from callsift.embedding.examples import Excerpt
from callsift.embedding.inventory import RecordingStatus, SiteStatus
from callsift.embedding.options import EmbedOptions, EmbedResult, OnProgress
from callsift.embedding.site_assignment import SiteOptions
from callsift.encoders import Encoder, encoder_named
from callsift.formats import sites as site_table
from callsift.importing.embeddings import sources as embedding_sources
from callsift.importing.embeddings.importer import ImportedEmbeddings, import_embeddings
from callsift.importing.labels import sources as label_sources
from callsift.importing.labels.importer import (
    ANNOTATOR,
    ImportedLabels,
    LabelImportOptions,
    import_labels,
)
from callsift.importing.sites import import_sites
from callsift.importing.targets import import_targets
from callsift.store import campaigns, maintenance, targets, verdicts
from callsift.store import examples as stored_examples
from callsift.store.catalogue import Catalogue
from callsift.store.maintenance import Problem

if TYPE_CHECKING:
    from pandas import DataFrame

    from callsift.analysis.simulation import SimulatedVerdict
    from callsift.learning.search import Match
    from callsift.learning.state import StoredTargetState
    from callsift.learning.status import AnnotatorStatus, CampaignStatus, Status, TargetStatus
    from callsift.studio.session import Session

StrPath = str | PathLike[str]
Names = str | Sequence[str]


class Workspace:
    """A folder of embeddings, targets and verdicts. It is created when it is first written to.

    Use it in a `with` block, or call `close`. Anything that the caller can put right is raised as
    `CallsiftError`, and messages go to the `callsift` logger.

    Args:
        path: The workspace's folder.
        scheduler: The address of a Dask scheduler, on which to embed and to run full scans.
    """

    def __init__(self, path: StrPath, *, scheduler: str | None = None) -> None:
        self.path = Path(path).expanduser().resolve()
        self._scheduler = scheduler
        self._resources = ExitStack()
        self._opened: Catalogue | None = None
        self._connected: Cluster | None = None

    # Recordings

    def embed(
        self,
        *paths: StrPath,
        jobs: int | None = None,
        model: str | None = None,
        overlap: float | None = None,
        speed: float | None = None,
        hours: str | None = None,
        device: Device = "cpu",
        site: str | None = None,
        site_pattern: str | None = None,
        timezone: str | None = None,
        clock: str | None = None,
        on_progress: OnProgress = lambda share: None,
    ) -> EmbedResult:
        """Make recordings searchable. Only new ones are embedded.

        Calling it again with a site, a time zone or a clock corrects what is already embedded.

        Args:
            paths: Recordings, or folders of them at any depth.
            jobs: The cores to use; all by default.
            model: For a new workspace, an encoder's name or a .toml file that describes one.
            overlap: For a new workspace, the seconds that each segment shares with the next.
            speed: For a new workspace, a factor: 0.1 slows bats down ten times.
            hours: Embed only these local hours, like "18:00-06:00".
            device: Where the encoder runs.
            site: The site that all these recordings are from.
            site_pattern: Where paths give the site, like "{site}_*" or "*/{site}/*".
            timezone: The sites' time zone, like "Australia/Brisbane".
            clock: What a time without an offset is in: "local", "utc", or like "UTC+10".
            on_progress: Called with the share that is done, from 0 to 1.

        Returns:
            How much was embedded, and the files that could not be read.
        """
        encoder, framing = self.settings(model, overlap, speed)
        site_options = SiteOptions.parse(site, site_pattern, timezone, clock)
        options = EmbedOptions(
            hours=Hours.parse(hours) if hours else None,
            device=parse_choice(Device, device, "device"),
            site_options=site_options,
            found=discover_audio([Path(path) for path in paths]),
            jobs=jobs,
            cluster=self._cluster,
            on_progress=on_progress,
        )
        encode = encoder.load("cpu" if options.cluster else options.device)
        return pipeline.embed(self._create(encoder, framing), encode, options)

    def recordings(self) -> list[RecordingStatus]:
        """Return every file that `embed` has met, with its site, start time and state."""
        return inventory.recording_statuses(self._catalogue)

    def sites(self) -> list[SiteStatus]:
        """Return each site that has recordings or a position, with its hours and dates."""
        return inventory.site_statuses(self._catalogue)

    # Imports

    def import_sites(self, path: StrPath) -> list[Site]:
        """Set sites' positions, time zones and regions. An empty cell changes nothing.

        Args:
            path: A CSV or xlsx table with a `site` column.

        Returns:
            The sites, as the table describes them.
        """
        sites = site_table.read(existing_path(Path(path)))
        import_sites(self._create(*self.settings()), sites)
        return sites

    def import_targets(self, path: StrPath) -> tuple[list[str], list[str]]:
        """Set the taxa, groups and instructions of targets that have been added.

        Args:
            path: A CSV or xlsx table with a `target` column.

        Returns:
            The names that were described, and those that match no target.
        """
        return import_targets(self._catalogue, existing_path(Path(path)))

    def import_labels(
        self,
        path: StrPath | DataFrame,
        *,
        target: str | None = None,
        labels: Names = (),
        recording: StrPath | None = None,
        exhaustive: bool = False,
        trust_detections: bool = False,
        min_confidence: float | None = None,
        annotator: str = ANNOTATOR,
        skip_missing: bool = False,
    ) -> ImportedLabels:
        """Turn labels that you already have into verdicts: all of them, or none.

        Args:
            path: A table, a folder of tables or of sorted clips, or a DataFrame with a table's
                columns. A DataFrame's relative paths start from the current folder.
            target: Import only this target. A table without labels is all of it.
            labels: What the table calls that target, if not by its name.
            recording: The audio, if the table neither names it nor is named after it.
            exhaustive: Make the rest of the named recordings negative.
            trust_detections: Take a machine's unreviewed rows as positive.
            min_confidence: Trust only the rows from this confidence up.
            annotator: Whose verdicts these are, unless the table says.
            skip_missing: Pass over rows on recordings that are not embedded.

        Returns:
            How many verdicts were read and how many were new, and the rows that were left.
        """
        if min_confidence is not None and not trust_detections:
            raise CallsiftError(
                f"{option('min_confidence')} needs {option('trust_detections', True)}."
            )
        options = LabelImportOptions(
            target=self._target(target) if target else None,
            labels=[labels] if isinstance(labels, str) else labels,
            exhaustive=exhaustive,
            trust_above=(min_confidence or 0) if trust_detections else None,
            annotator=checked_name(annotator, "person"),
            skip_missing=skip_missing,
        )
        given = Path(path) if isinstance(path, str | PathLike) else path
        audio = Path(recording) if recording else None
        source, rows = label_sources.gather(self._catalogue, given, audio, options)
        return import_labels(self._catalogue, rows, source, options)

    def import_embeddings(
        self,
        path: StrPath,
        *,
        audio: StrPath | None = None,
        model: str | None = None,
        overlap: float | None = None,
        speed: float | None = None,
        site: str | None = None,
        site_pattern: str | None = None,
        timezone: str | None = None,
        clock: str | None = None,
        on_progress: OnProgress = lambda share: None,
    ) -> ImportedEmbeddings:
        """Take BirdNET-Analyzer's, perch-hoplite's or .npy embeddings, instead of making them.

        Args:
            path: A file, a database's folder, or a folder of files.
            audio: The folder where their recordings are now.
            model, overlap, speed: What they were made with. A new workspace works out the last two.
            site, site_pattern, timezone, clock, on_progress: These are as in `embed`.

        Returns:
            How many segments were new, and how many recordings have no audio.
        """
        site_options = SiteOptions.parse(site, site_pattern, timezone, clock)
        folder = existing_path(Path(audio)) if audio else None
        encoder, _ = self.settings(model)
        sources = embedding_sources.find(Path(path), encoder)
        if not self.exists() or not self._catalogue.has_segments():
            overlap, speed = embedding_sources.infer_overlap_and_speed(
                sources, encoder, overlap, speed
            )
        encoder, framing = self.settings(model, overlap, speed)
        encode = encoder.load()
        catalogue = self._create(encoder, framing)
        return import_embeddings(catalogue, encode, sources, folder, site_options, on_progress)

    # Targets

    def add(self, target: str, *clips: StrPath) -> list[Excerpt]:
        """Add examples of a call, and create its target if that is new.

        Args:
            target: A name for the call.
            clips: Each is a file, "FILE@SECONDS" for the part that starts there, or a folder.

        Returns:
            The part of each file that was taken, for the examples that were new.
        """
        return self._add({target: clips})[target]

    def add_folder(self, folder: StrPath) -> dict[str, list[Excerpt]]:
        """Add a target for each subfolder of `folder`, and return each one's new examples."""
        return self._add(examples.clips_by_target(Path(folder)))

    def targets(self, group: str | None = None) -> list[str]:
        """Return the names of all targets, or of those in `group`."""
        return [target.name for target in targets.in_group(self._catalogue, group)]

    def target(self, name: str) -> TargetStatus:
        """Return the counts of examples, verdicts and labels of the target with this `name`."""
        from callsift.learning import status

        return status.of_target(self._catalogue, self._target(name))

    def examples(self, target: str) -> list[Example]:
        """Return the examples of `target`, oldest first."""
        return stored_examples.of(self._catalogue, self._target(target))

    def describe(
        self,
        target: str,
        *,
        taxon: str | None = None,
        group: str | None = None,
        instructions: str | None = None,
    ) -> None:
        """Set a target's details. None keeps a detail as it is, and empty text clears it.

        Args:
            target: The target's name.
            taxon: Its species. Richness counts each taxon once.
            group: Its group, like "frogs".
            instructions: What annotators should listen for.
        """
        targets.describe(self._catalogue, self._target(target), taxon, group, instructions)

    def rename(self, target: str, name: str, *, example: str | None = None) -> None:
        """Rename a target, or one of its examples.

        Args:
            target: The target's present name.
            name: The new name.
            example: The number or name of the example to rename, instead of the target.
        """
        catalogue, found = self._catalogue, self._target(target)
        if example is None:
            targets.rename(catalogue, found, name)
        else:
            chosen = stored_examples.named(catalogue, found, example)
            stored_examples.rename(catalogue, chosen, name)

    def remove(self, target: str, *, example: str | None = None) -> None:
        """Hide a target, or one of its examples. Adding it again brings its verdicts back.

        Args:
            target: The target's name.
            example: The number or name of the example to remove, instead of the target.
        """
        catalogue, found = self._catalogue, self._target(target)
        if example is None:
            with campaigns.claim(catalogue, campaigns.asking_about(catalogue, found)):
                targets.remove(catalogue, found)
        else:
            chosen = stored_examples.named(catalogue, found, example)
            stored_examples.remove(catalogue, found, chosen)

    def search(
        self,
        *names: str,
        top: int | None = None,
        metric: Metric | None = None,
        round: int | None = None,
        per: str | Sequence[GroupKey] = (),
        site: Names = (),
        region: Names = (),
        since: str | date | None = None,
        until: str | date | None = None,
        hours: str | None = None,
    ) -> list[Match]:
        """List the segments that are most like a target.

        They are ranked by its recogniser once it has labels, and until then by its examples.

        Args:
            names: The targets.
            top: How many to list: 100 by default, or 1 from each group.
            metric: Rank by this distance to the examples, even if there are labels.
            round: Use an earlier round.
            per: Rank each group apart, like "site" or ["site", "night"].
            site: Only this site, or these sites.
            region: Only this region, or these regions.
            since: Only from this local date.
            until: Only up to this local date, which is included.
            hours: Only these local hours, like "18:00-06:00".

        Returns:
            The segments, group by group, with the best first.
        """
        from callsift.learning import plans
        from callsift.learning.search import search

        where = Selection.parse(site, region, since, until, hours)
        options = PlanOptions.parse("best", where, metric=metric, round=round, per=per, top=top)
        return search(
            self._catalogue, self._targets(names), plans.completed(options), self._cluster
        )

    # Campaigns

    def plan(
        self,
        *names: str,
        plan: PlanName = DEFAULT_PLAN,
        metric: Metric | None = None,
        round: int | None = None,
        per: str | Sequence[GroupKey] = (),
        top: int | None = None,
        give_up: int | None = None,
        size: int | None = None,
        name: str | None = None,
        annotators: int | None = None,
        fraction: float | None = None,
        site: Names = (),
        region: Names = (),
        since: str | date | None = None,
        until: str | date | None = None,
        hours: str | None = None,
    ) -> CampaignStatus:
        """Create a campaign, or find the one that has these targets and options.

        Args:
            names: The targets.
            plan: The rule for what to ask next.
            metric: How nearness to an example is measured.
            round: For "best" and "audit", rank by an earlier round.
            per: For "best" and "presence", the groups, like "site,night".
            top: For "best", the clips from each group.
            give_up: For "presence", the clips to try in a group; 20 by default.
            size: For "audit", the clips of each target; 300 by default.
            name: A name for the campaign. A new name starts a new campaign.
            annotators: How many people are asked about each clip.
            fraction: The share of the clips that go to that many people.
            site, region, since, until, hours: These limit the archive, as in `search`.

        Returns:
            The campaign's name and progress. `serve` puts it into Label Studio.
        """
        from callsift.learning import plans, status

        options = PlanOptions.parse(
            plan,
            Selection.parse(site, region, since, until, hours),
            metric=metric,
            round=round,
            per=per,
            top=top,
            give_up=give_up,
            size=size,
        )
        campaign = self._campaign(names, options, name, Team.parse(annotators, fraction))
        reopened = campaigns.reopen(self._catalogue, campaign)
        return status.of_campaign(plans.for_campaign(self._catalogue, reopened))

    def serve(
        self,
        *names: str,
        prelabel: Sequence[int] = (),
        threshold: float | None = None,
        restore_screen: bool = False,
        url: str | None = None,
        token: str | None = None,
        port: int = BACKEND_PORT,
        studio_port: int = STUDIO_PORT,
        share: str | None = None,
        host: str | None = None,
        public_url: str | None = None,
    ) -> AbstractContextManager[Session]:
        """Serve campaigns in Label Studio, for the length of a `with` block.

        Args:
            names: The campaigns; by default, all that are open.
            prelabel: Also mark calls in these projects of your own, given by their numbers.
            threshold: For `prelabel`, the least confidence to mark; 0.5 by default.
            restore_screen: Undo any edits to the labelling screen.
            url: Your team's Label Studio. Without it, a local one is started.
            token: Your token there; by default, the variable LABEL_STUDIO_API_KEY.
            port: The port that serves the clips and the ML backend.
            studio_port: The local Label Studio's port.
            share: This machine's address, at which to open the local Label Studio to colleagues.
            host: The address that the backend listens on.
            public_url: Where browsers and Label Studio reach the backend, if through a proxy.

        Returns:
            A context manager. Its `Session` has the link and the login.
        """
        from callsift.studio.connection import Connection
        from callsift.studio.session import ServeOptions, serve

        connection = Connection(url, token, port, studio_port, share, host, public_url)
        chosen = campaigns.to_serve(self._catalogue, names, may_be_none=bool(prelabel))
        options = ServeOptions(chosen, prelabel, threshold, restore_screen, self._cluster)
        connection.check()
        # With a connection of its own, it notices what this object writes, as it does any other's.
        catalogue = self._resources.enter_context(closing(Catalogue.open(self.path)))
        return serve(catalogue, options, connection)

    def label(
        self,
        *names: str,
        plan: PlanName = DEFAULT_PLAN,
        metric: Metric | None = None,
        round: int | None = None,
        per: str | Sequence[GroupKey] = (),
        top: int | None = None,
        give_up: int | None = None,
        size: int | None = None,
        name: str | None = None,
        annotators: int | None = None,
        fraction: float | None = None,
        site: Names = (),
        region: Names = (),
        since: str | date | None = None,
        until: str | date | None = None,
        hours: str | None = None,
        restore_screen: bool = False,
        url: str | None = None,
        token: str | None = None,
        port: int = BACKEND_PORT,
        studio_port: int = STUDIO_PORT,
        share: str | None = None,
        host: str | None = None,
        public_url: str | None = None,
    ) -> AbstractContextManager[Session]:
        """Create or resume a campaign, and serve it for the length of a `with` block.

        Args:
            names: The targets.
            plan, metric, round, per, top, give_up, size: These choose the clips, as in `plan`.
            name, annotators, fraction: These are as in `plan` too.
            site, region, since, until, hours: These limit the archive, as in `search`.
            restore_screen, url, token, port, studio_port: These are as in `serve`.
            share, host, public_url: These are as in `serve` too.

        Returns:
            A context manager. Its `Session` has the link and the login.
        """
        from callsift.studio.connection import Connection

        options = PlanOptions.parse(
            plan,
            Selection.parse(site, region, since, until, hours),
            metric=metric,
            round=round,
            per=per,
            top=top,
            give_up=give_up,
            size=size,
        )
        team = Team.parse(annotators, fraction)
        # What can fail is tried before a list is frozen.
        self._targets(names)
        Connection(url, token, port, studio_port, share, host, public_url).check()
        return self.serve(
            self._campaign(names, options, name, team).name,
            restore_screen=restore_screen,
            url=url,
            token=token,
            port=port,
            studio_port=studio_port,
            share=share,
            host=host,
            public_url=public_url,
        )

    def close_campaign(self, name: str) -> None:
        """Stop `serve` from serving the campaign with this `name`. Its verdicts stay."""
        campaign = campaigns.named(self._catalogue, name)
        with campaigns.claim(self._catalogue, [campaign]):
            campaigns.close(self._catalogue, campaign)

    def simulate(
        self,
        target: str,
        *,
        truth: StrPath,
        verdicts: int,
        plan: PlanName = DEFAULT_PLAN,
        noise: float = 0,
        seed: int = 0,
        metric: Metric | None = None,
    ) -> list[SimulatedVerdict]:
        """Try a plan against labels that you already have. Nothing is changed.

        Args:
            target: The target, which starts from its examples alone.
            truth: A table of known labels. Only the recordings that it names are searched.
            verdicts: How many to give.
            plan: Either "build" or "find".
            noise: The chance that each verdict is wrong.
            seed: Decides which are wrong.
            metric: How nearness to an example is measured.

        Returns:
            What was asked and answered, in order. A segment that is asked again is listed again.
        """
        from callsift.analysis.simulation import simulate_against_truth

        options = PlanOptions.parse(plan, Selection(), metric=metric)
        return simulate_against_truth(
            self._catalogue, self._target(target), Path(truth), verdicts, noise, int(seed), options
        )

    def status(self) -> Status:
        """Return the counts of recordings and verdicts, and how far each campaign is."""
        from callsift.learning import status

        return status.of_workspace(self._catalogue)

    def annotators(self) -> list[AnnotatorStatus]:
        """Return each annotator's verdicts, time and agreement with the others."""
        from callsift.learning import status

        return status.of_annotators(self._catalogue, targets.every(self._catalogue))

    def leave_out(self, annotator: str) -> None:
        """Make no labels from the verdicts of `annotator`, until `let_in`. They are kept."""
        verdicts.set_annotator_counts(self._catalogue, annotator, counts=False)

    def let_in(self, annotator: str) -> None:
        """Count the verdicts of `annotator` again."""
        verdicts.set_annotator_counts(self._catalogue, annotator, counts=True)

    # Results

    def detections(
        self,
        *names: str,
        threshold: float | None = None,
        merge: bool = False,
        confirmed: bool = False,
        round: int | None = None,
        site: Names = (),
        region: Names = (),
        since: str | date | None = None,
        until: str | date | None = None,
        hours: str | None = None,
    ) -> DataFrame:
        """List what people confirmed, and what the recogniser predicts and nobody rejected.

        Args:
            names: The targets.
            threshold: The least confidence of a prediction; by default 0.5, the best known.
            merge: Join adjacent detections that have the same label.
            confirmed: Keep only what people labelled positive.
            round: Use an earlier round, with the verdicts that there were then.
            site, region, since, until, hours: These limit the archive, as in `search`.

        Returns:
            The columns target, file, start_s, end_s, site, time, score, confidence and label.
        """
        from callsift import frames
        from callsift.exporting.request import Query

        where, states = (
            Selection.parse(site, region, since, until, hours),
            self._states(names, round),
        )
        return frames.of_detections(
            Query(self._catalogue, states, where, threshold, merge, confirmed)
        )

    def labels(self, *names: str, round: int | None = None) -> DataFrame:
        """List every verdict, with who gave it and when.

        Args:
            names: The targets.
            round: List only the verdicts that there were at this round.

        Returns:
            The columns of `export labels`, which `import_labels` reads back whole.
        """
        from callsift import frames
        from callsift.exporting.request import Query

        return frames.of_labels(Query(self._catalogue, self._states(names, round)))

    def accuracy(
        self, target: str, *, audit: str | None = None, round: int | None = None
    ) -> DataFrame:
        """Estimate precision and recall in the archive at every threshold, from an audit.

        Args:
            target: The target's name.
            audit: The audit to use; by default, the newest that has enough verdicts.
            round: Use only the verdicts that there were at this round.

        Returns:
            A row for each threshold, the strictest first. Precision and recall each have a 95%
            interval, in the columns that end in "from" and "to". The thresholds hold for the round
            that was audited, which is `attrs["round"]`.
        """
        from callsift import frames

        [state] = self._states([target], round)
        return frames.of_accuracy(self._catalogue, state, audit)

    def occurrence(
        self, target: str, *, campaign: str | None = None, round: int | None = None
    ) -> DataFrame:
        """Say at which sites people confirmed a target, and on what share of the occasions.

        Args:
            target: The target's name.
            campaign: The "best" campaign that rates come from, if there are several.
            round: Use only the verdicts that there were at this round.

        Returns:
            The report's table of sites. It has rates only if a "best" campaign asked about each
            site and occasion.
        """
        from callsift import frames

        [state] = self._states([target], round)
        return frames.of_occurrence(self._catalogue, state, campaign)

    def richness(
        self, *names: str, per: RichnessUnit = "site", campaign: str | None = None
    ) -> DataFrame:
        """Count the taxa that people confirmed in a "best" campaign.

        Args:
            names: The targets; by default, all of them.
            per: Count at each site, average over each region's sites, or count in each month.
            campaign: The "best" campaign, if there are several.

        Returns:
            The report's table, with a row for each unit and group. The group "all" is the total.
        """
        from callsift import frames

        unit, states = parse_choice(RichnessUnit, per, "per"), self._states(names or self.targets())
        return frames.of_richness(self._catalogue, states, campaign, unit)

    def report(
        self,
        *names: str,
        out: StrPath,
        campaign: str | None = None,
        audit: str | None = None,
        threshold: float = 0.5,
        precision: float | None = None,
        split: Split = "night",
        round: int | None = None,
    ) -> Path:
        """Write precision, recall, occupancy and richness as one HTML file.

        Args:
            names: The targets.
            out: The file to write.
            campaign: The "best" campaign that rates come from, if there are several.
            audit: The audit to use; by default, the newest that has enough verdicts.
            threshold: The least confidence of a prediction, in the figures of activity.
            precision: Also find the threshold for this precision.
            split: What the 70:30 split keeps on one side.
            round: Use an earlier round, with the verdicts that there were then.

        Returns:
            The folder beside the file, which has each table and figure as a file of its own.
        """
        from callsift.reporting import page
        from callsift.reporting.report import Report, ReportOptions

        path = output_file(Path(out).expanduser(), ".html", ".htm")
        options = ReportOptions(
            campaign, audit, threshold, precision, parse_choice(Split, split, "split")
        )
        report = Report(self._catalogue, self._states(names, round), options)
        return page.write(path, report.title, report.sections())

    def export(
        self,
        format: Format,
        *names: str,
        out: StrPath,
        threshold: float | None = None,
        merge: bool = False,
        confirmed: bool = False,
        layout: Layout | None = None,
        campaign: str | None = None,
        round: int | None = None,
        site: Names = (),
        region: Names = (),
        since: str | date | None = None,
        until: str | date | None = None,
        hours: str | None = None,
    ) -> str:
        """Write detections, labels, clips, survey tables or the recogniser for other programs.

        An option that the format does not use is an error.

        Args:
            format: What to write.
            names: The targets. "embeddings" needs none.
            out: A file, or a folder for the formats of several files.
            threshold, merge, confirmed, round: These are as in `detections`.
            layout: For "clips": with "birdnet", the folders are BirdNET-Analyzer's for training.
            campaign: For "history" and "geojson": the "best" campaign, if there are several.
            site, region, since, until, hours: These limit the archive, as in `search`.

        Returns:
            A line that says what was written, and by which round and threshold.
        """
        from callsift.exporting import ExportRequest, export

        kind = parse_choice(Format, format, "format")
        request = ExportRequest(
            self._catalogue,
            states=[] if kind == "embeddings" and not names else self._states(names, round),
            selection=Selection.parse(site, region, since, until, hours),
            threshold=threshold,
            merge=merge,
            confirmed=confirmed,
            out=Path(out).expanduser(),
            layout=layout and parse_choice(Layout, layout, "layout"),
            campaign=campaign,
            round=round,
        )
        return export(kind, request)

    # The workspace itself

    def check(self) -> list[Problem]:
        """Verify the catalogue and every embedding, and return each problem with its remedy."""
        return list(maintenance.check(self._catalogue))

    def mend(self) -> int:
        """Forget damaged embeddings so that `embed` makes them again, and return their number."""
        return maintenance.mend(self._catalogue)

    def backup(self, folder: StrPath) -> None:
        """Copy the workspace into a new or empty `folder`. People can go on labelling meanwhile."""
        maintenance.back_up(self._catalogue, Path(folder).expanduser().resolve())

    def reembed(
        self,
        folder: StrPath,
        *,
        model: str | None = None,
        overlap: float | None = None,
        speed: float | None = None,
        hours: str | None = None,
        jobs: int | None = None,
        device: Device = "cpu",
        on_progress: OnProgress = lambda share: None,
    ) -> EmbedResult:
        """Embed again into a new workspace that has the same sites, targets and verdicts.

        Args:
            folder: A new or empty folder. If a run was stopped, the same folder resumes it.
            model, overlap, speed: The new workspace's; by default, this one's.
            hours, jobs, device, on_progress: These are as in `embed`.

        Returns:
            How much was embedded, and the files that could not be read.
        """
        old, earlier = self._catalogue, self._catalogue.framing
        encoder = encoder_named(model) if model else old.encoder
        framing = encoder.framing(
            earlier.overlap if overlap is None else overlap, speed or earlier.speed
        )
        options = EmbedOptions(
            FoundFiles(),
            jobs,
            hours=Hours.parse(hours) if hours else None,
            device=parse_choice(Device, device, "device"),
            cluster=self._cluster,
            on_progress=on_progress,
        )
        new = Path(folder).expanduser().resolve()
        return reembedding.reembed(old, new, encoder, framing, options)

    def settings(
        self, model: str | None = None, overlap: float | None = None, speed: float | None = None
    ) -> tuple[Encoder, Framing]:
        """Return the encoder and the framing that `embed` would use.

        Args:
            model, overlap, speed: These are as in `embed`. They must agree with what is embedded.
        """
        return settings.resolve(self._catalogue if self.exists() else None, model, overlap, speed)

    def exists(self) -> bool:
        """Say whether the workspace has been created."""
        return Catalogue.exists(self.path)

    def close(self) -> None:
        """Release the workspace's files and its cluster. Any later call opens them again."""
        self._resources.close()
        self._opened = self._connected = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _catalogue(self) -> Catalogue:
        if not self._opened:
            self._opened = self._resources.enter_context(closing(Catalogue.open(self.path)))
        return self._opened

    @property
    def _cluster(self) -> Cluster | None:
        if self._scheduler and not self._connected:
            self._connected = self._resources.enter_context(closing(Cluster(self._scheduler)))
        return self._connected

    def _create(self, encoder: Encoder, framing: Framing) -> Catalogue:
        Catalogue.create(self.path, encoder, framing)
        settings.save(self._catalogue, encoder, framing)
        return self._catalogue

    def _target(self, name: str) -> Target:
        return targets.named(self._catalogue, name)

    def _targets(self, names: Sequence[str]) -> list[Target]:
        if not all(isinstance(name, str) for name in names):
            raise CallsiftError(
                "Give each target as an argument of its own. For a list, write *names."
            )
        if not names and self.targets():
            raise CallsiftError(f"Name at least one target, from {quoted_list(self.targets())}.")
        if not names:
            raise CallsiftError(
                f"There are no targets yet. Run: {command('add', 'TARGET', 'EXAMPLE')}"
            )
        return list(dict.fromkeys(map(self._target, names)))

    def _states(self, names: Sequence[str], round: int | None = None) -> list[StoredTargetState]:
        from callsift.learning.search import target_states

        number = whole_number(round, "round")
        return target_states(self._catalogue, self._targets(names), number, self._cluster)

    def _campaign(
        self, names: Sequence[str], options: PlanOptions, name: str | None, team: Team | None
    ) -> Campaign:
        from callsift.learning import plans
        from callsift.learning.campaigns import open_campaign

        chosen, options = self._targets(names), plans.completed(options)
        return open_campaign(self._catalogue, chosen, options, name, team, self._cluster)

    def _add(self, clips: Mapping[str, Sequence[StrPath]]) -> dict[str, list[Excerpt]]:
        encoder, framing = self.settings()
        excerpts = {name: examples.excerpts(name, its, framing) for name, its in clips.items()}
        encode = encoder.load()
        return examples.add(self._create(encoder, framing), encode, excerpts)
