"""Requests to Label Studio's API, with either kind of token."""

import ipaddress
from typing import Any, BinaryIO

import httpx

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option

Json = dict[str, Any]


class StudioError(CallsiftError):
    """A request to Label Studio that failed. `status` is the HTTP status, where that is known."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """A connection to one Label Studio's API. Every failed request raises `StudioError`.

    Args:
        url: The address of Label Studio's home page, without a final slash.
        token: A legacy token or a personal access token.
        direct: Ignore any proxy that the environment names.
    """

    def __init__(self, url: str, token: str, *, direct: bool = False) -> None:
        self.url = url
        self._token = token
        # A personal access token is a JWT, which buys five-minute access tokens.
        self._is_personal = token.count(".") == 2
        self._authorization = "" if self._is_personal else f"Token {token}"
        # An institution's proxy cannot reach this machine itself.
        may_use_proxy = not (direct or is_loopback(url))
        self._http = httpx.Client(
            base_url=url, timeout=httpx.Timeout(30, connect=5), trust_env=may_use_proxy
        )

    def close(self) -> None:
        self._http.close()

    def check(self) -> None:
        """Raise `StudioError` unless a Label Studio answers and accepts the token."""
        try:
            self.get("current-user/whoami")
        except StudioError as error:
            raise self._not_label_studio() if error.status == 404 else error from None

    def get(self, path: str, **params: str | int) -> Any:
        """Fetch a path under /api/ with these query parameters, and return the decoded reply."""
        return self._call("GET", path, params=params)

    def send(self, method: str, path: str, body: Json | None = None) -> Any:
        """Send a JSON body to a path under /api/, and return the decoded reply, if any."""
        return self._call(method, path, json=body)

    def download(self, link: str, file: BinaryIO, most_bytes: int) -> None:
        """Write the audio at `link` into `file`, refusing more than `most_bytes`.

        Only files that this Label Studio serves itself are fetched. No redirect is followed.
        """
        try:
            url = httpx.URL(f"{self.url}/").join(link)
        except httpx.InvalidURL:
            url = httpx.URL()
        if not str(url).startswith((f"{self.url}/data/", f"{self.url}/storage-data/uploaded/")):
            raise StudioError(f"Its audio is not a file that {self.url} serves itself.")
        self.check()  # This renews an access token that has expired.
        headers = {"Authorization": self._authorization, "Accept-Encoding": "identity"}
        try:
            with self._http.stream("GET", url, headers=headers) as response:
                if response.status_code != 200:
                    raise StudioError(
                        f"Label Studio answered {response.status_code} for its audio."
                    )
                stated_bytes = int(response.headers.get("Content-Length", 0))
                for block in response.iter_bytes():
                    if max(stated_bytes, file.tell() + len(block)) > most_bytes:
                        raise StudioError(
                            f"Its audio is over the limit of {most_bytes / 1e6:,.0f} MB."
                        )
                    file.write(block)
        except httpx.HTTPError as error:
            raise StudioError(
                f"Its audio could not be fetched ({type(error).__name__})."
            ) from error

    def _call(self, method: str, path: str, **arguments: Any) -> Any:
        """Make a request with the token, first renewing a missing or expired access token."""

        def attempt() -> httpx.Response:
            headers = {"Authorization": self._authorization}
            return self._request(method, path, headers=headers, **arguments)

        response = attempt() if self._authorization else None
        if response is None or (response.status_code == 401 and self._is_personal):
            self._authorization = f"Bearer {self._access_token()}"
            response = attempt()
        return self._content(response)

    def _access_token(self) -> str:
        response = self._request("POST", "token/refresh/", json={"refresh": self._token})
        return str(self._content(response)["access"])

    def _request(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        try:
            return self._http.request(method, f"api/{path}", **arguments)
        except httpx.HTTPError as error:
            raise StudioError(
                f"Cannot reach Label Studio at {self.url} ({error or type(error).__name__}). "
                "Check the address, and that the server is running."
            ) from error

    def _content(self, response: httpx.Response) -> Any:
        """Return a reply's JSON, or raise an error that says what to do."""
        status = response.status_code
        if status == 401:
            raise StudioError(
                f"Label Studio at {self.url} refused the token. Copy a current one from its "
                "Account & Settings page into LABEL_STUDIO_API_KEY.",
                status,
            )
        if response.is_error:
            raise StudioError(
                f"Label Studio answered {status} {response.reason_phrase} to "
                f"{response.request.method} {response.url.path}. Its log should say why.",
                status,
            )
        if response.is_redirect:
            raise StudioError(
                f"{self.url} redirects to {response.headers.get('Location')}. Give "
                f"{option('url')} the address at which Label Studio itself answers.",
                status,
            )
        try:
            return response.json() if response.content else None
        except ValueError:
            raise self._not_label_studio() from None

    def _not_label_studio(self) -> StudioError:
        return StudioError(
            f"What answers at {self.url} is not Label Studio. Give the address of its home page."
        )


def is_loopback(url: str) -> bool:
    """Say whether an address names localhost or a loopback IP address."""
    host = httpx.URL(url).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
