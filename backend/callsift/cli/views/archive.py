"""Showing recordings, sites and the result of embedding."""

from collections.abc import Sequence

from callsift.cli.terminal import is_for_people, messages, print_records, print_table, say
from callsift.core.text import counted, quoted_list
from callsift.core.units import clock_position
from callsift.embedding.inventory import RecordingStatus, SiteStatus
from callsift.embedding.options import EmbedResult

_MOST_SITES = 100


def show_embed_result(result: EmbedResult) -> None:
    """Say what was embedded, and how many files were passed over for each reason."""
    for path, reason in result.unreadable.items():
        say(f"Could not read {path}: {reason}.", "yellow")
    for path, damage in result.damaged.items():
        say(f"{path} is damaged: {damage}. The rest is embedded.", "yellow")
    new = f"{counted(result.segments, 'segment')} of {counted(result.recordings, 'recording')}"
    counts = {
        "Already embedded": result.unchanged,
        "Found at a new path": result.relinked,
        "Left out as copies": result.copies,
        "Outside the hours": result.outside_hours,
        "Left out for lack of a start time": result.untimed,
        "Unreadable, and listed above": len(result.unreadable),
    }
    parts = [f"{name}: {counted(count, 'file')}." for name, count in counts.items() if count]
    first = f"Embedded {new}." if result.segments or result.recordings else "Nothing new to embed."
    say(" ".join([first, *parts]))


def show_sites_to_check(sites: Sequence[SiteStatus]) -> None:
    """Show the sites and times that were read from the files, so that a wrong guess is seen."""
    if not (recorded := [site for site in sites if site.recordings]):
        return
    rows = [
        (site.site, site.recordings, f"{site.hours:,.2f}", site.first, site.last, site.timezone)
        for site in recorded[:_MOST_SITES]
    ]
    print_table(["site", ">recordings", ">hours", "from", "to", "time zone"], rows, messages)
    if len(recorded) > _MOST_SITES:
        say(f"There are {len(recorded):,} sites in all. `callsift sites` lists them.")
    say("If the sites are wrong, run this again with --site-pattern or --site.")
    notes = {
        "untimed": "No start time was found for {}, at {}.",
        "unset_clock": "The recorder's clock seems not to have been set (1970, or from 2000-01-01) "
        "for {}, at {}. They count as having no time until you rename them.",
        "only_utc": "The time is in UTC for {}, at {}. For local hours and nights, run this again "
        "with --timezone.",
    }
    for field, note in notes.items():
        if names := [site.site for site in recorded if getattr(site, field)]:
            count = sum(getattr(site, field) for site in recorded)
            say(note.format(counted(count, "recording"), quoted_list(names)), "yellow")


def show_recordings(recordings: Sequence[RecordingStatus]) -> None:
    """List the recordings, as a table on a terminal and as CSV anywhere else."""
    if not is_for_people():
        print_records(RecordingStatus, recordings)
        return
    rows = (
        (
            each.site,
            each.file.name,
            each.start and each.start.isoformat(" ", "seconds"),
            each.duration_s and clock_position(each.duration_s),
            each.sample_rate,
            each.segments,
            each.status,
        )
        for each in recordings
    )
    print_table(["site", "file", "start", ">length", ">Hz", ">segments", "status"], rows)


def show_sites(sites: Sequence[SiteStatus]) -> None:
    """List the sites, as a table on a terminal and as CSV anywhere else."""
    if not is_for_people():
        print_records(SiteStatus, sites)
        return
    rows = (
        (
            each.site,
            each.region,
            each.latitude,
            each.longitude,
            each.timezone,
            each.recordings,
            f"{each.hours:,.2f}",
            each.first,
            each.last,
        )
        for each in sites
    )
    columns = [
        "site",
        "region",
        ">latitude",
        ">longitude",
        "time zone",
        ">recordings",
        ">hours",
        "from",
        "to",
    ]
    print_table(columns, rows)
