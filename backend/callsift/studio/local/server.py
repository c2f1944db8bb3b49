"""Label Studio's own command line, in a process that cannot outlive the one that started it."""

import os
import sys
import threading


def _exit_with_parent() -> None:
    # The read returns when the pipe closes, even if the parent was killed.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    from django.core.servers.basehttp import WSGIRequestHandler
    from label_studio.server import main

    WSGIRequestHandler.disable_nagle_algorithm = True  # The algorithm adds 40 ms to every request.
    main()
