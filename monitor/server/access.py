"""Who may post events, and who may see them."""

import base64
import hmac
import ipaddress
from collections.abc import Callable
from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.requests import Request

from monitor.config.settings import Feed, Settings
from monitor.errors import UserError
from monitor.server.signatures import is_signed


def _is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host or "").is_loopback
    return host == "localhost"


class Access:
    """Its checks raise HTTPException."""

    def __init__(self, settings: Settings, now: Callable[[], int]) -> None:
        """Raises UserError if a secret is missing, or if strangers could post."""
        self._now = now
        self._token = settings.token.read() if settings.token else None
        self._on_loopback = _is_loopback(settings.address[0])
        posted = [feed for feed in settings.feeds if feed.source.http]
        self._secrets = {feed.name: feed.source.secret.read() for feed in posted if feed.source.secret}
        unsigned = {feed.source.http for feed in posted} - {feed.source.http for feed in posted if feed.source.secret}
        if unsigned and not (self._token or self._on_loopback):
            raise UserError(
                f"On {settings.listen}, anyone who can reach it could post events. "
                "Set `token: {env: VARIABLE}`, or listen on 127.0.0.1."
            )

    def check_sender(self, request: Request, feeds: list[Feed]) -> None:
        """What can be checked before the body is read. A signature stands in for the token."""
        # Browsers send Origin with every POST, and any page may aim one at the operator's loopback.
        if "origin" in request.headers:
            raise HTTPException(403, "web pages may not post events")
        if not any(feed.name in self._secrets for feed in feeds):
            self._check_token(request)

    def check_signatures(self, request: Request, feeds: list[Feed], body: bytes) -> None:
        for feed in feeds:
            scheme, secret = feed.source.signature, self._secrets.get(feed.name)
            if secret and scheme and not is_signed(scheme, secret, request.headers, body, self._now()):
                raise HTTPException(401, f"{scheme.header} is missing, wrong, or more than 5 minutes old")

    def check_reader(self, request: Request, from_browser: bool = False) -> None:
        # A page whose name resolves to loopback could read the answer, but it cannot hide that name.
        if not self._token and not (self._on_loopback and _is_loopback(request.url.hostname)):
            raise HTTPException(403, "events are shown only on loopback, unless the settings have a `token`")
        if from_browser and not self._has_token(request) and not self._has_password(request):
            raise HTTPException(401, "give the token as the password", {"WWW-Authenticate": 'Basic realm="events"'})
        if not from_browser:
            self._check_token(request)

    def may_be_rebound(self, request: Request) -> bool:
        """Whether it may come from a stranger's page whose name now resolves to loopback.

        A proxy also passes on a name of its own. But a browser sends Sec-Fetch-Site to a name only over TLS,
        and the stranger's name fails there.
        """
        is_vouched_for = "sec-fetch-site" in request.headers or (
            self._token and (self._has_token(request) or self._has_password(request))
        )
        return self._on_loopback and not _is_loopback(request.url.hostname) and not is_vouched_for

    def _check_token(self, request: Request) -> None:
        if not self._has_token(request):
            raise HTTPException(401, "send the token as `Authorization: Bearer ...`", {"WWW-Authenticate": "Bearer"})

    def _has_token(self, request: Request) -> bool:
        offered = request.headers.get("authorization", "").encode()
        return not self._token or hmac.compare_digest(offered, f"Bearer {self._token}".encode())

    def _has_password(self, request: Request) -> bool:
        """A browser cannot send a bearer token, but it can ask for a password. Any user name will do."""
        try:
            given = base64.b64decode(request.headers.get("authorization", "").removeprefix("Basic "))
        except ValueError:
            return False
        return hmac.compare_digest(given.partition(b":")[2], str(self._token).encode())
