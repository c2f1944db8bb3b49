"""Find calls: ask what is likeliest to be the call, and retrain on every answer."""

from callsift.core.nouns import Answer
from callsift.core.text import counted, quoted_list
from callsift.learning.labels import resolve
from callsift.learning.plans.base import Progress
from callsift.learning.plans.open_ended import OpenEndedPlan
from callsift.store import verdicts

_RECENT = 30  # The share of positives is given for this many clips.


class Find(OpenEndedPlan):
    """The plan that collects as many calls as it can, until its questions stop finding any."""

    origin = "chosen for their high scores as the recogniser learnt"
    method = "The likeliest unheard segments were checked, with retraining after each verdict."

    def progress(self) -> Progress:
        done, found, recent = 0, 0, 0
        dry = []  # These targets have no positive among their recent clips.
        for target in self.campaign.targets:
            labels = resolve(verdicts.standing(self.catalogue, target))
            checked = self.checked(target)
            are_positive = [labels[segment] == Answer.POSITIVE for segment in checked[-_RECENT:]]
            done += len(checked)
            found += sum(are_positive)
            recent += len(are_positive)
            if len(are_positive) == _RECENT and not any(are_positive):
                dry.append(target.name)
        summary = f"{found} of the last {counted(recent, 'clip')} positive" if done else "not begun"
        if dry:
            summary += (
                f"; labelling has stopped finding {quoted_list(dry)}, and an example of another "
                "call type may find more"
            )
        return Progress(
            done, total=None, finished=len(dry) == len(self.campaign.targets), summary=summary
        )


PLAN = Find
