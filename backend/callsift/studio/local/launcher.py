"""Starting and stopping the local Label Studio."""

import json
import logging
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.locks import exclusive_lock
from callsift.studio.client import Client, StudioError
from callsift.studio.connection import LOOPBACK, listen, require_label_studio
from callsift.studio.secret import read_or_create

log = logging.getLogger(__name__)

_START_SECONDS = 600
_SETTINGS = {
    "DJANGO_DB": "sqlite",
    "DEBUG": "false",
    "TASK_LOCK_TTL": "900",  # After this many seconds, an abandoned tab's clip is served again.
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "ENABLE_LEGACY_API_TOKEN": "true",
    # The rest stop it from calling out to the internet.
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}
# Both are needed for it to call a backend on this machine. A shared one keeps its protection, or
# any colleague could make it call whatever else runs here.
_UNSHARED = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}


@dataclass(frozen=True)
class Login:
    """The account that callsift creates in the local Label Studio.

    Attributes:
        email: The address to log in with.
        password: The password, which is generated once for each workspace.
        token: The account's token for Label Studio's API.
    """

    email: str
    password: str = field(repr=False)
    token: str = field(repr=False)


@dataclass(frozen=True)
class LocalStudio:
    """A local Label Studio that has been started."""

    url: str
    login: Login
    process: subprocess.Popen[bytes]
    log_file: Path

    def client(self) -> Client:
        """Return a new client of its API, which the caller must close."""
        return Client(self.url, self.login.token, direct=True)

    def check(self) -> None:
        """Raise an error if its process has ended."""
        if self.process.poll() is not None:
            raise CallsiftError(
                f"Label Studio has stopped; {self.log_file} says why. No verdict is lost: run the "
                "same command again."
            )


@contextmanager
def running(workspace: Path, port: int, share: str | None = None) -> Iterator[LocalStudio]:
    """Run the workspace's own Label Studio for the length of a `with` block.

    Args:
        workspace: The workspace's folder, which holds Label Studio's data and login.
        port: The port that it listens on.
        share: This machine's address, if colleagues are to reach it. By default it is on loopback.
    """
    require_label_studio()
    refusal = (
        "This workspace's Label Studio is being run by another callsift. Stop that one. "
        "`callsift serve` runs all campaigns at once."
    )
    with exclusive_lock(workspace, "label-studio", refusal):
        # If the port were in use, Label Studio would pick another.
        with listen(share or LOOPBACK, port, "studio_port") as probe:
            address = probe.getsockname()[0]
        folder = workspace / "label-studio"
        first_time = "" if folder.exists() else " The first start takes about a minute."
        log.info("Starting Label Studio.%s", first_time)
        folder.mkdir(0o700, exist_ok=True)
        login_json = read_or_create(workspace, "label-studio-login.json", _new_login)
        login = Login(**json.loads(login_json))
        url = f"http://{share or LOOPBACK}:{port}"
        log_file = folder / "server.log"
        command = [sys.executable, "-m", f"{__package__}.server", "start", "--no-browser"]
        with (
            log_file.open("wb") as output,
            # Leaving the block closes its stdin, which is what stops it.
            subprocess.Popen(
                [*command, "--internal-host", address, "--port", str(port)],
                cwd=folder,
                env=_environment(folder, url, login, share),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                # Ctrl-C must not reach it, as it has to outlive the last reading of verdicts.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            ) as process,
        ):
            studio = LocalStudio(url, login, process, log_file)
            _wait_until_ready(studio)
            yield studio


def _new_login() -> str:
    password = "-".join(secrets.token_hex(3) for _ in range(3))
    login = {"email": "me@callsift.localhost", "password": password, "token": secrets.token_hex(20)}
    return json.dumps(login, indent=2)


def _environment(folder: Path, url: str, login: Login, share: str | None) -> dict[str, str]:
    settings = _SETTINGS | ({} if share else _UNSHARED)
    settings |= {
        "ALLOWED_HOSTS": share or f"{LOOPBACK},localhost",
        "BASE_DATA_DIR": str(folder),
        "DATABASE_NAME": str(folder / "label_studio.sqlite3"),
        "HOST": url,
        "USERNAME": login.email,
        "PASSWORD": login.password,
        "USER_TOKEN": login.token,
    }
    foreign_prefixes = ("LABEL_STUDIO_", "HEARTEX_")  # These are meant for some other Label Studio.
    return {
        **{
            name: value
            for name, value in os.environ.items()
            if not name.startswith(foreign_prefixes)
        },
        **{f"LABEL_STUDIO_{name}": value for name, value in settings.items()},
        "DJANGO_SETTINGS_MODULE": f"{__package__}.settings",
        "no_proxy": "*",
        "PYTHONUTF8": "1",
    }


def _wait_until_ready(studio: LocalStudio) -> None:
    deadline = time.monotonic() + _START_SECONDS
    with closing(studio.client()) as client:
        while True:
            studio.check()
            try:
                return client.check()
            except StudioError as error:
                if error.status or time.monotonic() > deadline:
                    raise
            time.sleep(0.2)
