"""Builds the studio's FastAPI app and serves it on loopback."""

import asyncio
import errno
import mimetypes
import secrets
import socket
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from gesture_early.errors import InputError, MissingExtraError
from gesture_early.studio.middleware import API_PREFIX, AccessControlMiddleware, make_error_response
from gesture_early.studio.project import NameConflictError, Project
from gesture_early.studio.routes import make_router
from gesture_early.utils.locks import lock_directory
from gesture_early_export.packages import WEB_SOURCES

_HOST = "127.0.0.1"
_LOCK_DIRECTORY = ".studio"
"""Locked instead of the project directory, which must stay unlocked for `train --out`."""


def serve_studio(
    directory: Path,
    port: int,
    overrides: Sequence[str],
    on_ready: Callable[[str], None],
    should_open_browser: bool,
) -> None:
    """Serves until interrupted. `on_ready` receives the page's URL once the socket is listening."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Regenerated at each start: an open page sends its token to any process that takes over the port.
    token = secrets.token_urlsafe()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            stack.enter_context(lock_directory(directory / _LOCK_DIRECTORY))
        except InputError:
            raise InputError(f"{directory}: another studio has this directory open") from None
        listener = stack.enter_context(_create_listener(port))
        app = make_app(Project(directory.resolve()), overrides, token)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False)
        url = f"http://{_HOST}:{listener.getsockname()[1]}/?token={token}"
        on_ready(url)
        if should_open_browser:
            _open_browser(url, directory.resolve() / _LOCK_DIRECTORY / "redirect")
        asyncio.run(uvicorn.Server(config).serve([listener]))


def _open_browser(url: str, private_directory: Path) -> None:
    """Opens `url` through a redirect file, since other users can read a process's arguments."""
    private_directory.mkdir(mode=0o700, exist_ok=True)
    private_directory.chmod(0o700)  # a copy of the studio's directory may have lost the mode
    redirect_file = private_directory / "studio.html"
    redirect_file.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={url}">', "utf-8")
    Thread(target=webbrowser.open, args=[redirect_file.as_uri()], daemon=True).start()  # it may block


def _create_listener(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise InputError(f"port {port} is in use. Choose another with --port, or 0 for any.") from None
    # Accepted connections inherit TCP_NODELAY. Without it, delayed ACKs add about 40 ms per response.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_app(project: Project, overrides: Sequence[str], token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(AccessControlMiddleware, token=token)
    for error_type in (InputError, MissingExtraError, OSError, RequestValidationError):
        app.add_exception_handler(error_type, _handle_error)
    app.include_router(make_router(project, overrides), prefix=API_PREFIX)
    # The Windows registry may map these suffixes to text/plain, which browsers reject.
    for suffix, mime_type in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(mime_type, suffix)
    app.mount("/host", StaticFiles(directory=WEB_SOURCES))
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


async def _handle_error(request: Request, error: Exception) -> JSONResponse:
    """Converts an exception to a JSON error response with status 400, 409 or 500."""
    if isinstance(error, RequestValidationError):
        first_error = error.errors()[0]
        return make_error_response(400, f"{'.'.join(map(str, first_error['loc']))}: {first_error['msg']}")
    if isinstance(error, OSError):
        return make_error_response(500, f"{error.filename}: {error.strerror}")
    return make_error_response(409 if isinstance(error, NameConflictError) else 400, str(error))
