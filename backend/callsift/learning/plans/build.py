"""Build a recogniser: ask what it is most sure of, and retrain on every answer."""

import numpy as np

from callsift.core.nouns import Answer, Question
from callsift.core.options import Metric
from callsift.core.text import counted, listed
from callsift.core.units import Integers
from callsift.learning.knowledge import Knowledge
from callsift.learning.labels import last_words, resolve
from callsift.learning.plans.base import Planner, Progress, clear_of
from callsift.ranking import scan
from callsift.store import verdicts
from callsift.store.pool import Pool

RECENT = 30  # clips, over which the yield is given
_LENGTH = 100  # enough to feed a team while a slow round trains


def questions(
    known: Knowledge, pool: Pool, asked: Integers, metric: Metric | None, count: int
) -> list[Question]:
    """The unasked segments most likely to be the target: by distance, then by confidence."""
    archive = known.archive
    pool = clear_of(pool, np.concatenate([asked, known.answered()]), archive.framing.reach)
    [ranking] = scan.best_apart(archive, pool, [known.scorer(metric)], count)
    return known.questions(ranking, metric)


class Build(Planner):
    adapts = True
    turn = 20

    def rank(self, known: Knowledge, pool: Pool) -> list[Question]:
        asked = known.archive.ids(self.asked(known.target))
        return questions(known, pool, asked, self.brief.metric, _LENGTH)

    def progress(self) -> Progress:
        done, found, recent, dry = 0, 0, 0, []
        for target in self.campaign.targets:
            given = verdicts.standing(self.catalogue, target)
            labels = resolve(given)
            ours = list(
                dict.fromkeys(
                    v.segment for v in last_words(given) if v.campaign == self.campaign.id
                )
            )
            last = [labels[segment] == Answer.POSITIVE for segment in ours[-RECENT:]]
            done, found, recent = done + len(ours), found + sum(last), recent + len(last)
            if len(last) == RECENT and not any(last):
                dry.append(target.name)
        summary = f"{found} of the last {counted(recent, 'clip')} positive" if done else "not begun"
        if dry:
            summary += (
                f"; labelling has stopped finding {listed(dry)}, so add an example of another call "
                "type, or stop"
            )
        return Progress(done, None, len(dry) == len(self.campaign.targets), summary)

    @property
    def _scope(self) -> None:
        return None
