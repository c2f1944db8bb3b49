"""Running a web application on waitress, in the background."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flask import Flask
from waitress import create_server, wasyncore

_LARGEST_BODY = 32 << 20


@contextmanager
def serving(app: Flask, listener: socket.socket) -> Iterator[None]:
    """Serve `app` on a listening socket, for the length of a `with` block."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of even a short queue.
    channels: dict[int, object] = {}
    server = create_server(
        app, map=channels, sockets=[listener], threads=8, max_request_body_size=_LARGEST_BODY
    )
    thread = threading.Thread(target=server.run, name="backend", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()
        # Its loop ends when no channel is left, and only its own thread may close them.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join()
