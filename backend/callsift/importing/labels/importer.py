"""Turning labels that users already have into verdicts: all of them, or none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.core.nouns import Answer, Recording, Segment, Target, Verdict
from callsift.core.option_names import option, worded
from callsift.core.text import counted, label_key, quoted_list
from callsift.core.units import SECOND
from callsift.formats.label_rows import LabelRow, VerdictHistory
from callsift.importing.labels.match_by_path import Mention, PathMatcher, mention
from callsift.learning.labels import resolve
from callsift.store import targets, verdicts
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from callsift.store.verdicts import VerdictDetails

MOST_VERDICTS = 1_000_000
ANNOTATOR = "imported"

# Where one annotator's rows disagree about a segment, a call anywhere in it settles the matter.
_PRECEDENCE = (Answer.NEGATIVE, None, Answer.UNSURE, Answer.POSITIVE)

_DecidingRows = dict[tuple[Segment, str, bool, int], LabelRow]
"""The row that decides each verdict, keyed as by `Verdict.opinion`."""


@dataclass(frozen=True)
class LabelImportOptions:
    """How the user wants the rows understood.

    Attributes:
        target: The only target to import, if there is one.
        labels: The labels that mean that target, besides its name.
        exhaustive: Whether the rest of the named recordings is negative.
        trust_above: The confidence from which an unreviewed detection is a positive, if any.
        annotator: Whose verdicts these are, unless a row says.
        skip_missing: Whether to pass over rows on recordings that are not embedded.
    """

    target: Target | None = None
    labels: Sequence[str] = ()
    exhaustive: bool = False
    trust_above: float | None = None
    annotator: str = ANNOTATOR
    skip_missing: bool = False


@dataclass
class ImportedLabels:
    """What one import of labels did.

    Attributes:
        positives: The positive verdicts that were read.
        negatives: The negative verdicts that were read, with those that `exhaustive` implied.
        unsure: The unsure verdicts that were read.
        new: The verdicts that the workspace did not have already.
        unreviewed: The rows that were left out because nobody has reviewed them.
        missing: The rows that were left out because their recordings are not embedded.
        unmatched: The number of rows with each label that matches no target.
    """

    positives: int = 0
    negatives: int = 0
    unsure: int = 0
    new: int = 0
    unreviewed: int = 0
    missing: int = 0
    unmatched: Counter[str] = field(default_factory=Counter)


def import_labels(
    catalogue: Catalogue,
    tables: dict[Path, list[LabelRow]],
    source: Path,
    options: LabelImportOptions,
) -> ImportedLabels:
    """Store the verdicts that rows of labels amount to, in one transaction.

    Args:
        catalogue: Takes the verdicts.
        tables: The rows of each file.
        source: The file or folder that the user named, which is stored with each verdict.
        options: Says how to understand the rows.
    """
    result = ImportedLabels()
    rows = [_with_trust(row, options) for table_rows in tables.values() for row in table_rows]
    by_target = _by_target(catalogue, rows, options, result)
    matched = list(chain.from_iterable(by_target.values()))
    result.unreviewed = sum(row.answer is None for row in matched)
    if rows and not matched:
        _refuse_all_negative(source, options, list(result.unmatched))
    _require_reviewed(rows, source)

    relevant = rows if options.exhaustive else [row for row in matched if row.answer]
    located = _locate_recordings(catalogue, _mentions(relevant, tables, options), options)
    result.missing = sum(mention(row) not in located for row in relevant)

    archive = Archive(catalogue)
    heard_in_full = {each.id for each in located.values()} if options.exhaustive else set()
    heard_ids = archive.of_recordings(heard_in_full)
    _require_within_limit(len(heard_ids) * len(by_target))
    deciding_by_target = {
        target: _deciding_rows(target_rows, located, archive.framing, options)
        for target, target_rows in by_target.items()
    }
    with catalogue.transaction():
        for target, deciding in deciding_by_target.items():
            given = _stated_verdicts(deciding)
            given += _implied_negatives(archive.segments(heard_ids), deciding, options.annotator)
            result.new += _record(catalogue, target, given, source)
            _leave_out_annotators(catalogue, deciding)
            counts = Counter(verdict.answer for verdict, _ in given)
            result.positives += counts[Answer.POSITIVE]
            result.negatives += counts[Answer.NEGATIVE]
            result.unsure += counts[Answer.UNSURE]
    return result


def segments_under(row: LabelRow, recording: Recording, framing: Framing) -> list[Segment]:
    """Return the segments that a row applies to.

    They are those that overlap it by half a second, as the encoder hears it, or by half of a
    shorter row. A verdict with the very times of a segment applies to that segment alone.
    """
    start_us, end_us = round(row.start_s * SECOND), round(row.end_s * SECOND)
    if recording.complete and start_us > recording.duration_us:
        raise row.error(
            f"it starts at {row.start_s:g} s, but {recording.path.name} is only "
            f"{recording.duration_us / SECOND:g} s long."
        )
    end_us = min(max(end_us, start_us + 1), recording.duration_us)
    needed_us = min(SECOND * framing.speed / 2, (end_us - start_us) / 2)
    first = max(0, framing.number_from(start_us - framing.length_us))
    stop = min(framing.number_from(end_us), framing.segments_in(recording.duration_us))
    near = [
        framing.segment(recording.id, number, recording.duration_us)
        for number in range(first, stop)
    ]
    if row.is_verdict:
        same = [segment for segment in near if _has_same_times(segment, start_us, end_us)]
        if same:
            return same  # It was given on that segment, and says nothing of those that overlap it.
    return [
        segment
        for segment in near
        if min(segment.end_us, end_us) - max(segment.start_us, start_us) >= needed_us > 0
    ]


def targets_by_label(catalogue: Catalogue, options: LabelImportOptions) -> dict[str, Target]:
    """Return the target that each label means, keyed by the label's `label_key`."""
    if chosen := options.target:
        return dict.fromkeys(map(label_key, [chosen.name, *options.labels]), chosen)
    if options.labels:
        raise CallsiftError(
            f"{worded('`labels`', '--label')} says which rows are of one target. Name that with "
            f"{option('target')}."
        )
    return {label_key(target.name): target for target in targets.every(catalogue)}


def _has_same_times(segment: Segment, start_us: int, end_us: int) -> bool:
    return abs(segment.start_us - start_us) < 500 and abs(segment.end_us - end_us) < 1000


def _with_trust(row: LabelRow, options: LabelImportOptions) -> LabelRow:
    """Return the row, made positive if it is an unreviewed detection that the user trusts."""
    if row.answer or options.trust_above is None or (row.is_verdict and row.confidence is None):
        return row
    is_sure = row.confidence is None or row.confidence >= options.trust_above
    return replace(row, answer=Answer.POSITIVE) if is_sure else row


def _by_target(
    catalogue: Catalogue, rows: list[LabelRow], options: LabelImportOptions, result: ImportedLabels
) -> dict[Target, list[LabelRow]]:
    """Group the rows by their targets, and count those that have none in `result.unmatched`."""
    chosen = options.target
    known = targets_by_label(catalogue, options)
    labelled_files = {row.source for row in rows if row.names}
    by_target: defaultdict[Target, list[LabelRow]] = defaultdict(
        list, {chosen: []} if chosen else {}
    )
    for row in rows:
        if row.source not in labelled_files and not chosen:
            raise CallsiftError(
                f"The rows of {row.source} have no labels. Say what they are with "
                f"{option('target')}."
            )
        named = (known[key] for key in map(label_key, row.names) if key in known)
        target = next(named, None) if row.source in labelled_files else chosen
        if target:
            by_target[target].append(row)
        else:
            result.unmatched[row.names[0] if row.names else "(no label)"] += 1
    return by_target


def _refuse_all_negative(source: Path, options: LabelImportOptions, unmatched: list[str]) -> None:
    """Refuse an exhaustive import in which no row matched, unless the user named the labels."""
    if options.target and options.exhaustive and not options.labels:
        raise CallsiftError(
            f"No row of {source} is labelled '{options.target.name}', so "
            f"{option('exhaustive', True)} would make everything negative. Its labels are "
            f"{quoted_list(unmatched)}. Say what it calls the target with "
            f"{worded('`labels`', '--label')}, even if no row has that."
        )


def _require_reviewed(rows: list[LabelRow], source: Path) -> None:
    """Refuse rows that are all unreviewed detections."""
    if rows and all(row.answer is None for row in rows):
        raise CallsiftError(
            f"{source} holds detections that nobody has reviewed, so they are not verdicts. Add a "
            "'verdict' column of yes and no, or accept them as they are with "
            f"{option('trust_detections', True)}."
        )


def _mentions(
    rows: list[LabelRow], tables: dict[Path, list[LabelRow]], options: LabelImportOptions
) -> dict[Mention, LabelRow | None]:
    """Return each mention of a recording, with the first row that makes it if any row does."""
    mentions: dict[Mention, LabelRow | None] = {mention(row): row for row in reversed(rows)}
    if options.exhaustive:  # An empty table says that its recording has no call.
        empty_tables = (path for path, table_rows in tables.items() if not table_rows)
        mentions |= {(path, None, None): None for path in empty_tables}
    return mentions


def _locate_recordings(
    catalogue: Catalogue, mentions: dict[Mention, LabelRow | None], options: LabelImportOptions
) -> dict[Mention, Recording]:
    """Return the recording of each mention. One that has none is an error, unless skipped."""
    found = PathMatcher(catalogue).locate(mentions)
    missing = {each: problem for each, problem in found.items() if isinstance(problem, str)}
    if missing and not options.skip_missing:
        reported, problem = next(reversed(missing.items()))
        table, stated_path, _ = reported
        if others := len(missing) - 1:
            problem += f" (nor {'is' if others == 1 else 'are'} {counted(others, 'other')})"
        if stated_path:
            remedy = f"pass over such rows with {option('skip_missing', True)}"
        else:
            remedy = f"name it with {option('recording')}"
        problem += f". Embed it first, or {remedy}."
        row = mentions[reported]
        raise row.error(problem) if row else CallsiftError(f"{table}: {problem}")
    return {named: each for named, each in found.items() if isinstance(each, Recording)}


def _deciding_rows(
    rows: Iterable[LabelRow],
    located: dict[Mention, Recording],
    framing: Framing,
    options: LabelImportOptions,
) -> _DecidingRows:
    """Choose the row that decides each annotator's verdict on each segment."""
    deciding: _DecidingRows = {}
    for row in rows:
        # An unreviewed detection is no verdict, but nor does --exhaustive make it a negative.
        if (recording := located.get(mention(row))) and (row.answer or options.exhaustive):
            for segment in segments_under(row, recording, framing):
                annotator = row.annotator or options.annotator
                key = segment, annotator, row.history.overrides, row.history.hearing
                rivals = deciding.get(key, row), row
                deciding[key] = max(rivals, key=lambda each: _PRECEDENCE.index(each.answer))
            _require_within_limit(len(deciding))
    return deciding


def _stated_verdicts(deciding: _DecidingRows) -> list[tuple[Verdict, VerdictDetails]]:
    """Return the verdict of each deciding row that has an answer."""
    stated = []
    for (segment, annotator, overrides, hearing), row in deciding.items():
        if row.answer:
            verdict = Verdict(
                id=0,
                segment=segment,
                annotator=annotator,
                answer=row.answer,
                overrides=overrides,
                hearing=hearing,
            )
            stated.append((verdict, _details(row.history)))
    return stated


def _implied_negatives(
    heard: Iterable[Segment], deciding: _DecidingRows, annotator: str
) -> list[tuple[Verdict, VerdictDetails]]:
    """Return a negative verdict for each segment that was heard and that no row applies to."""
    touched = {segment for segment, *_ in deciding}
    blank = _details(VerdictHistory())
    return [
        (Verdict(0, segment, annotator, Answer.NEGATIVE), blank)
        for segment in heard
        if segment not in touched
    ]


def _record(
    catalogue: Catalogue, target: Target, given: list[tuple[Verdict, VerdictDetails]], source: Path
) -> int:
    """Store the verdicts that say something new, and return their number."""
    labels = resolve(verdicts.standing(catalogue, target))
    # An unnamed annotator who repeats a label, as callsift's own exports do, is no second opinion.
    opinions = [
        (verdict, details)
        for verdict, details in given
        if (verdict.annotator, verdict.answer) != (ANNOTATOR, labels.get(verdict.segment))
    ]
    return verdicts.record_imported(catalogue, target, opinions, source)


def _leave_out_annotators(catalogue: Catalogue, deciding: _DecidingRows) -> None:
    """Stop counting the annotators whom the rows show as left out."""
    left_out = {
        annotator
        for (_, annotator, *_), row in deciding.items()
        if row.history.left_out and row.answer
    }
    for annotator in left_out:
        verdicts.set_annotator_counts(catalogue, annotator, counts=False)


def _details(history: VerdictHistory) -> VerdictDetails:
    return VerdictDetails(history.given_at, history.seconds_spent, history.note)


def _require_within_limit(count: int) -> None:
    if count > MOST_VERDICTS:
        raise CallsiftError(
            f"That would be more than the limit of {MOST_VERDICTS:,} verdicts in one import. "
            "Import fewer recordings at a time."
        )
