"""Working through a campaign by script, with the queue and the lag that it has when live."""

from collections.abc import Callable, Generator
from contextlib import closing
from datetime import UTC, datetime

from callsift.core.nouns import Annotation, Answer, Question
from callsift.learning.plans import Plan
from callsift.learning.question_queue import QuestionQueue
from callsift.learning.task_supply import TaskSupply
from callsift.store import campaigns, tasks, verdicts
from callsift.store.archive import Archive


def simulate(
    plan: Plan, archive: Archive, judge: Callable[[Question], Answer], annotator: str = "simulated"
) -> Generator[tuple[Question, Answer], None, None]:
    """Answer a campaign's tasks in order, as one annotator would, until it has none left.

    The verdicts go into the plan's catalogue, so a trial should run on a scratch copy. The
    recordings' audio need not be at hand.

    Args:
        plan: The campaign's plan.
        archive: The segments that it may ask about.
        judge: Gives the answer each time that a question is asked.
        annotator: The name under which the verdicts are recorded.

    Yields:
        Each question with its answer, once the round that follows them has been trained.
    """
    catalogue = plan.catalogue
    project = campaigns.add_project(catalogue, plan.campaign, studio_id=0, created="")
    campaigns.use_project(catalogue, plan.campaign, project, server=None)
    with closing(QuestionQueue(plan, archive, needs_audio=False)) as queue:
        supply = TaskSupply(queue, project, publish=lambda *_: None, set_opinions=lambda *_: None)

        def top_up() -> None:
            supply.top_up(supply.wanted(active=1), {annotator}, patience=None)
            if not queue.is_idle:  # The ranking ran out, and a deeper one is on its way.
                supply.top_up(supply.wanted(active=1), {annotator}, patience=None)

        queue.prepare()
        top_up()
        while waiting := tasks.waiting(catalogue, project):
            task = waiting[0]
            tasks.mark_opened(catalogue, task.key)
            top_up()
            answer = judge(task.question)
            annotation = Annotation(
                id=1,
                annotator=annotator,
                answer=answer,
                given_at=datetime.now(UTC).isoformat(),
                seconds_spent=None,
            )
            verdicts.reconcile(catalogue, task.key, 1, [annotation], overrides=plan.overrides)
            queue.rerank([task.question.target])
            queue.catch_up()
            top_up()
            yield task.question, answer
