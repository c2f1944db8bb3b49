"""The workspace's secret, from which the backend's password and every link's signature come."""

import base64
import hmac
import secrets
from collections.abc import Callable
from pathlib import Path

from callsift.core.files import write_atomically
from callsift.core.locks import blocking_lock

USER = "callsift"


def read_or_create(workspace: Path, name: str, generate: Callable[[], str]) -> str:
    """Return the text of a private file in the workspace, generating it the first time."""
    path = workspace / "private" / name
    with blocking_lock(workspace, "private"):
        if not path.exists():
            with write_atomically(path, private=True) as file:
                file.write(generate().encode())
    return path.read_text("utf-8")


class Secret:
    """A workspace's secret key, which signs links and guards the backend.

    Attributes:
        password: The password that Label Studio gives the backend.
        authorization: The Authorization header that carries that password.
    """

    def __init__(self, workspace: Path) -> None:
        self._key = read_or_create(workspace, "secret", secrets.token_hex).encode()
        self.password = self.sign("password")
        credentials = base64.b64encode(f"{USER}:{self.password}".encode()).decode()
        self.authorization = f"Basic {credentials}"

    def sign(self, message: str) -> str:
        """Return the signature of a message, as 32 hexadecimal digits."""
        return hmac.new(self._key, message.encode(), "sha256").hexdigest()[:32]

    def is_signed(self, message: str, signature: str) -> bool:
        """Say whether `signature` is this secret's signature of `message`."""
        return hmac.compare_digest(self.sign(message).encode(), signature.encode())

    def authorises(self, header: str) -> bool:
        """Say whether an Authorization header holds the backend's password."""
        return hmac.compare_digest(self.authorization.encode(), header.encode())
