"""The public API: the command line's verbs, on one workspace."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypedDict, Unpack

from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.core.nouns import Site
from callsift.core.options import BACKEND_PORT, STUDIO_PORT, Metric, Plan
from callsift.core.selection import Hours, Selection
from callsift.core.text import checked_name
from callsift.encoders import Encoder
from callsift.formats import sites as site_table
from callsift.ingest import (
    embedding,
    examples,
    imported_embeddings,
    imported_labels,
    inventory,
    label_sources,
    settings,
    tracks,
)
from callsift.ingest.discovery import discover_audio, existing
from callsift.ingest.placing import Placing
from callsift.learning.status import Status, TargetStatus, of_target, of_workspace
from callsift.store import sites, targets
from callsift.store.catalogue import Catalogue

if TYPE_CHECKING:  # slow to import, and only some verbs need them
    from callsift.learning.search import Match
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


class Workspace:
    """A folder of embeddings, targets and verdicts. It is created when first written to."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).expanduser().resolve()
        self._opened: Catalogue | None = None

    def embed(
        self,
        *paths: StrPath,
        jobs: int | None = None,
        model: str | None = None,
        overlap: float | None = None,
        speed: float | None = None,
        hours: str | None = None,
        on_progress: embedding.OnProgress = lambda share: None,
        **place: Unpack[Place],
    ) -> embedding.Embedded:
        """Embed what is new under these files and folders, on all cores unless `jobs` is given."""
        encoder, framing = self.settings(model, overlap, speed)
        placing, wanted = Placing.parse(**place), Hours.parse(hours) if hours else None
        found = discover_audio([Path(path) for path in paths])
        order = embedding.Order(found, jobs, placing, wanted, on_progress=on_progress)
        encode = encoder.load()
        return embedding.embed(self._created(encoder, framing), encode, order)

    def import_embeddings(
        self,
        path: StrPath,
        *,
        audio: StrPath | None = None,
        model: str | None = None,
        overlap: float | None = None,
        speed: float | None = None,
        on_progress: embedding.OnProgress = lambda share: None,
        **place: Unpack[Place],
    ) -> imported_embeddings.ImportedEmbeddings:
        """Take in BirdNET-Analyzer's, perch-hoplite's or .npy embeddings."""
        placing, folder = Placing.parse(**place), existing(Path(audio)) if audio else None
        encoder, _ = self.settings(model)
        found = tracks.find(Path(path), encoder)
        if not self.exists() or not self._catalogue.has_segments():
            overlap, speed = tracks.settings(found, encoder, overlap, speed)
        encoder, framing = self.settings(model, overlap, speed)
        encode = encoder.load()
        catalogue = self._created(encoder, framing)
        return imported_embeddings.take_in(catalogue, encode, found, folder, placing, on_progress)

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
        annotator: str = imported_labels.ANNOTATOR,
        skip_missing: bool = False,
    ) -> imported_labels.ImportedLabels:
        """Take in a table of labels, a folder of tables, or folders of sorted clips."""
        reading = imported_labels.Reading(
            targets.named(self._catalogue, target) if target else None,
            labels,
            exhaustive,
            min_confidence if trust_detections else None,
            checked_name(annotator, "person"),
            skip_missing,
        )
        audio = Path(recording) if recording else None
        marks = label_sources.gather(self._catalogue, Path(path), audio, reading)
        return imported_labels.take_in(self._catalogue, marks, existing(Path(path)), reading)

    def import_sites(self, path: StrPath) -> list[Site]:
        """Set sites' positions, time zones and regions. An empty cell changes nothing."""
        described = site_table.read(existing(Path(path)))
        catalogue = self._created(*self.settings())
        with catalogue.transaction():
            for site in described:
                sites.describe(catalogue, site)
        return described

    def recordings(self) -> list[inventory.RecordingStatus]:
        return inventory.of_recordings(self._catalogue)

    def sites(self) -> list[inventory.SiteStatus]:
        return inventory.of_sites(self._catalogue)

    def add(self, target: str, *clips: StrPath) -> list[examples.Excerpt]:
        """Add examples, each a file or "FILE@SECONDS". Returns those that were new."""
        encoder, framing = self.settings()
        excerpts = examples.excerpts(target, clips, framing)
        encode = encoder.load()
        return examples.add(self._created(encoder, framing), encode, target, excerpts)

    def search(
        self,
        target: str,
        *,
        top: int = 100,
        metric: str | None = None,
        round: int | None = None,
        **where: Unpack[Where],
    ) -> "list[Match]":
        """The best segments: by the recogniser once there are labels, unless `metric` is given."""
        from callsift.learning.search import search

        found = targets.named(self._catalogue, target)
        chosen = Metric(metric) if metric else None
        return search(self._catalogue, found, top, chosen, round, Selection.parse(**where))

    def label(
        self,
        *names: str,
        plan: str = Plan.BUILD,
        metric: str | None = None,
        url: str | None = None,
        token: str | None = None,
        port: int = BACKEND_PORT,
        studio_port: int = STUDIO_PORT,
        **where: Unpack[Where],
    ) -> "AbstractContextManager[Session]":
        """Create or resume a campaign, and serve it for the length of a `with` block."""
        from callsift.studio.connection import Connection
        from callsift.studio.session import serve

        if not names:
            raise CallsiftError("Name at least one target to label.")
        chosen = list(dict.fromkeys(targets.named(self._catalogue, name) for name in names))
        connection = Connection(url, token, port, studio_port)
        return serve(
            self._catalogue,
            chosen,
            Plan(plan),
            Metric(metric) if metric else None,
            connection,
            Selection.parse(**where),
        )

    def status(self) -> Status:
        return of_workspace(self._catalogue)

    def target(self, name: str) -> TargetStatus:
        return of_target(self._catalogue, targets.named(self._catalogue, name))

    def settings(
        self, model: str | None = None, overlap: float | None = None, speed: float | None = None
    ) -> tuple[Encoder, Framing]:
        """The workspace's encoder and framing, or those that it would be created with."""
        return settings.chosen(self._catalogue if self.exists() else None, model, overlap, speed)

    def exists(self) -> bool:
        return Catalogue.exists(self.path)

    def close(self) -> None:
        if self._opened:
            self._opened.close()
            self._opened = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _catalogue(self) -> Catalogue:
        self._opened = self._opened or Catalogue.open(self.path)
        return self._opened

    def _created(self, encoder: Encoder, framing: Framing) -> Catalogue:
        Catalogue.create(self.path, encoder, framing)
        settings.settle(self._catalogue, encoder, framing)
        return self._catalogue
