"""Sends requests to one server, and sends them again while it is down or busy."""

import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from time import monotonic
from typing import Any

import httpx
from anyio import sleep
from httpx_sse import EventSource, SSEError

from .._backoff import LONGEST_PAUSE, Backoff
from .._cursor import Cursor
from .._error import TerretError, refusal, unexpected, unreachable
from .._escaping import api_path, encode_headers, user_header
from ..types import Event


class AsyncConnection:
    def __init__(self, http: httpx.AsyncClient, retry_for: float) -> None:
        self._http = http
        self._retry_for = retry_for
        self._acting_for: dict[bytes, bytes] = {}

    def as_user(self, user: str) -> "AsyncConnection":
        connection = AsyncConnection(self._http, self._retry_for)
        connection._acting_for = encode_headers(user_header(user))
        return connection

    async def aclose(self) -> None:
        # One that acts for a user only borrows the pool, which other users' requests still need.
        if not self._acting_for:
            await self._http.aclose()

    async def send(
        self,
        method: str,
        path: str,
        *,
        body: Mapping[str, Any] | None = None,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        """Gives a successful response. What is `None` in the body or the query is left out."""
        request = self._http.build_request(
            method, path, json=_without_none(body), params=_without_none(query), headers=self._headers(headers or {})
        )
        return await self._send_patiently(request, Backoff(self._retry_for))

    async def json(self, method: str, path: str, **parts: Mapping[str, Any]) -> Any:
        response = await self.send(method, path, **parts)
        try:
            return response.json()
        except ValueError as error:
            raise unexpected(response) from error

    async def follow(self, run: str, after: int) -> AsyncGenerator[Event, None]:
        """A run's events until it ends or pauses, over as many connections as that takes."""
        cursor = Cursor(after)
        backoff = Backoff(self._retry_for)
        while True:
            headers = {"Accept": "text/event-stream", "Last-Event-ID": str(cursor.seen)}
            request = self._http.build_request("GET", api_path("runs", run, "events"), headers=self._headers(headers))
            response = await self._send_patiently(request, backoff, stream=True)
            opened_at = monotonic()
            seen_before = cursor.seen
            broken = None
            try:
                async with aclosing(_events_in(response)) as events:
                    async for event in events:
                        cursor.advance(event)
                        yield event
            except httpx.RequestError as cause:
                broken = unreachable(cause)
            if cursor.is_at_end(closed_cleanly=broken is None):
                return
            # A stream also closes when nothing was left to send, and when the server's store fails.
            if broken is None and cursor.has_reached(await self.json("GET", api_path("runs", run))):
                return
            if notice := cursor.void_partial_text():
                yield notice
            # A connection that worked ends a series of failures. One that closed at once must not, or none would end.
            if cursor.seen > seen_before or monotonic() - opened_at > LONGEST_PAUSE:
                backoff.reset()
            await sleep(backoff.pause_after(broken or TerretError("unreachable", "the run's events stopped early")))

    def _headers(self, own: Mapping[str, str]) -> dict[bytes, bytes]:
        return self._acting_for | encode_headers(own)

    async def _send_patiently(self, request: httpx.Request, backoff: Backoff, stream: bool = False) -> httpx.Response:
        while True:
            try:
                response = await self._http.send(request, stream=stream)
                if response.is_success:
                    return response
                await response.aread()
            except httpx.RequestError as cause:
                await sleep(backoff.pause_after(unreachable(cause)))
            else:
                await sleep(backoff.pause_after(refusal(response), response.headers.get("Retry-After", "")))


async def _events_in(response: httpx.Response) -> AsyncGenerator[Event, None]:
    try:
        async for message in EventSource(response).aiter_sse():
            # The server's keep-alive comments arrive as messages with no data.
            if message.data:
                yield json.loads(message.data)
    except (SSEError, json.JSONDecodeError) as error:
        raise unexpected(response) from error
    finally:
        await response.aclose()


def _without_none(fields: Mapping[str, Any] | None) -> dict[str, Any] | None:
    if fields is None:
        return None
    return {name: value for name, value in fields.items() if value is not None}
