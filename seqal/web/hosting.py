"""Making an app with the guard in front of it, and running it."""

import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from seqal.errors import MAX_FAULTS, ConfigError, SeqalError, StoreError
from seqal.web.guard import Guard, Tokens


def new_app(tokens: Tokens | None, max_bytes: int) -> FastAPI:
    """Every refusal is JSON with one `detail` line. A 5xx means that it is worth trying again."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, tokens=tokens, max_bytes=max_bytes)

    @app.exception_handler(SeqalError)
    def refuse(_: Request, error: SeqalError) -> JSONResponse:
        detail = str(error).encode(errors="replace").decode()
        return JSONResponse({"detail": detail}, 503 if isinstance(error, StoreError) else 400)

    @app.exception_handler(RequestValidationError)
    def refuse_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (
            f"{'.'.join(map(str, one['loc']))!a}: {one['msg']}"
            for one in error.errors()[:MAX_FAULTS]
        )
        return JSONResponse({"detail": "; ".join(faults)}, 422)

    return app


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A socket that is already listening, and the address at which people reach it."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise ConfigError(
            f"cannot listen on {host}:{port} ({error}); choose another --port or --host"
        ) from None
    # Sockets that it accepts inherit this; without it, replies wait 40 ms to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = (
        socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    )
    return listener, f"http://{name}:{listener.getsockname()[1]}"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until interrupted. Requests are not logged, as their addresses may hold tokens."""
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
