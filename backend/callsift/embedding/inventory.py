"""Listing what a workspace knows about each file and each site."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from callsift.audio.names import start_from_name
from callsift.core.framing import IDS_PER_RECORDING
from callsift.core.nouns import Recording, RecordingRole, Site, time_after
from callsift.core.text import fold
from callsift.core.units import HOUR, SECOND
from callsift.store import files, recordings, sites
from callsift.store.catalogue import Catalogue
from callsift.store.files import FileStamp


@dataclass(frozen=True)
class RecordingStatus:
    """What is known about one file.

    Attributes:
        file: Its path.
        site: The name of its site.
        start: When it starts, on the site's clock if that is known. It is None without a start
            time.
        duration_s: Its length, as far as it has been read.
        sample_rate: Its sample rate in Hz, if its audio has been read.
        segments: The number of its segments that are embedded.
        status: One of "embedded", "partly embedded", "not embedded", "no audio", "missing",
            "changed", "replaced", "labelled clip", "damaged: REASON" or "unreadable: REASON". It
            ends in "; clock unset" if the recorder's clock had not been set.
    """

    file: Path
    site: str
    start: datetime | None
    duration_s: float | None
    sample_rate: int | None
    segments: int
    status: str


@dataclass(frozen=True)
class SiteStatus:
    """What is known about one site and its recordings.

    Attributes:
        site: Its name.
        region: The name of its region.
        latitude: Its latitude in degrees north.
        longitude: Its longitude in degrees east.
        timezone: The name of its time zone.
        recordings: The number of its recordings.
        hours: Their total length.
        first: The first date on which a recording with a known time has audio.
        last: The last such date.
        untimed: The number of recordings with no start time.
        unset_clock: The number whose recorder's clock had not been set.
        only_utc: The number stamped in UTC, whose local time is unknown without a time zone.
    """

    site: str
    region: str | None
    latitude: float | None
    longitude: float | None
    timezone: str | None
    recordings: int
    hours: float
    first: date | None
    last: date | None
    untimed: int
    unset_clock: int
    only_utc: int


def recording_statuses(catalogue: Catalogue) -> list[RecordingStatus]:
    """Return the status of every file that has been met, in the order of their paths.

    A recording that has been replaced is listed only if it has verdicts.
    """
    counts = recordings.segment_counts(catalogue)
    known_files = files.stamps_by_path(catalogue)
    judged = recordings.with_verdicts(catalogue)
    failed = {each.path: each for each in files.unreadable(catalogue) if each.path.exists()}
    listed = []
    for each in recordings.every(catalogue):
        if each.role == RecordingRole.REPLACED and each.id not in judged:
            continue
        problem = None if each.role == RecordingRole.REPLACED else failed.pop(each.path, None)
        if problem:
            state = f"unreadable: {problem.reason}"
        else:
            state = _state(each, known_files, has_segments=each.id in counts)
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
    sites_by_name = {fold(site.name): site for site in sites.by_id(catalogue).values()}
    for path, site, reason in failed.values():
        stamp = start_from_name(path.name)
        start = stamp and time_after(stamp, sites_by_name.get(fold(site), Site(site)))
        listed.append(
            RecordingStatus(
                file=path,
                site=site,
                start=start,
                duration_s=None,
                sample_rate=None,
                segments=0,
                status=f"unreadable: {reason}",
            )
        )
    return sorted(listed, key=lambda each: str(each.file))


def site_statuses(catalogue: Catalogue) -> list[SiteStatus]:
    """Return the status of each site that has recordings or a position, in order of name."""
    by_site: defaultdict[Site, list[Recording]] = defaultdict(list)
    by_site.update(
        (site, []) for site in sites.by_id(catalogue).values() if site.latitude is not None
    )
    for recording in recordings.every(catalogue, RecordingRole.ARCHIVE):
        if recording.duration_us:
            by_site[recording.site].append(recording)
    statuses = (_site_status(site, site_recordings) for site, site_recordings in by_site.items())
    return sorted(statuses, key=lambda each: fold(each.site))


def _site_status(site: Site, site_recordings: list[Recording]) -> SiteStatus:
    timed = [each for each in site_recordings if each.is_timed]
    ends = [each.time_at(offset_us) for each in timed for offset_us in (0, each.duration_us - 1)]
    dates = [end.date() for end in ends if end]
    return SiteStatus(
        site=site.name,
        region=site.region,
        latitude=site.latitude,
        longitude=site.longitude,
        timezone=site.timezone,
        recordings=len(site_recordings),
        hours=round(sum(each.duration_us for each in site_recordings) / HOUR, 4),
        first=min(dates, default=None),
        last=max(dates, default=None),
        untimed=sum(not each.stamp for each in site_recordings),
        unset_clock=sum(each.clock_was_unset for each in site_recordings),
        only_utc=sum(each.is_only_utc for each in timed),
    )


def _state(
    recording: Recording, known_files: dict[str, tuple[FileStamp, int]], has_segments: bool
) -> str:
    if recording.role != RecordingRole.ARCHIVE:
        return "replaced" if recording.role == RecordingRole.REPLACED else "labelled clip"
    if not recording.fingerprint:
        return "no audio"
    try:
        if known_files[str(recording.path)][0] != FileStamp.of(recording.path):
            return "changed"
    except OSError:
        return "missing"
    if recording.damage:
        return f"damaged: {recording.damage}"
    if recording.covered == ((0, IDS_PER_RECORDING),):
        return "embedded"
    return "partly embedded" if has_segments else "not embedded"
