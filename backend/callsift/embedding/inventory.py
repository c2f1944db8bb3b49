"""What was understood of each file and each site."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from callsift.audio.names import start_from_name
from callsift.core.framing import IDS_A_RECORDING
from callsift.core.nouns import Recording, RecordingRole, Site, time_after
from callsift.core.text import fold
from callsift.core.units import HOUR, SECOND
from callsift.store import files, recordings, sites
from callsift.store.catalogue import Catalogue
from callsift.store.files import FileStamp


@dataclass(frozen=True)
class RecordingStatus:
    file: Path
    site: str
    start: datetime | None
    duration_s: float | None
    sample_rate: int | None
    segments: int
    status: str


@dataclass(frozen=True)
class SiteStatus:
    site: str
    region: str | None
    latitude: float | None
    longitude: float | None
    timezone: str | None
    recordings: int
    hours: float
    first: date | None
    last: date | None
    untimed: int  # with no start time
    unset_clock: int
    only_utc: int  # their local time cannot be known without a time zone


def of_recordings(catalogue: Catalogue) -> list[RecordingStatus]:
    counts, known = recordings.segment_counts(catalogue), files.known(catalogue)
    judged = recordings.with_verdicts(catalogue)
    failed = {each.path: each for each in files.unreadable(catalogue) if each.path.exists()}
    listed = []
    for each in recordings.every(catalogue):
        if each.role == RecordingRole.REPLACED and each.id not in judged:
            continue
        problem = None if each.role == RecordingRole.REPLACED else failed.pop(each.path, None)
        state = (
            f"unreadable: {problem.reason}" if problem else _state(each, known, each.id in counts)
        )
        listed.append(
            RecordingStatus(
                file=each.path,
                site=each.site.name,
                start=each.stamp and time_after(each.stamp, each.site),
                duration_s=round(each.duration_us / SECOND, 3) if each.duration_us else None,
                sample_rate=each.sample_rate,
                segments=0 if each.role == RecordingRole.REPLACED else counts.get(each.id, 0),
                status=f"{state}; clock unset" if each.clock_was_unset else state,
            )
        )
    places = {fold(site.name): site for site in sites.by_id(catalogue).values()}
    for path, site, reason in failed.values():
        stamp = start_from_name(path.name)
        start = stamp and time_after(stamp, places.get(fold(site), Site(site)))
        listed.append(RecordingStatus(path, site, start, None, None, 0, f"unreadable: {reason}"))
    return sorted(listed, key=lambda each: str(each.file))


def of_sites(catalogue: Catalogue) -> list[SiteStatus]:
    """Those with recordings, and those with a position."""
    held: defaultdict[Site, list[Recording]] = defaultdict(list)
    held.update((s, []) for s in sites.by_id(catalogue).values() if s.latitude is not None)
    for recording in recordings.every(catalogue, RecordingRole.ARCHIVE):
        if recording.duration_us:
            held[recording.site].append(recording)
    return sorted((_site(*pair) for pair in held.items()), key=lambda each: fold(each.site))


def _site(site: Site, held: list[Recording]) -> SiteStatus:
    timed = [each for each in held if each.is_timed]
    ends = [each.time_at(us) for each in timed for us in (0, each.duration_us - 1)]
    dates = [end.date() for end in ends if end]
    return SiteStatus(
        *(site.name, site.region, site.latitude, site.longitude, site.timezone),
        recordings=len(held),
        hours=round(sum(each.duration_us for each in held) / HOUR, 4),
        first=min(dates, default=None),
        last=max(dates, default=None),
        untimed=sum(not each.stamp for each in held),
        unset_clock=sum(each.clock_was_unset for each in held),
        only_utc=sum(each.is_only_utc for each in timed),
    )


def _state(
    recording: Recording, known: dict[str, tuple[FileStamp, int]], has_segments: bool
) -> str:
    if recording.role != RecordingRole.ARCHIVE:
        return "replaced" if recording.role == RecordingRole.REPLACED else "labelled clip"
    if not recording.fingerprint:
        return "no audio"
    try:
        if known[str(recording.path)][0] != FileStamp.of(recording.path):
            return "changed"
    except OSError:
        return "missing"
    if recording.damage:
        return f"damaged: {recording.damage}"
    if recording.covered == ((0, IDS_A_RECORDING),):
        return "embedded"
    return "partly embedded" if has_segments else "not embedded"
