"""Giving recordings their sites, and sites their clocks."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Self

from callsift.audio.names import site_from_name
from callsift.core.errors import CallsiftError
from callsift.core.nouns import Recording, Site
from callsift.core.option_names import option
from callsift.core.text import checked_name, counted, fold
from callsift.core.zones import zone_name
from callsift.store import recordings, sites
from callsift.store.catalogue import Catalogue
from callsift.store.sites import SiteRule

log = logging.getLogger(__name__)

_LOCAL = "local"


@dataclass(frozen=True)
class SiteOptions:
    """What the user said about some files' sites and clocks, even if they are embedded already.

    Attributes:
        rule: The site that they are all from, or a pattern that finds it in their paths.
        timezone: The time zone of their sites.
        clock: What a time without an offset is in: "local", or the name of a zone.
    """

    rule: SiteRule | None = None
    timezone: str | None = None
    clock: str | None = None

    @classmethod
    def parse(
        cls,
        site: str | None = None,
        site_pattern: str | None = None,
        timezone: str | None = None,
        clock: str | None = None,
    ) -> Self:
        """Check the options as the user typed them, and return them in their stored form."""
        if site and site_pattern:
            raise CallsiftError(f"Give {option('site')} or {option('site_pattern')}, not both.")
        rule = SiteRule(checked_name(site, "site"), None) if site else None
        if site_pattern:
            _compiled(site_pattern)  # This refuses a bad pattern at once.
            rule = SiteRule(None, site_pattern)
        if clock:
            clock = _LOCAL if fold(clock) == _LOCAL else zone_name(clock)
        return cls(rule, timezone and zone_name(timezone), clock)


class SiteAssigner:
    """Decides the site of each file, and applies the user's corrections to recordings.

    Args:
        catalogue: Holds the rules from earlier runs, and takes the changes.
        site_options: What the user said. Its rule replaces earlier ones for the same folders.
        roots: For each file, the folder or file that the user named.
    """

    def __init__(
        self, catalogue: Catalogue, site_options: SiteOptions, roots: Mapping[Path, Path]
    ) -> None:
        self._catalogue = catalogue
        self._site_options = site_options
        self._roots = roots
        self._rules = sites.rules(catalogue)
        self._zoned: set[str] = set()
        self._unmatched: set[Path] = set()
        if site_options.rule:
            self._replace_rules(site_options.rule)

    def site_of(self, path: Path) -> str:
        """Return a file's site, by the rule of its nearest folder that has one, or else a guess.

        A site that is guessed from a subfolder becomes that subfolder's rule.
        """
        for folder in (path, *path.parents):
            if rule := self._rules.get(folder):
                if name := rule.site or _by_pattern(rule.pattern or "", path, folder):
                    return name
                self._unmatched.add(path)
                break
        root = self._roots.get(path, path.parent)
        below = path.relative_to(root).parts
        if len(below) > 1 and path not in self._unmatched:
            self._rules[root / below[0]] = SiteRule(below[0], None)
        return guess_site(path, root)

    def correct(self, recording: Recording) -> Recording:
        """Apply the user's site, time zone and clock to a recording, and return it as it now is."""
        site_options, site = self._site_options, recording.site
        if site_options == SiteOptions():
            return recording
        name = self.site_of(recording.path) if site_options.rule else site.name
        if fold(name) != fold(site.name) and recording.path not in self._unmatched:
            sites.assign(self._catalogue, recording.id, name)
            site = recordings.get(self._catalogue, recording.id).site
        if site_options.timezone and site.name not in self._zoned:
            self._zoned.add(site.name)
            sites.describe(self._catalogue, Site(site.name, timezone=site_options.timezone))
            if site.timezone not in (None, site_options.timezone):
                log.warning(
                    "'%s' was in %s, and is now in %s.",
                    site.name,
                    site.timezone,
                    site_options.timezone,
                )
        if site_options.clock:
            clock = None if site_options.clock == _LOCAL else site_options.clock
            sites.set_clock(self._catalogue, recording.id, clock)
        return recordings.get(self._catalogue, recording.id)

    def save(self) -> None:
        """Store the rules for later runs, and warn of files that the pattern did not fit."""
        sites.set_rules(self._catalogue, self._rules)
        if self._unmatched:
            log.warning(
                "The site pattern does not fit %s, such as %s. They have their usual sites.",
                counted(len(self._unmatched), "file"),
                min(self._unmatched),
            )

    def _replace_rules(self, rule: SiteRule) -> None:
        pattern = rule.pattern
        files = self._roots.items()
        if pattern and files and not any(_by_pattern(pattern, path, root) for path, root in files):
            path, root = next(iter(files))
            raise CallsiftError(
                f"The site pattern '{pattern}' fits no file, such as {_below(path, root)}. Write "
                "{site} where the site stands and * for anything, as in '{site}_*' or '*/{site}/*'."
            )
        roots = set(self._roots.values())
        kept = {
            folder: earlier_rule
            for folder, earlier_rule in self._rules.items()
            if roots.isdisjoint([folder, *folder.parents])
        }
        self._rules = kept | dict.fromkeys(roots, rule)


def guess_site(path: PurePath, root: PurePath) -> str:
    """Guess a file's site from its path.

    It is the first folder under `root`. For a file directly in `root`, it is the prefix of the
    file's name, or else the name of the folder.
    """
    first, *deeper = _below(path, root).split("/")
    return first if deeper else site_from_name(path.name) or path.parent.name or "unnamed"


def _below(path: PurePath, root: PurePath) -> str:
    return "/".join(path.relative_to(root).parts) or path.name


def _by_pattern(pattern: str, path: Path, root: Path) -> str | None:
    """Return the site that a pattern finds in a file's name or in its path under `root`."""
    compiled = _compiled(pattern)
    found = compiled.search(path.name) or compiled.search(_below(path, root))
    if not found:
        return None
    group = "site" if "site" in compiled.groupindex else min(compiled.groups, 1)
    return (found[group] or "").strip() or None


def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile a site pattern: a template with {site} and *, or else a regular expression."""
    if "{site}" in pattern:
        before, after = (
            re.escape(part.replace("\\", "/")).replace(r"\*", "[^/]*?")
            for part in pattern.split("{site}", 1)
        )
        return re.compile(rf"^{before}([^/]+?){after}(?:/|(?:\.\w+)?$)", re.IGNORECASE)
    try:
        return re.compile(pattern)
    except re.error as error:
        raise CallsiftError(
            f"The site pattern '{pattern}' has no {{site}} and is not a regular expression "
            f"({error}). Write it like '{{site}}_*'."
        ) from None
