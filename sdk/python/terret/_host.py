"""What the SDK needs from its surroundings, and the stand-in that supplies it outside Wasm."""

import json
from typing import Any, Protocol
from urllib.parse import urlsplit

from ._failure import Failure
from ._message import Request, Response, join_headers

_TIMEOUT_SECONDS = 30


class Host(Protocol):
    """The WIT's `call` and `state`, and HTTP. Values are JSON text."""

    def context(self) -> str: ...
    def get(self, key: str) -> str | None: ...
    def set(self, key: str, value: str) -> None: ...
    def remove(self, key: str) -> None: ...
    def keys(self) -> list[str]: ...
    def send(self, request: Request) -> Response: ...


class Native:
    """State in memory, and HTTP through urllib."""

    def __init__(self) -> None:
        self.state: dict[str, str] = {}
        self.circumstances: dict[str, Any] = {}

    def context(self) -> str:
        return json.dumps(self.circumstances)

    def get(self, key: str) -> str | None:
        return self.state.get(key)

    def set(self, key: str, value: str) -> None:
        self.state[key] = value

    def remove(self, key: str) -> None:
        self.state.pop(key, None)

    def keys(self) -> list[str]:
        return sorted(self.state)

    def send(self, request: Request) -> Response:
        # Imported here, so that no component carries them.
        from http.client import HTTPException
        from urllib import error
        from urllib import request as client

        outgoing = client.Request(request.url, request.body, request.headers, method=request.method)
        try:
            try:
                reply = client.urlopen(outgoing, timeout=_TIMEOUT_SECONDS)
            except error.HTTPError as unsuccessful:
                reply = unsuccessful
            with reply:
                return Response(reply.status, join_headers(reply.headers.items()), reply.read())
        except (OSError, HTTPException) as cause:
            reason = getattr(cause, "reason", cause)
            raise Failure("unavailable", f"The request to {urlsplit(request.url).netloc} failed: {reason}.") from None


native = Native()
current: Host = native
