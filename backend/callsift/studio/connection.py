"""Where Label Studio is, and where the backend listens."""

import errno
import importlib.util
import os
import re
import socket
from contextlib import closing
from dataclasses import dataclass, field

import httpx

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option
from callsift.core.options import BACKEND_PORT, STUDIO_PORT
from callsift.studio.client import Client, is_loopback

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Connection:
    """The addresses and ports of Label Studio and of the backend.

    Attributes:
        url: The address of a team's Label Studio. Without one, a local Label Studio is started.
        token: The API token for that server; by default, LABEL_STUDIO_API_KEY.
        port: The backend's port.
        studio_port: The local Label Studio's port.
        share: This machine's address, on which to open the local Label Studio to colleagues.
        host: The address on which the backend listens.
        public_url: The address at which others reach the backend.
    """

    url: str | None = None
    token: str | None = field(default=None, repr=False)
    port: int = BACKEND_PORT
    studio_port: int = STUDIO_PORT
    share: str | None = None
    host: str | None = None
    public_url: str | None = None

    def check(self) -> None:
        """Try the options, ports and token, to fail now rather than after hours of embedding."""
        if self.url and self.share:
            raise CallsiftError(
                f"{option('share')} opens the local Label Studio, so it cannot go with "
                f"{option('url')}."
            )
        if self.url and self.studio_port != STUDIO_PORT:
            raise CallsiftError(
                f"{option('studio_port')} is for the local Label Studio, so it cannot go with "
                f"{option('url')}."
            )
        if self.token and not self.url:
            raise CallsiftError(
                f"{option('token')} is for a team's server. Give its {option('url')}."
            )
        if self.share and _is_every_address(self.share):
            raise CallsiftError(
                f"Give {option('share')} the address that colleagues will type, like 192.168.1.20."
            )
        if self.url:
            self.team_client().close()
        elif self.port == self.studio_port:
            raise CallsiftError(
                f"{option('port')} and {option('studio_port')} are the same. Change one of them."
            )
        else:
            require_label_studio()
            listen(self.share or LOOPBACK, self.studio_port, "studio_port").close()
        self.listen().close()
        address = self.address()
        if (
            self.url
            and self._server().startswith("https:")
            and address.startswith("http:")
            and not is_loopback(address)
        ):
            raise CallsiftError(
                f"Browsers refuse to play clips from {address} on a page from {self._server()}. "
                "Put callsift behind an HTTPS proxy, and give that address with "
                f"{option('public_url')}."
            )

    def address(self) -> str:
        """Return the backend's address, as it is given to Label Studio and to browsers."""
        if self.public_url:
            return _web_address(self.public_url)
        host = self._listening_host()
        if _is_every_address(host):
            host = self._own_address()
        return f"http://{host}:{self.port}"

    def team_client(self) -> Client:
        """Return a client of the team's server, having checked that it accepts the token."""
        url = self._server()
        token = (self.token or os.environ.get("LABEL_STUDIO_API_KEY", "")).strip()
        if not re.fullmatch(r"[\w.-]+", token, re.ASCII):
            raise CallsiftError(
                f"{url} needs a token. Copy yours, and nothing else, from Label Studio's Account & "
                "Settings page into the environment variable LABEL_STUDIO_API_KEY."
            )
        client = Client(url, token)
        try:
            client.check()
        except BaseException:
            client.close()
            raise
        return client

    def listen(self) -> socket.socket:
        """Open the socket on which the backend listens."""
        return listen(self._listening_host(), self.port, "port")

    def _server(self) -> str:
        """Return the address of the team's server, even if `url` links to one of its pages."""
        return re.sub(r"(?<!/)/(projects|user|api)(/.*)?$", "", _web_address(self.url or ""))

    def _listening_host(self) -> str:
        # A proxy usually runs on the same machine, and then nothing else need be let in.
        return self.host or self.share or (LOOPBACK if self.public_url else self._own_address())

    def _own_address(self) -> str:
        """Return this machine's address as Label Studio sees it.

        Unless the team's server is on another machine, that is the shared address or loopback.
        """
        if not self.url or is_loopback(self._server()):
            return self.share or LOOPBACK
        with closing(socket.socket(socket.AF_INET, socket.SOCK_DGRAM)) as probe:
            try:
                # This picks a route, and sends nothing.
                probe.connect((httpx.URL(self._server()).host, 80))
            except OSError as error:
                raise CallsiftError(
                    f"There is no IPv4 route to {self._server()}. Use a host name that has one."
                ) from error
            return str(probe.getsockname()[0])


def listen(host: str, port: int, keyword: str) -> socket.socket:
    """Open a listening socket. If the port is refused, the error names the option `keyword`."""
    try:
        return socket.create_server((host, port))
    except (OSError, TypeError) as error:
        if not isinstance(error, OSError) or error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise CallsiftError(
                f"'{host}' is not a name or IPv4 address of this machine. Its network settings "
                "show the address, which looks like 192.168.1.20."
            ) from error
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not allowed here"
        raise CallsiftError(
            f"Port {port} {cause}. Stop what uses it, or choose another with {option(keyword)}."
        ) from error


def _web_address(typed: str) -> str:
    """Return a typed address with its scheme, and without a query or a final slash."""
    typed = typed.strip()
    try:
        url = httpx.URL(typed if "://" in typed else f"http://{typed}")
        usable = url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16
    except httpx.InvalidURL:
        usable = False
    if not usable:
        raise CallsiftError(f"'{typed}' is not a web address. Write it like http://host:8080")
    return f"{url.scheme}://{url.netloc.decode()}{url.path.rstrip('/')}"


def _is_every_address(host: str) -> bool:
    """Say whether a host, like 0.0.0.0, stands for all of this machine's addresses."""
    return not host.strip("0.")


def require_label_studio() -> None:
    """Raise an error that names the remedy if Label Studio is not installed."""
    if not importlib.util.find_spec("label_studio"):
        raise CallsiftError(
            "Label Studio is not installed. Install callsift with its `studio` extra, or name "
            f"your team's server with {option('url')}."
        )
