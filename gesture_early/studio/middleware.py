"""Rejects requests that are not from the studio's page. Other sites and other users can reach loopback too.

The token is sent in a header, because a browser would send a cookie to every port of the host.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

API_PREFIX = "/api"
"""Every path under it requires the token. The others serve only the static files of the page."""
MAX_REQUEST_BYTES = 8 << 20

# Any port, since a tunnel to a phone or from a server may change it.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class AccessControlMiddleware:
    """ASGI middleware that checks each request's host, origin, token and size, and adds security headers."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        rejection = _check_request(Headers(scope=scope), scope["path"], self._token)
        handler = make_error_response(*rejection) if rejection else self._app
        await handler(scope, receive, send_with_headers)


def make_error_response(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)


def _check_request(headers: Headers, path: str, token: str) -> tuple[int, str] | None:
    """Returns (status, message) for a request that must be rejected, or None if it is allowed."""
    host = headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        return 403, f"Host must be 127.0.0.1 or localhost, got {host!r}."
    # Other sites may link to "/".
    is_cross_site = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
    if is_cross_site or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, f"Cross-origin requests are not allowed: Origin must be http://{host}."
    authorization, expected = headers.get("authorization", "").encode(), f"Bearer {token}".encode()
    if path.startswith(f"{API_PREFIX}/") and not secrets.compare_digest(authorization, expected):
        return 401, "The token is missing or out of date. Open the address that the studio printed."
    if "transfer-encoding" in headers:
        return 411, "Content-Length is required; Transfer-Encoding is not supported."
    if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return 413, f"That is past the limit of {MAX_REQUEST_BYTES >> 20} MB for one drawing."
    return None
