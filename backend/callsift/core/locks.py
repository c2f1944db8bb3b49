"""Locks that admit one process at a time. The system frees a lock when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from callsift.core.errors import CallsiftError


def blocking_lock(workspace: Path, name: str) -> FileLock:
    """Return a workspace's lock of this name. Entering it waits until it is free."""
    return FileLock(workspace / "locks" / name, thread_local=False)


@contextmanager
def exclusive_lock(workspace: Path, name: str, refusal: str) -> Iterator[None]:
    """Hold a lock within a block, or raise the message `refusal` if another process has it."""
    lock = blocking_lock(workspace, name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CallsiftError(refusal) from None
    try:
        yield
    finally:
        lock.release()
