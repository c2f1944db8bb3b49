"""Commands that serve, as processes of their own."""

import os
import signal
import subprocess
from contextlib import contextmanager

import psutil

from scripts.annotator import eventually

IS_POSIX = os.name == "posix"


class Serving:
    def __init__(self, process, output):
        self.process = process
        self._output = output

    @property
    def said(self):
        return self._output.read_text("utf-8")

    def until(self, phrase, after=""):
        def is_said():
            return after in self.said and phrase in self.said[self.said.index(after) :]

        eventually(lambda: is_said() or self.process.poll() is not None, 300)
        assert is_said(), self.said

    def interrupt(self):
        """As Ctrl-C does, or on Windows Ctrl-Break."""
        if IS_POSIX:
            os.killpg(self.process.pid, signal.SIGINT)
        else:
            os.kill(self.process.pid, signal.CTRL_BREAK_EVENT)
        assert self.process.wait(60) == 0


@contextmanager
def serving(arguments, folder, **environment):
    output = folder / "output.txt"
    apart = {
        "start_new_session": True,
        "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    }
    with (
        output.open("w") as file,
        psutil.Popen(
            arguments, cwd=folder, env=os.environ | environment, stderr=file, **apart
        ) as process,
    ):
        try:
            running = Serving(process, output)
            running.until("Leave this running")
            running.until("verdict", after="Leave this running")  # This is the first tally.
            yield running
        finally:
            if process.poll() is None:
                process.kill()
