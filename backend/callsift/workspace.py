"""The public API: the command line's verbs, on one workspace."""

from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Recording
from callsift.core.options import BACKEND_PORT, STUDIO_PORT, Metric, Plan
from callsift.encoders import BIRDNET, Encoder, encoder_named
from callsift.ingest import embedding, examples
from callsift.ingest.discovery import discover
from callsift.learning.status import Status, TargetStatus, of_target, of_workspace
from callsift.store import recordings, targets
from callsift.store.catalogue import Catalogue

if TYPE_CHECKING:  # slow to import, and only some verbs need them
    from callsift.learning.search import Match
    from callsift.studio.session import Session

StrPath = str | PathLike[str]


class Workspace:
    """A folder of embeddings, targets and verdicts. The first `embed` or `add` creates it."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).expanduser().resolve()
        self._opened: Catalogue | None = None

    def embed(
        self,
        *paths: StrPath,
        jobs: int | None = None,
        model: str | None = None,
        on_progress: embedding.OnProgress = lambda share: None,
    ) -> embedding.Embedded:
        """Embed what is new under these files and folders, on all cores unless `jobs` is given."""
        from joblib import cpu_count

        encoder = self.encoder(model)
        found = discover([Path(path) for path in paths])
        encode = encoder.load()
        return embedding.embed(
            self._created(encoder), encode, found, jobs or cpu_count(), on_progress
        )

    def recordings(self) -> list[Recording]:
        return recordings.every(self._catalogue)

    def add(self, target: str, *clips: StrPath) -> list[examples.Excerpt]:
        """Add examples, each a file or "FILE@SECONDS". Returns those that were new."""
        encoder = self.encoder()
        excerpts = examples.excerpts(target, clips, encoder)
        encode = encoder.load()
        return examples.add(self._created(encoder), encode, target, excerpts)

    def search(
        self,
        target: str,
        *,
        top: int = 100,
        metric: str | None = None,
        round: int | None = None,
    ) -> "list[Match]":
        """The best segments: by the recogniser once there are labels, unless `metric` is given."""
        from callsift.learning.search import search

        found = targets.named(self._catalogue, target)
        return search(self._catalogue, found, top, Metric(metric) if metric else None, round)

    def label(
        self,
        *names: str,
        plan: str = Plan.BUILD,
        metric: str | None = None,
        url: str | None = None,
        token: str | None = None,
        port: int = BACKEND_PORT,
        studio_port: int = STUDIO_PORT,
    ) -> "AbstractContextManager[Session]":
        """Create or resume a campaign, and serve it for the length of a `with` block."""
        from callsift.studio.connection import Connection
        from callsift.studio.session import serve

        if not names:
            raise CallsiftError("Name at least one target to label.")
        chosen = list(dict.fromkeys(targets.named(self._catalogue, name) for name in names))
        connection = Connection(url, token, port, studio_port)
        return serve(
            self._catalogue, chosen, Plan(plan), Metric(metric) if metric else None, connection
        )

    def status(self) -> Status:
        return of_workspace(self._catalogue)

    def target(self, name: str) -> TargetStatus:
        return of_target(self._catalogue, targets.named(self._catalogue, name))

    def encoder(self, model: str | None = None) -> Encoder:
        """The workspace's encoder, or the one that it would be created with."""
        asked = encoder_named(model) if model else None
        if not self.exists():
            return asked or BIRDNET
        stored = self._catalogue.encoder
        if asked and asked != stored:
            raise CallsiftError(
                f"{self.path} holds {stored.name} embeddings, which cannot be mixed with "
                f"{asked.name}. Choose another folder with --workspace."
            )
        return stored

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

    def _created(self, encoder: Encoder) -> Catalogue:
        Catalogue.create(self.path, encoder)
        self.encoder(encoder.name)  # another process may have got there first
        return self._catalogue
