"""Turning labels that users already have into verdicts: all of them, or none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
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

_Deciding = dict[tuple[Segment, str, bool, int], LabelRow]  # The key is a `Verdict.opinion`.


@dataclass(frozen=True)
class LabelImportOptions:
    """How the user wants the rows understood."""

    target: Target | None = None
    labels: Sequence[str] = ()  # that mean the target, besides its name
    exhaustive: bool = False
    trust_above: float | None = None  # the confidence from which a detection is a verdict
    annotator: str = ANNOTATOR
    skip_missing: bool = False


@dataclass
class ImportedLabels:
    positives: int = 0  # this and the next three count verdicts
    negatives: int = 0
    unsure: int = 0
    new: int = 0
    unreviewed: int = 0  # rows, and so are the rest
    missing: int = 0
    unmatched: Counter[str] = field(default_factory=Counter)


def import_labels(
    catalogue: Catalogue,
    tables: dict[Path, list[LabelRow]],
    source: Path,
    reading: LabelImportOptions,
) -> ImportedLabels:
    result = ImportedLabels()
    marks = [_trusted(mark, reading) for its in tables.values() for mark in its]
    aimed = _by_target(catalogue, marks, reading, result)
    result.unreviewed = sum(mark.answer is None for its in aimed.values() for mark in its)
    if (
        reading.target
        and reading.exhaustive
        and marks
        and not aimed[reading.target]
        and not reading.labels
    ):
        raise CallsiftError(
            f"No row of {source} is labelled '{reading.target.name}', so "
            f"{option('exhaustive', True)} would make everything negative. Its labels are "
            f"{quoted_list(list(result.unmatched))}. Say what it calls the target with "
            f"{worded('`labels`', '--label')}, even if no row has that."
        )
    if marks and all(mark.answer is None for mark in marks):
        raise CallsiftError(
            f"{source} holds detections that nobody has reviewed, so they are not verdicts. Add a "
            "'verdict' column of yes and no, or accept them as they are with "
            f"{option('trust_detections', True)}."
        )
    relevant = (
        marks if reading.exhaustive else [m for its in aimed.values() for m in its if m.answer]
    )
    mentions: dict[Mention, LabelRow | None] = {mention(m): m for m in relevant[::-1]}
    if reading.exhaustive:  # an empty table says that its recording has no call
        mentions |= {(path, None, None): None for path, its in tables.items() if not its}
    located = _located(catalogue, mentions, reading)
    result.missing = sum(mention(mark) not in located for mark in relevant)

    archive = Archive(catalogue)
    heard = archive.of_recordings({r.id for r in located.values()} if reading.exhaustive else [])
    _within_limit(len(heard) * len(aimed))
    answers = {
        target: _answers(its, located, archive.framing, reading) for target, its in aimed.items()
    }
    with catalogue.transaction():
        for target, marked in answers.items():
            given = [
                (
                    Verdict(0, segment, who, mark.answer, overrides, None, hearing),
                    _details(mark.history),
                )
                for (segment, who, overrides, hearing), mark in marked.items()
                if mark.answer
            ]
            touched, blank = {segment for segment, *_ in marked}, _details(VerdictHistory())
            rest = (segment for segment in archive.segments(heard) if segment not in touched)
            given += [
                (Verdict(0, each, reading.annotator, Answer.NEGATIVE), blank) for each in rest
            ]
            # Nobody in particular repeating a label, as our own exports do, is no second opinion.
            labels = resolve(verdicts.standing(catalogue, target))
            news = [
                (v, d)
                for v, d in given
                if (v.annotator, v.answer) != (ANNOTATOR, labels.get(v.segment))
            ]
            result.new += verdicts.record_imported(catalogue, target, news, source)
            for who in {
                who
                for (_, who, *_), mark in marked.items()
                if mark.history.left_out and mark.answer
            }:
                verdicts.count_annotator(catalogue, who, counts=False)
            counts = Counter(verdict.answer for verdict, _ in given)
            result.positives += counts[Answer.POSITIVE]
            result.negatives += counts[Answer.NEGATIVE]
            result.unsure += counts[Answer.UNSURE]
    return result


def segments_under(mark: LabelRow, recording: Recording, framing: Framing) -> list[Segment]:
    """Those that overlap it by half a second, or by half of a shorter mark."""
    start_us, end_us = round(mark.start_s * SECOND), round(mark.end_s * SECOND)
    if recording.complete and start_us > recording.duration_us:
        raise mark.error(
            f"it starts at {mark.start_s:g} s, but {recording.path.name} is only "
            f"{recording.duration_us / SECOND:g} s long."
        )
    end_us = min(max(end_us, start_us + 1), recording.duration_us)
    needed = min(SECOND * framing.speed / 2, (end_us - start_us) / 2)
    first = max(0, framing.number_from(start_us - framing.length_us))
    stop = min(framing.number_from(end_us), framing.segments_in(recording.duration_us))
    near = [framing.segment(recording.id, n, recording.duration_us) for n in range(first, stop)]
    if mark.is_verdict and (same := [s for s in near if _is_same(s, start_us, end_us)]):
        return same  # it was given on that segment, and says nothing of those that overlap it
    return [s for s in near if min(s.end_us, end_us) - max(s.start_us, start_us) >= needed > 0]


def targets_by_label(catalogue: Catalogue, reading: LabelImportOptions) -> dict[str, Target]:
    if chosen := reading.target:
        return dict.fromkeys(map(label_key, [chosen.name, *reading.labels]), chosen)
    if reading.labels:
        raise CallsiftError(
            f"{worded('`labels`', '--label')} says which rows are of one target. Name that with "
            f"{option('target')}."
        )
    return {label_key(target.name): target for target in targets.every(catalogue)}


def _is_same(segment: Segment, start_us: int, end_us: int) -> bool:
    return abs(segment.start_us - start_us) < 500 and abs(segment.end_us - end_us) < 1000


def _trusted(mark: LabelRow, reading: LabelImportOptions) -> LabelRow:
    if mark.answer or reading.trust_above is None or (mark.is_verdict and mark.confidence is None):
        return mark
    is_sure = mark.confidence is None or mark.confidence >= reading.trust_above
    return replace(mark, answer=Answer.POSITIVE) if is_sure else mark


def _by_target(
    catalogue: Catalogue, marks: list[LabelRow], reading: LabelImportOptions, result: ImportedLabels
) -> dict[Target, list[LabelRow]]:
    chosen = reading.target
    known = targets_by_label(catalogue, reading)
    labelled = {mark.source for mark in marks if mark.names}
    aimed: defaultdict[Target, list[LabelRow]] = defaultdict(list, {chosen: []} if chosen else {})
    for mark in marks:
        if mark.source not in labelled and not chosen:
            raise CallsiftError(
                f"The rows of {mark.source} have no labels. Say what they are with "
                f"{option('target')}."
            )
        named = (known[key] for key in map(label_key, mark.names) if key in known)
        if target := next(named, None) if mark.source in labelled else chosen:
            aimed[target].append(mark)
        else:
            result.unmatched[mark.names[0] if mark.names else "(no label)"] += 1
    return aimed


def _located(
    catalogue: Catalogue, mentions: dict[Mention, LabelRow | None], reading: LabelImportOptions
) -> dict[Mention, Recording]:
    found = PathMatcher(catalogue).locate(mentions)
    missing = {each: problem for each, problem in found.items() if isinstance(problem, str)}
    if missing and not reading.skip_missing:
        (table, stated, _), problem = first = next(iter(reversed(missing.items())))
        mark, others = mentions[first[0]], len(missing) - 1
        remedy = (
            f"pass over such rows with {option('skip_missing', True)}"
            if stated
            else f"name it with {option('recording')}"
        )
        problem += f" (nor {'is' if others == 1 else 'are'} {counted(others, 'other')})" * bool(
            others
        )
        problem += f". Embed it first, or {remedy}."
        raise mark.error(problem) if mark else CallsiftError(f"{table}: {problem}")
    return {named: each for named, each in found.items() if isinstance(each, Recording)}


def _answers(
    marks: Iterable[LabelRow],
    located: dict[Mention, Recording],
    framing: Framing,
    reading: LabelImportOptions,
) -> _Deciding:
    deciding: _Deciding = {}
    for mark in marks:
        # An unreviewed detection is no verdict, but nor does --exhaustive make it a negative.
        if (recording := located.get(mention(mark))) and (mark.answer or reading.exhaustive):
            for segment in segments_under(mark, recording, framing):
                who = mark.annotator or reading.annotator
                key = segment, who, mark.history.overrides, mark.history.hearing
                rivals = deciding.get(key, mark), mark
                deciding[key] = max(rivals, key=lambda each: _PRECEDENCE.index(each.answer))
            _within_limit(len(deciding))
    return deciding


def _details(history: VerdictHistory) -> VerdictDetails:
    return VerdictDetails(history.given_at, history.seconds_spent, history.note)


def _within_limit(count: int) -> None:
    if count > MOST_VERDICTS:
        raise CallsiftError(
            f"That would be more than the limit of {MOST_VERDICTS:,} verdicts in one import. "
            "Import fewer recordings at a time."
        )
