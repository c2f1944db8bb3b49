"""Find calls: ask what is likeliest to be the call, and retrain on every answer."""

from callsift.core.nouns import Answer
from callsift.core.text import counted, quoted_list
from callsift.learning.labels import resolve
from callsift.learning.plans.base import Progress
from callsift.learning.plans.open_ended import OpenEndedPlan
from callsift.store import verdicts

_RECENT = 30  # The share of positives is given for this many clips.


class Find(OpenEndedPlan):
    origin = "chosen for their high scores as the recogniser learnt"
    method = "The likeliest unheard segments were checked, with retraining after each verdict."

    def progress(self) -> Progress:
        done, found, recent, dry = 0, 0, 0, []
        for target in self.campaign.targets:
            labels, checked = (
                resolve(verdicts.standing(self.catalogue, target)),
                self.checked(target),
            )
            last = [labels[segment] == Answer.POSITIVE for segment in checked[-_RECENT:]]
            done, found, recent = done + len(checked), found + sum(last), recent + len(last)
            if len(last) == _RECENT and not any(last):
                dry.append(target.name)
        summary = f"{found} of the last {counted(recent, 'clip')} positive" if done else "not begun"
        if dry:
            summary += (
                f"; labelling has stopped finding {quoted_list(dry)}, and an example of another "
                "call type may find more"
            )
        return Progress(done, None, len(dry) == len(self.campaign.targets), summary)


PLAN = Find
