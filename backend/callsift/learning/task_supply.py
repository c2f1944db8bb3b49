"""How many tasks a campaign keeps waiting, and whose turn it is.

The live feeder and every simulation top their queues up through this one class.
"""

import logging
from collections.abc import Callable, Set

from callsift.core.campaigns import Project
from callsift.core.nouns import Question, Task
from callsift.learning.question_queue import QuestionQueue
from callsift.store import tasks, verdicts

log = logging.getLogger(__name__)

_SPARES_PER_ANNOTATOR = 2
SPARES_OF_A_LIST = 10  # Spare tasks cost nothing if verdicts do not change the ranking.


class TaskSupply:
    """Turns a queue's questions into tasks, a few ahead of the annotators.

    A task is spare until someone opens it. Each spare was chosen without the verdicts that are
    given before its turn, so there are as few as is safe.

    Args:
        queue: The source of the questions.
        project: The project that the tasks belong to.
        publish: Called with each new task, to show it to annotators.
        set_opinions: Called with a published task and the number of people who are to answer it.
    """

    def __init__(
        self,
        queue: QuestionQueue,
        project: Project,
        publish: Callable[[Task], None],
        set_opinions: Callable[[Task, int], None],
    ) -> None:
        self._queue = queue
        self._plan = queue.plan
        self._catalogue = queue.plan.catalogue
        self._project = project
        self._publish = publish
        self._set_opinions = set_opinions
        self._has_run_out = False

    def wanted(self, active: int, at_least: int = 0) -> int:
        """Return how many spare tasks to keep.

        Args:
            active: The number of annotators who are at work.
            at_least: The caller's own minimum.
        """
        people = max(active, self._plan.campaign.team.annotators)
        for_a_fixed_ranking = 0 if self._plan.adapts else SPARES_OF_A_LIST
        return max(_SPARES_PER_ANNOTATOR * people, for_a_fixed_ranking, at_least)

    def is_low(self, wanted: int) -> bool:
        """Say whether under half of the wanted spares are left."""
        return 2 * tasks.spares(self._catalogue, self._project) < wanted

    def top_up(self, wanted: int, active: Set[str], patience: float | None) -> None:
        """Create tasks until there are enough spares, or nothing is left to ask.

        Args:
            wanted: The number of spares to keep.
            active: The annotators who are at work.
            patience: The seconds to wait for a round that is training, provided that spares are
                in hand. With None it always waits to the end, so that the result is repeatable.
        """
        self._call_off_stranded_hearings(active)
        created = tasks.count(self._catalogue, self._project)
        is_unstarted = created == len(tasks.waiting(self._catalogue, self._project))
        spares = tasks.spares(self._catalogue, self._project)
        missing = max(wanted, self._plan.seeds if is_unstarted else 0) - spares
        can_wait = missing > 0 and self._plan.adapts and not self.is_low(wanted)
        self._queue.wait(patience if can_wait or patience is None else 0)
        for number in range(created, created + missing):
            question = self._next_question(number)
            while question and self._try_to_reopen(question, active):
                question = self._next_question(number)
            if not question:
                return
            opinions = self._plan.campaign.team.opinions(number) if question.hearing == 1 else 1
            task = tasks.create(self._catalogue, self._project, question, opinions)
            self._publish(task)

    def _try_to_reopen(self, question: Question, active: Set[str]) -> bool:
        """Reopen an answered task for a further hearing, and say whether that was done.

        It is done only if someone who has not heard the clip is at work. Label Studio cannot
        assign a task to them, but it never serves one to the same person twice.
        """
        if question.hearing == 1 or not self._who_has_not_heard(question, active):
            return False
        if not (task := tasks.answered(self._catalogue, self._project, question)):
            return False
        self._set_opinions(task, task.answers + 1)
        tasks.reopen(self._catalogue, task, question.hearing)
        return True

    def _call_off_stranded_hearings(self, active: Set[str]) -> None:
        """Let those who are still at work have the hearings that waited for someone who left."""
        for task in tasks.reopened(self._catalogue, self._project) if active else []:
            if not self._who_has_not_heard(task.question, active):
                self._set_opinions(task, task.answers)
                tasks.call_off_hearing(self._catalogue, task)
                self._queue.rerank([task.question.target], rescan=False)

    def _who_has_not_heard(self, question: Question, active: Set[str]) -> Set[str]:
        """Return the active annotators who have not answered on this question's segment."""
        return active - set(
            verdicts.annotators_of(self._catalogue, question.target, question.segment)
        )

    def _next_question(self, number: int) -> Question | None:
        """Take a question from the target whose turn it is, or else from the next that has one.

        Args:
            number: How many tasks came before this one in the project.
        """
        campaign = self._plan.campaign
        first = number // self._plan.tasks_per_turn if self._plan.tasks_per_turn else 0
        for offset in range(len(campaign.targets)):
            target = campaign.targets[(first + offset) % len(campaign.targets)]
            if question := self._queue.take(target):
                return question
        if self._queue.is_idle and not self._has_run_out:
            self._has_run_out = True
            log.info("All that %s has to ask for now is queued.", campaign.name)
        return None
