"""What a run of embedding is asked to do, and what it did."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from callsift.core.cluster import Cluster
from callsift.core.errors import CallsiftError
from callsift.core.nouns import RecordingRole
from callsift.core.option_names import option
from callsift.core.options import Device
from callsift.core.selection import Hours
from callsift.embedding.discovery import FoundFiles
from callsift.embedding.site_assignment import SiteOptions

OnProgress = Callable[[float], None]
"""A function that is called with the share of the work that is done, from 0 to 1."""


@dataclass(frozen=True)
class EmbedOptions:
    """Which files to embed, and how."""

    found: FoundFiles
    jobs: int | None = None  # None means all cores.
    site_options: SiteOptions = field(default_factory=SiteOptions)
    hours: Hours | None = None
    role: RecordingRole = RecordingRole.ARCHIVE
    device: Device = "cpu"
    cluster: Cluster | None = None
    on_progress: OnProgress = lambda share: None

    def __post_init__(self) -> None:
        if self.jobs and self.cluster:
            raise CallsiftError(
                f"{option('jobs')} counts this machine's cores, so it cannot go with "
                f"{option('scheduler')}."
            )


@dataclass
class EmbedResult:
    """What one run of embedding did.

    Attributes:
        recordings: The recordings that were embedded.
        segments: The segments that were embedded.
        unchanged: The files that were embedded already.
        relinked: The files that had moved, or whose embeddings had been imported.
        copies: The files whose content is known under another path.
        untimed: The files that `hours` left out because they have no start time.
        outside_hours: The files that lie wholly outside `hours`.
        unreadable: The reason why each unreadable file could not be read.
        damaged: What is wrong with each file that was embedded only in part.
    """

    recordings: int = 0
    segments: int = 0
    unchanged: int = 0
    relinked: int = 0
    copies: int = 0
    untimed: int = 0
    outside_hours: int = 0
    unreadable: dict[Path, str] = field(default_factory=dict)
    damaged: dict[Path, str] = field(default_factory=dict)
