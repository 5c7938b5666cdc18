"""What a request must pass before any handler sees it."""

import base64
import hmac
import ipaddress
import os
import secrets
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SECRET = "secret"
_COOKIE = "seqal-token"
_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class Tokens:
    """A token is a name, signed by a secret in the project's folder, so it outlives a restart."""

    def __init__(self, folder: Path) -> None:
        path = folder / SECRET
        if not path.is_file() or not path.stat().st_size:
            with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(secrets.token_hex(32))
        self._secret = path.read_bytes()

    def of(self, name: str) -> str:
        return (
            f"{name.encode().hex()}-{hmac.digest(self._secret, name.encode(), 'sha256').hex()[:32]}"
        )

    def holder(self, token: str) -> str | None:
        name = name_in(token)
        return name if hmac.compare_digest(self.of(name).encode(), token.encode()) else None


def name_in(token: str) -> str:
    """Whose a token says that it is, whether or not that is true."""
    with suppress(ValueError):
        return bytes.fromhex(token.partition("-")[0]).decode()
    return ""


class Guard:
    """With no `tokens`, it serves only loopback names. With them, `request.state.holder` is set."""

    def __init__(self, app: ASGIApp, tokens: Tokens | None, max_bytes: int) -> None:
        self._app, self._tokens, self._max_bytes = app, tokens, max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        if refusal := self._refusal(request):
            return await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # A page's own files are fetched with no token but this.
                if self._tokens and request.query_params.get("token"):
                    token = self._tokens.of(request.state.holder)
                    headers.append(
                        "set-cookie", f"{_COOKIE}={token}; HttpOnly; SameSite=Strict; Path=/"
                    )
            await send(message)

        return await self._app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        request.state.holder = self._tokens and self._tokens.holder(_token_of(request))
        if not self._tokens and not is_loopback(_name_of(host)):
            return 403, "this server answers only to localhost; start it with --host to share it"
        if origin is not None and origin.partition("://")[2] != host:
            return 403, "a request from another site is refused"
        if self._tokens and not request.state.holder:
            return 401, "this address needs a token; use the link that the server printed"
        if "transfer-encoding" in request.headers:
            return 411, "a request must give its Content-Length"
        if int(request.headers.get("content-length", 0)) > self._max_bytes:
            return 413, f"the request is over the limit of {self._max_bytes:,} bytes"
        return None


def _name_of(host: str) -> str:
    with suppress(ValueError):
        if "@" not in host:
            return urlsplit(f"//{host}").hostname or ""
    return ""


def _token_of(request: Request) -> str:
    """From a bearer token, the password of basic authentication, the query or the cookie."""
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(given).decode().partition(":")[2]
    return given or request.query_params.get("token") or request.cookies.get(_COOKIE, "")
