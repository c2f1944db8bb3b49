"""A real Dask scheduler and two workers, as processes on this machine."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from distributed import Client

from callsift import CallsiftError, Workspace
from callsift.demo.survey import TARGET
from callsift.ranking import scan
from scripts.ports import free_port


@contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_result_equals_a_local_run_though_a_worker_is_killed(
    surveyed, survey, tmp_path, monkeypatch
):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(dask(tmp_path, "scheduler", "--port", str(port)))
        worker = "worker", address, "--nthreads", "1", "--no-nanny"
        doomed, _ = (stack.enter_context(dask(tmp_path, *worker)) for _ in range(2))
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2)

        def kill_half_way(share):
            if share > 0.3:
                doomed.kill()

        monkeypatch.delattr(
            "callsift.embedding.pipeline.encode_batch"
        )  # nothing may be encoded here
        remote = stack.enter_context(Workspace(tmp_path / "remote", scheduler=address))
        assert remote.embed(survey.recordings, on_progress=kill_half_way).segments == 640
        assert len(client.nthreads()) == 1
        remote.add(TARGET, survey.example)

        expected = surveyed.search(TARGET, per="site", top=999, metric="euclidean")
        monkeypatch.setattr(scan, "_WORTH_A_CLUSTER", 0)
        monkeypatch.setattr(scan, "_BLOCKS_A_TASK", 2)
        monkeypatch.setattr("callsift.store.archive._BLOCK_ROWS", 50)
        monkeypatch.delattr(scan, "ranges")  # nor scored
        assert remote.search(TARGET, per="site", top=999, metric="euclidean") == expected


def test_a_scheduler_that_is_not_there(surveyed, monkeypatch):
    monkeypatch.setattr("callsift.core.cluster._SECONDS_TO_CONNECT", 0.2)
    for address in (f"tcp://127.0.0.1:{free_port()}", "nonsense"):
        with (
            Workspace(surveyed.path, scheduler=address) as remote,
            pytest.raises(CallsiftError, match="dask scheduler"),
        ):
            remote.search(TARGET)
