"""Giving verdicts through Label Studio's API, and reading back what they came to."""

from callsift.demo.survey import TARGET


def place(task):
    return task["data"]["file"], task["data"]["start_s"]


def labels(workspace, target=TARGET):
    return {
        (str(m.file), m.start_s): m.label for m in workspace.search(target, top=9999) if m.label
    }


def work(annotator, count, holds):
    """Answer by the truth, and return what was given."""
    given = {}
    for _ in range(count):
        task = annotator.open_next()
        is_there = holds(*place(task), task["data"]["end_s"])
        given[place(task)] = "positive" if is_there else "negative"
        annotator.answer(task, given[place(task)])
    return given


def negative(*_):
    return False
