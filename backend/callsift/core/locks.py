"""One process at a time. The system frees a lock when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from callsift.core.errors import CallsiftError


def blocking_lock(workspace: Path, name: str) -> FileLock:
    """A lock to wait for."""
    return FileLock(workspace / "locks" / name, thread_local=False)


@contextmanager
def exclusive_lock(workspace: Path, name: str, refusal: str) -> Iterator[None]:
    """A lock that is refused at once if another process holds it."""
    lock = blocking_lock(workspace, name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CallsiftError(refusal) from None
    try:
        yield
    finally:
        lock.release()
