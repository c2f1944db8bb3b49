"""Build a recogniser: ask what is likeliest to be the call, and retrain on every answer."""

import numpy as np

from callsift.core.nouns import Answer, Question
from callsift.core.options import Metric
from callsift.core.text import counted, listed
from callsift.core.units import Integers
from callsift.learning.acquisition import CANDIDATES, adjacent, priorities
from callsift.learning.labels import last_words, resolve
from callsift.learning.plans.base import Plan, Progress, clear_of
from callsift.learning.state import TargetState
from callsift.ranking import scan
from callsift.ranking.scan import Ranking
from callsift.store import verdicts
from callsift.store.pool import Pool

SEEDS = 5  # tasks before the first verdict
RECENT = 30  # clips, over which the yield is given
_LENGTH = 100  # enough to feed a team while a slow round trains


def questions(
    state: TargetState, pool: Pool, asked: Integers, metric: Metric | None, count: int
) -> list[Question]:
    """The unasked segments most likely to be the target: at first simply the nearest."""
    archive = state.archive
    pool = clear_of(pool, np.concatenate([asked, state.answered]), archive.framing.reach)
    if not state.has_labels:
        return state.questions(
            scan.best_apart(archive, pool, [state.nearness(metric)], count)[0], metric
        )
    [best] = scan.best_apart(archive, pool, [state.scorer()], CANDIDATES)
    beside = adjacent(state, state.newest(True, CANDIDATES // 4)).ravel()
    ids = np.union1d(
        best.ids, beside[(pool.groups_of(beside) >= 0) & (archive.pool.groups_of(beside) >= 0)]
    )
    merits = priorities(state, ids, np.setdiff1d(asked, state.answered)) if len(ids) else ids
    ranking = Ranking(ids, merits.astype(np.float32), np.zeros_like(ids))
    return state.questions(
        scan.apart(ranking[np.argsort(-merits, kind="stable")], archive.framing.reach, count),
        metric,
    )


class Build(Plan):
    takes = ("metric",)
    origin = "chosen for their high scores as the recogniser learnt"
    adapts = True
    seeds = SEEDS
    turn = 20

    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        asked = state.archive.ids(self.asked(state.target))
        return questions(state, pool, asked, self.options.metric, _LENGTH)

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


PLAN = Build
