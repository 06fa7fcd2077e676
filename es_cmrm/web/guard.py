"""Who may talk to the server, and what a browser may do with its replies."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LONGEST_BODY = 1 << 20
HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "private, no-cache",
}
_HOST = re.compile(r"(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d+))?", re.ASCII)


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only mean this machine."""
    return host == "localhost" or (_is_address(host) and ip_address(host).is_loopback)


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


@dataclass(frozen=True)
class Guard:
    """Middleware. With no token it answers only to loopback; with one, also to `names`."""

    app: ASGIApp
    token: str | None = None
    names: Collection[str] = ()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self.app)(scope, receive, with_headers)

    def _answer(self, request: Request) -> Response | None:
        """The reply to a request that must not reach the application."""
        headers = request.headers
        host = _HOST.fullmatch(headers.get("host", "").lower())
        if not (host and self._answers_to(host[1] or host[2])):
            return _refusal(403, "This server does not go by that name. See --allow-host.")
        if _is_foreign(request, host[0]):
            return _refusal(403, "Other sites may not use this server.")
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not length.isdecimal() or int(length) > LONGEST_BODY:
            return _refusal(413, f"A body must give its length: {LONGEST_BODY} bytes at most.")
        # Browsers share cookies between ports.
        return self._admit(request, f"es-cmrm-{host[3] or ''}") if self.token else None

    def _answers_to(self, host: str) -> bool:
        # Another site can point its own name at this server, but not a bare address.
        return is_loopback(host) or bool(self.token and (_is_address(host) or host in self.names))

    def _admit(self, request: Request, cookie: str) -> Response | None:
        def is_right(given: str) -> bool:
            return secrets.compare_digest(given.encode(), str(self.token).encode())

        if request.url.path == "/" and is_right(given := request.query_params.get("token", "")):
            # The token moves to a cookie, so that the address can be shared.
            rest = request.url.remove_query_params("token").query
            response = RedirectResponse(f"/?{rest}" if rest else "/", 303)
            response.set_cookie(cookie, given, httponly=True, secure=request.url.is_secure)
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if is_right(bearer) or is_right(request.cookies.get(cookie, "")):
            return None
        return _refusal(401, "This server needs its token. Open the address that `serve` printed.")


def _is_foreign(request: Request, host: str) -> bool:
    """Whether another site made the request. It may link to the page, and no more."""
    headers = request.headers
    if "origin" in headers and headers["origin"].lower().partition("://")[2] != host:
        return True
    is_link = headers.get("sec-fetch-mode") == "navigate" and request.method == "GET"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"kind": "refused", "message": message}, status)
