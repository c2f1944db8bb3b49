"""An expert's second look: ties, unsure clips, and the best positive of each site.

One slip can mark an empty site as occupied. If the expert rejects a site's best positive, its
next best is asked, until one is confirmed or none is left.
"""

from collections.abc import Iterator

import numpy as np

from callsift.core.nouns import VERDICTS, Answer, Question, RecordingRole, Segment, Target, Verdict
from callsift.core.text import counted
from callsift.learning.labels import resolve
from callsift.learning.plans.base import Plan, Progress
from callsift.learning.state import TargetState
from callsift.ranking import scan
from callsift.store import recordings, tasks, verdicts
from callsift.store.pool import Pool


class Review(Plan):
    origin = "from a review"
    overrides = True

    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        unsure, positives = self._doubts(state.verdicts)
        ids = state.archive.ids([*unsure, *positives])
        [ranking] = scan.best(state.archive, pool.only(ids), [state.scorer()], len(ids) or 1)
        # Positives first, so that the next best of a site is known before the queue runs out.
        return sorted(state.questions(ranking), key=lambda each: each.segment in unsure)

    def choose(self, target: Target, ready: Iterator[Question]) -> Question | None:
        unsure, positives = self._doubts(verdicts.standing(self.catalogue, target))
        busy = {positives.get(at) for at in tasks.queued(self.catalogue, target, self.campaign)}
        wanted = unsure | {at for at, site in positives.items() if site not in busy}
        return next((each for each in ready if each.segment in wanted), None)

    def progress(self) -> Progress:
        done, left = 0, 0
        for target in self.campaign.targets:
            given = verdicts.standing(self.catalogue, target)
            unsure, positives = self._doubts(given)
            done += len(
                {
                    v.segment
                    for v in given
                    if v.campaign == self.campaign.id and v.answer in VERDICTS
                }
            )
            left += len(unsure) + len(set(positives.values()))
        summary = f"{counted(done, 'clip')} reviewed, {'at least ' * bool(left)}{left:,} to go"
        return Progress(done, done + left, not left, summary)

    def _doubts(self, given: list[Verdict]) -> tuple[set[Segment], dict[Segment, str]]:
        """Unreviewed: the unsure, and the positives with their sites if none there is confirmed."""
        labels = {
            at: label
            for at, label in resolve(given).items()
            if label != Answer.NEGATIVE and not at.start_us % self._framing.step_us
        }
        sources = recordings.by_id(self.catalogue, (segment.recording for segment in labels))
        ids = np.fromiter(map(self._framing.id_of, labels), np.int64)
        sites = {
            at: sources[at.recording].site.name
            for at, group in zip(labels, self.grouping.pool.groups_of(ids), strict=True)
            if group >= 0 and sources[at.recording].role == RecordingRole.ARCHIVE
        }
        seen = {v.segment for v in given if v.overrides}
        confirmed = {sites[at] for at in seen & sites.keys() if labels[at] == Answer.POSITIVE}
        unseen = sites.keys() - seen
        unsure = {at for at in unseen if labels[at] == Answer.UNSURE}
        return unsure, {at: sites[at] for at in unseen - unsure if sites[at] not in confirmed}


PLAN = Review
