"""The manual's notebook, run in a real kernel while a script answers its clips."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import nbformat
from nbclient import NotebookClient

from callsift.demo.survey import TARGET
from scripts.annotator import Annotator
from scripts.answering import by_truth
from tests.answering import place
from tests.helpers import ROOT


def test_it_goes_from_an_example_to_a_plot(survey, api, on_team_server, tmp_path):
    notebook = nbformat.read(ROOT / "docs/notebook.ipynb", 4)
    settings, *_, plot, table = [cell for cell in notebook.cells if cell.cell_type == "code"]
    settings.source += (
        f"\nsurvey = Path({str(survey.folder)!r})"
        f"\nverdicts, audit_size = 10, 50"
        f"\nserver = {on_team_server!r}"
    )

    def projects():
        return {each["id"] for each in api.get("projects/", page_size=1000)["results"]}

    earlier, judge = projects(), by_truth(survey.truth)
    with ThreadPoolExecutor(1) as thread:
        kernel = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}})
        running = thread.submit(kernel.execute)
        while not running.done():
            new = projects() - earlier
            annotator = Annotator(api, max(new, default=0))
            try:
                task = annotator.offered()
            except httpx.TransportError:  # One cell has stopped serving, and the next will start.
                task = None
            if task:
                annotator.answer(task, judge(TARGET, *place(task), task["data"]["end_s"]))
            time.sleep(0.1)
        running.result()

    assert any("image/png" in output.get("data", {}) for output in plot.outputs)
    shown = table.outputs[-1]["data"]["text/plain"]
    assert [word for word in ("billabong", "creek", "2024-11-04") if word not in shown] == []
