"""The public API: the command line's verbs, on one workspace."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from callsift.core.campaigns import PlanOptions, Team
from callsift.core.cluster import Cluster
from callsift.core.errors import CallsiftError
from callsift.core.files import output_file
from callsift.core.framing import Framing
from callsift.core.nouns import Example, Site, Target
from callsift.core.option_names import worded
from callsift.core.options import DEFAULT_PLAN, Device, Format, Layout, Split, parse_choice
from callsift.core.selection import Hours, Selection
from callsift.core.text import checked_name
from callsift.embedding import examples, inventory, pipeline, reembedding, settings
from callsift.embedding.discovery import FoundFiles, discover_audio, existing_path
from callsift.embedding.examples import Excerpt
from callsift.embedding.options import EmbedOptions, EmbedResult, OnProgress
from callsift.embedding.site_assignment import SiteOptions
from callsift.encoders import Encoder, encoder_named
from callsift.formats import sites as site_table
from callsift.importing import sites as site_importer
from callsift.importing import targets as target_importer
from callsift.importing.embeddings import importer as embedding_importer
from callsift.importing.embeddings import sources as embedding_sources
from callsift.importing.labels import importer as label_importer
from callsift.importing.labels import sources as label_sources
from callsift.store import campaigns, maintenance, targets, verdicts
from callsift.store import examples as stored_examples
from callsift.store.catalogue import Catalogue

if TYPE_CHECKING:  # slow to import, and only some verbs need them
    from callsift.analysis.simulation import SimulatedVerdict
    from callsift.learning.search import Match
    from callsift.learning.status import AnnotatorStatus, CampaignStatus, Status, TargetStatus
    from callsift.studio.session import Session

StrPath = str | PathLike[str]


class Place(TypedDict, total=False):
    """Where and when recordings were made. Giving it again corrects them."""

    site: str | None
    site_pattern: str | None
    timezone: str | None
    clock: str | None


class Where(TypedDict, total=False):
    """A part of the archive."""

    site: str | Sequence[str]
    region: str | Sequence[str]
    since: str | date | None
    until: str | date | None
    hours: str | None


class Server(TypedDict, total=False):
    """Where Label Studio is, and how the backend is reached."""

    url: str | None
    token: str | None
    port: int
    studio_port: int
    share: str | None
    host: str | None
    public_url: str | None


class Workspace:
    """A folder of embeddings, targets and verdicts. It is created when first written to."""

    def __init__(self, path: StrPath, *, scheduler: str | None = None) -> None:
        """With the address of a Dask scheduler, embedding and full scans run on its cluster."""
        self.path = Path(path).expanduser().resolve()
        self._scheduler = scheduler
        self._opened: Catalogue | None = None
        self._connected: Cluster | None = None

    def embed(
        self,
        *paths: StrPath,
        jobs: int | None = None,
        model: str | None = None,
        overlap: float | None = None,
        speed: float | None = None,
        hours: str | None = None,
        device: str = "cpu",
        on_progress: OnProgress = lambda share: None,
        **place: Unpack[Place],
    ) -> EmbedResult:
        """Embed what is new under these files and folders, on all cores unless `jobs` is given."""
        encoder, framing = self.settings(model, overlap, speed)
        site_options, wanted = SiteOptions.parse(**place), Hours.parse(hours) if hours else None
        found = discover_audio([Path(path) for path in paths])
        order = EmbedOptions(
            found,
            jobs,
            site_options,
            wanted,
            device=parse_choice(Device, device, "device"),
            cluster=self._cluster,
            on_progress=on_progress,
        )
        encode = encoder.load("cpu" if self._scheduler else order.device)
        return pipeline.embed(self._created(encoder, framing), encode, order)

    def import_embeddings(
        self,
        path: StrPath,
        *,
        audio: StrPath | None = None,
        model: str | None = None,
        overlap: float | None = None,
        speed: float | None = None,
        on_progress: OnProgress = lambda share: None,
        **place: Unpack[Place],
    ) -> embedding_importer.ImportedEmbeddings:
        """Take in BirdNET-Analyzer's, perch-hoplite's or .npy embeddings."""
        site_options, folder = (
            SiteOptions.parse(**place),
            existing_path(Path(audio)) if audio else None,
        )
        encoder, _ = self.settings(model)
        found = embedding_sources.find(Path(path), encoder)
        if not self.exists() or not self._catalogue.has_segments():
            overlap, speed = embedding_sources.settings(found, encoder, overlap, speed)
        encoder, framing = self.settings(model, overlap, speed)
        encode = encoder.load()
        catalogue = self._created(encoder, framing)
        return embedding_importer.import_embeddings(
            catalogue, encode, found, folder, site_options, on_progress
        )

    def import_labels(
        self,
        path: StrPath,
        *,
        target: str | None = None,
        labels: Sequence[str] = (),
        recording: StrPath | None = None,
        exhaustive: bool = False,
        trust_detections: bool = False,
        min_confidence: float = 0,
        annotator: str = label_importer.ANNOTATOR,
        skip_missing: bool = False,
    ) -> label_importer.ImportedLabels:
        """Take in a table of labels, a folder of tables, or folders of sorted clips."""
        reading = label_importer.LabelImportOptions(
            targets.named(self._catalogue, target) if target else None,
            labels,
            exhaustive,
            min_confidence if trust_detections else None,
            checked_name(annotator, "person"),
            skip_missing,
        )
        audio = Path(recording) if recording else None
        marks = label_sources.gather(self._catalogue, Path(path), audio, reading)
        return label_importer.import_labels(
            self._catalogue, marks, existing_path(Path(path)), reading
        )

    def import_sites(self, path: StrPath) -> list[Site]:
        """Set sites' positions, time zones and regions. An empty cell changes nothing."""
        sites = site_table.read(existing_path(Path(path)))
        site_importer.import_sites(self._created(*self.settings()), sites)
        return sites

    def import_targets(self, path: StrPath) -> tuple[list[str], list[str]]:
        """Set targets' taxa, groups and instructions. Returns the known and unknown names."""
        return target_importer.import_targets(self._catalogue, existing_path(Path(path)))

    def recordings(self) -> list[inventory.RecordingStatus]:
        return inventory.of_recordings(self._catalogue)

    def sites(self) -> list[inventory.SiteStatus]:
        return inventory.of_sites(self._catalogue)

    def add(self, target: str, *clips: StrPath) -> list[Excerpt]:
        """Add examples, each a file, "FILE@SECONDS" or a folder. Returns those that were new."""
        return self._add({target: clips})[target]

    def add_folder(self, folder: StrPath) -> dict[str, list[Excerpt]]:
        """Add a target for each subfolder, with the files in it as examples."""
        return self._add(examples.library(Path(folder)))

    def describe(
        self,
        target: str,
        *,
        taxon: str | None = None,
        group: str | None = None,
        instructions: str | None = None,
    ) -> None:
        """Empty text clears a detail."""
        targets.describe(self._catalogue, self._target(target), taxon, group, instructions)

    def examples(self, target: str) -> list[Example]:
        return stored_examples.of(self._catalogue, self._target(target))

    def rename(self, target: str, name: str, *, example: str | None = None) -> None:
        """A target, or one of its examples by number or name."""
        catalogue, found = self._catalogue, self._target(target)
        if example is None:
            targets.rename(catalogue, found, name)
        else:
            stored_examples.rename(
                catalogue, stored_examples.named(catalogue, found, example), name
            )

    def remove(self, target: str, *, example: str | None = None) -> None:
        """A target, or one of its examples. Verdicts stay, and adding it again brings them back."""
        catalogue, found = self._catalogue, self._target(target)
        if example is None:
            with campaigns.claim(catalogue, campaigns.asking_about(catalogue, found)):
                targets.remove(catalogue, found)
        else:
            stored_examples.remove(
                catalogue, found, stored_examples.named(catalogue, found, example)
            )

    def targets(self, group: str | None = None) -> list[str]:
        """The names of all targets, or of those in a group."""
        return [target.name for target in targets.in_group(self._catalogue, group)]

    def search(
        self,
        *names: str,
        top: int | None = None,
        metric: str | None = None,
        round: int | None = None,
        per: str | Sequence[str] = (),
        **where: Unpack[Where],
    ) -> "list[Match]":
        """The best 100 segments, or the best of each group.

        They are ranked by the recogniser once there are labels, unless `metric` is given.
        """
        from callsift.learning import plans
        from callsift.learning.search import search

        options = PlanOptions.parse(
            "best", Selection.parse(**where), metric=metric, round=round, per=per, top=top
        )
        return search(
            self._catalogue, self._targets(names), plans.completed(options), self._cluster
        )

    def plan(
        self,
        *names: str,
        plan: str = DEFAULT_PLAN,
        metric: str | None = None,
        round: int | None = None,
        per: str | Sequence[str] = (),
        top: int | None = None,
        give_up: int | None = None,
        size: int | None = None,
        name: str | None = None,
        annotators: int | None = None,
        fraction: float | None = None,
        **where: Unpack[Where],
    ) -> "CampaignStatus":
        """Create a campaign, or find the one with these targets and options."""
        from callsift.learning import plans, status
        from callsift.learning.campaigns import open_campaign

        options = PlanOptions.parse(
            plan,
            Selection.parse(**where),
            metric=metric,
            round=round,
            per=per,
            top=top,
            give_up=give_up,
            size=size,
        )
        team = Team.parse(annotators, fraction)
        campaign = open_campaign(
            self._catalogue,
            self._targets(names),
            plans.completed(options),
            name,
            team,
            self._cluster,
        )
        return status.of_campaign(plans.for_campaign(self._catalogue, campaign))

    def serve(
        self,
        *names: str,
        prelabel: Sequence[int] = (),
        threshold: float = 0.5,
        restore_screen: bool = False,
        **server: Unpack[Server],
    ) -> "AbstractContextManager[Session]":
        """Serve these campaigns, or all that are open, for the length of a `with` block."""
        from callsift.studio.connection import Connection
        from callsift.studio.session import ServeOptions, serve

        connection, catalogue = Connection(**server), self._catalogue
        chosen = campaigns.to_serve(catalogue, names, may_be_none=bool(prelabel))
        connection.check()
        work = ServeOptions(chosen, prelabel, threshold, restore_screen, self._cluster)
        return serve(catalogue, work, connection)

    def label(self, *names: str, **choices: Any) -> "AbstractContextManager[Session]":
        """`plan` and then `serve`, with the choices of both."""
        from callsift.studio.connection import Connection

        server: Any = {key: choices.pop(key) for key in Server.__annotations__ if key in choices}
        self._targets(names)
        Connection(**server).check()  # before a list is frozen
        return self.serve(self.plan(*names, **choices).name, **server)

    def close_campaign(self, name: str) -> None:
        """`serve` will pass it over. Its verdicts stay."""
        campaigns.close(self._catalogue, campaigns.named(self._catalogue, name))

    def annotators(self) -> "list[AnnotatorStatus]":
        from callsift.learning import status

        return status.of_annotators(self._catalogue, targets.every(self._catalogue))

    def leave_out(self, annotator: str) -> None:
        """Their verdicts are kept, but make no labels until `let_in`."""
        verdicts.count_annotator(self._catalogue, annotator, counts=False)

    def let_in(self, annotator: str) -> None:
        verdicts.count_annotator(self._catalogue, annotator, counts=True)

    def report(
        self,
        *names: str,
        out: StrPath,
        campaign: str | None = None,
        audit: str | None = None,
        threshold: float = 0.5,
        precision: float | None = None,
        split: str = "night",
        round: int | None = None,
    ) -> Path:
        """Write an HTML file. Returns the folder beside it that has its tables and figures."""
        from callsift.learning.search import target_states
        from callsift.reporting import page
        from callsift.reporting.report import Report, ReportOptions

        path = output_file(Path(out).expanduser(), ".html", ".htm")
        choices = ReportOptions(
            campaign, audit, threshold, precision, parse_choice(Split, split, "split")
        )
        report = Report(
            self._catalogue,
            target_states(self._catalogue, self._targets(names), round, self._cluster),
            choices,
        )
        return page.write(path, report.title, list(report.sections()))

    def export(
        self,
        format: str,
        *names: str,
        out: StrPath,
        threshold: float | None = None,
        merge: bool = False,
        confirmed: bool = False,
        layout: str = "labels",
        campaign: str | None = None,
        round: int | None = None,
        **where: Unpack[Where],
    ) -> str:
        """Returns a line that says what was written."""
        from callsift.exporting import ExportRequest, export
        from callsift.learning.search import target_states

        kind = parse_choice(Format, format, "format")
        chosen = [] if kind == "embeddings" and not names else self._targets(names)
        request = ExportRequest(
            self._catalogue,
            target_states(self._catalogue, chosen, round, self._cluster),
            Path(out).expanduser(),
            Selection.parse(**where),
            threshold=threshold,
            merge=merge,
            confirmed=confirmed,
            layout=parse_choice(Layout, layout, "layout"),
            campaign=campaign,
        )
        return export(kind, request)

    def simulate(
        self,
        target: str,
        *,
        truth: StrPath,
        verdicts: int,
        plan: str = DEFAULT_PLAN,
        noise: float = 0,
        seed: int = 0,
        metric: str | None = None,
    ) -> "list[SimulatedVerdict]":
        """What `label` would ask, and be told, by a table of known labels. It changes nothing."""
        from callsift.analysis.simulation import simulate_against_truth

        options = PlanOptions.parse(plan, Selection(), metric=metric)
        return simulate_against_truth(
            self._catalogue, self._target(target), Path(truth), verdicts, noise, seed, options
        )

    def status(self) -> "Status":
        from callsift.learning import status

        return status.of_workspace(self._catalogue)

    def target(self, name: str) -> "TargetStatus":
        from callsift.learning import status

        return status.of_target(self._catalogue, self._target(name))

    def check(self) -> list[maintenance.Problem]:
        return list(maintenance.check(self._catalogue))

    def mend(self) -> int:
        """Forget damaged embeddings, so that `embed` makes them again. Returns how many."""
        return maintenance.mend(self._catalogue)

    def backup(self, folder: StrPath) -> None:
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
        device: str = "cpu",
        on_progress: OnProgress = lambda share: None,
    ) -> EmbedResult:
        """Make a new workspace there, with the same sites, targets, examples and verdicts."""
        old, earlier = self._catalogue, self._catalogue.framing
        encoder = encoder_named(model) if model else old.encoder
        framing = encoder.framing(
            earlier.overlap if overlap is None else overlap, speed or earlier.speed
        )
        order = EmbedOptions(
            FoundFiles(),
            jobs,
            hours=Hours.parse(hours) if hours else None,
            device=parse_choice(Device, device, "device"),
            cluster=self._cluster,
            on_progress=on_progress,
        )
        return reembedding.reembed(
            old, Path(folder).expanduser().resolve(), encoder, framing, order
        )

    def settings(
        self, model: str | None = None, overlap: float | None = None, speed: float | None = None
    ) -> tuple[Encoder, Framing]:
        """The workspace's encoder and framing, or those that it would be created with."""
        return settings.resolve(self._catalogue if self.exists() else None, model, overlap, speed)

    def exists(self) -> bool:
        return Catalogue.exists(self.path)

    def close(self) -> None:
        if self._connected:
            self._connected.close()
            self._connected = None
        if self._opened:
            self._opened.close()
            self._opened = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _catalogue(self) -> Catalogue:
        if not self._opened:
            self._opened = Catalogue.open(self.path)
        return self._opened

    @property
    def _cluster(self) -> Cluster | None:
        if self._scheduler and not self._connected:
            self._connected = Cluster(self._scheduler)
        return self._connected

    def _target(self, name: str) -> Target:
        return targets.named(self._catalogue, name)

    def _targets(self, names: Sequence[str]) -> list[Target]:
        if not names:
            raise CallsiftError(
                "Name at least one target. "
                + worded("`targets()` lists them.", "Add one with: callsift add TARGET EXAMPLE")
            )
        return list(dict.fromkeys(map(self._target, names)))

    def _add(self, clips: Mapping[str, Sequence[StrPath]]) -> dict[str, list[Excerpt]]:
        encoder, framing = self.settings()
        excerpts = {name: examples.excerpts(name, its, framing) for name, its in clips.items()}
        encode = encoder.load()
        return examples.add(self._created(encoder, framing), encode, excerpts)

    def _created(self, encoder: Encoder, framing: Framing) -> Catalogue:
        Catalogue.create(self.path, encoder, framing)
        settings.save(self._catalogue, encoder, framing)
        return self._catalogue
