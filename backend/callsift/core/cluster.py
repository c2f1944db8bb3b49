"""A Dask cluster that shares this machine's file system."""

import logging
from concurrent.futures import Executor
from importlib.util import find_spec

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option

log = logging.getLogger(__name__)

_SECONDS_TO_CONNECT = 10
_TASKS_A_THREAD = 2


class Cluster:
    """A connection to a Dask scheduler, which reruns the work of any worker that dies.

    Workers only read files. Their results come back to this process.

    Args:
        scheduler: The scheduler's address, like "tcp://host:8786".
    """

    def __init__(self, scheduler: str) -> None:
        if not find_spec("distributed"):
            raise CallsiftError(
                f"{option('scheduler')} needs Dask. Install callsift with its `cluster` extra."
            )
        from distributed import Client

        try:
            self._client = Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CallsiftError(
                f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, and "
                "give its address, like tcp://host:8786."
            ) from error
        if not self._client.nthreads():
            log.warning("The scheduler at %s has no workers yet. callsift will wait.", scheduler)
        self.executor: Executor = self._client.get_executor(pure=False)

    @property
    def width(self) -> int:
        """The number of tasks to keep submitted, for the workers that there are now."""
        return _TASKS_A_THREAD * max(8, sum(self._client.nthreads().values()))

    def close(self) -> None:
        self._client.close()
