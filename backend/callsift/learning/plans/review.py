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
    """The plan that asks about doubtful labels again. Its verdicts override all others."""

    origin = "from a review"
    overrides = True

    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        unsure, positives = self._left_to_review(state.verdicts)
        ids = state.archive.ids([*unsure, *positives])
        [ranking] = scan.best(state.archive, pool.only(ids), [state.scorer()], len(ids) or 1)
        # Positives go first, so that the next best of a site is known before the queue runs out.
        return sorted(state.questions(ranking), key=lambda each: each.segment in unsure)

    def choose(self, target: Target, ready: Iterator[Question]) -> Question | None:
        """Pick the first clip that is unsure, or is a positive at a site with none waiting."""
        unsure, positives = self._left_to_review(verdicts.standing(self.catalogue, target))
        queued = tasks.queued(self.catalogue, target, self.campaign)
        busy_sites = {positives.get(segment) for segment in queued}
        wanted = unsure | {segment for segment, site in positives.items() if site not in busy_sites}
        return next((each for each in ready if each.segment in wanted), None)

    def progress(self) -> Progress:
        done, left = 0, 0
        for target in self.campaign.targets:
            given = verdicts.standing(self.catalogue, target)
            unsure, positives = self._left_to_review(given)
            reviewed = {
                verdict.segment
                for verdict in given
                if verdict.campaign == self.campaign.id and verdict.answer in VERDICTS
            }
            done += len(reviewed)
            left += len(unsure) + len(set(positives.values()))
        to_go = f"at least {left:,}" if left else "0"
        summary = f"{counted(done, 'clip')} reviewed, {to_go} to go"
        return Progress(done, total=done + left, finished=not left, summary=summary)

    def _left_to_review(self, given: list[Verdict]) -> tuple[set[Segment], dict[Segment, str]]:
        """Return the unsure segments and the positives that no reviewer has answered yet.

        Each positive comes with its site's name, and is left out if one there has been confirmed.
        """
        labels = {
            segment: label
            for segment, label in resolve(given).items()
            if label != Answer.NEGATIVE and not segment.start_us % self._framing.step_us
        }
        sources = recordings.by_id(self.catalogue, (segment.recording for segment in labels))
        ids = np.fromiter(map(self._framing.id_of, labels), np.int64)
        sites = {
            segment: sources[segment.recording].site.name
            for segment, group in zip(labels, self.grouping.pool.groups_of(ids), strict=True)
            if group >= 0 and sources[segment.recording].role == RecordingRole.ARCHIVE
        }
        reviewed = {verdict.segment for verdict in given if verdict.overrides}
        confirmed_sites = {
            sites[segment]
            for segment in reviewed & sites.keys()
            if labels[segment] == Answer.POSITIVE
        }
        unreviewed = sites.keys() - reviewed
        unsure = {segment for segment in unreviewed if labels[segment] == Answer.UNSURE}
        positives = {
            segment: sites[segment]
            for segment in unreviewed - unsure
            if sites[segment] not in confirmed_sites
        }
        return unsure, positives


PLAN = Review
