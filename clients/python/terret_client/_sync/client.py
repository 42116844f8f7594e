# Made by clients/generate from _async/client.py. Edit that file instead.
"""The way in: starts runs, and finds runs, threads and approvals."""

import copy
import uuid
from collections.abc import Generator, Mapping, Sequence
from typing import Any, cast

import httpx
from typing_extensions import Self

from .._attachment import AttachmentOrPath, encode_attachments
from .._error import TerretError
from .._escaping import api_path, encode_headers
from .._output import Answer, Output
from ..types import Fact, ListedApproval, ListedThread, Mode, NewRun, Reminder, RunSummary, Status, Thread, Verdict
from .connection import Connection
from .run import Run


class Terret:
    """A client of one server.

    A request that cannot be served just now is sent again for `retry_for` seconds. A connection that is silent for
    `timeout` seconds counts as broken. `transport` is for settings such as a private certificate authority.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:7860",
        *,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
        retry_for: float = 60,
        timeout: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise TerretError("bad_input", "the server's URL must begin with http:// or https://")
        all_headers = dict(headers or {})
        if token:
            all_headers["Authorization"] = f"Bearer {token}"
        http = httpx.Client(
            base_url=url,
            headers=encode_headers(all_headers),
            timeout=timeout,
            transport=transport,
            # Each run that is followed holds a connection, so a limit would make a decision queue behind them.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
        )
        self._connection = Connection(http, retry_for)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def as_user(self, user: str) -> Self:
        """A client that acts for this user. It shares this one's connections, so it is cheap and needs no closing."""
        client = copy.copy(self)
        client._connection = self._connection.as_user(user)
        return client

    def start(
        self,
        input: str,
        *,
        thread: str | None = None,
        mode: Mode | None = None,
        variables: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        attachments: Sequence[AttachmentOrPath] = (),
        output_schema: type[Answer] | Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
    ) -> Run[Answer]:
        """Returns once the run is stored. `output_schema` is a JSON Schema, or a type that pydantic knows."""
        output = Output(output_schema)
        body: NewRun = {
            "input": input,
            "thread": thread,
            "mode": mode,
            "variables": dict(variables or {}),
            "metadata": dict(metadata or {}),
            "attachments": encode_attachments(attachments),
            "output_schema": output.json_schema,
            "wait": False,
        }
        headers = {"Idempotency-Key": idempotency_key or str(uuid.uuid4())}
        standing = self._connection.json("POST", api_path("runs"), body=body, headers=headers)
        return Run(self._connection, standing, output)

    def get_run(self, run: str, *, output_schema: type[Answer] | Mapping[str, Any] | None = None) -> Run[Answer]:
        """A run that was started earlier. Here `output_schema` only gives its result a type."""
        standing = self._connection.json("GET", api_path("runs", run))
        return Run(self._connection, standing, Output(output_schema))

    def list_runs(
        self, *, status: Status | None = None, since: str | None = None, page_size: int | None = None
    ) -> Generator[RunSummary, None, None]:
        """The newest first. `since` is such as `2h`, `2026-11-30` or a time in RFC 3339."""
        return self._list("runs", {"status": status, "since": since, "limit": page_size})

    def list_threads(self, *, page_size: int | None = None) -> Generator[ListedThread, None, None]:
        """The most recently used first."""
        return self._list("threads", {"limit": page_size})

    def read_thread(self, thread: str, *, messages: bool = True) -> Thread:
        """Its runs, messages, variables and plugin state."""
        found = self._connection.json("GET", api_path("threads", thread), query={"messages": messages})
        return cast(Thread, found)

    def delete_thread(self, thread: str) -> None:
        """Deletes all that is stored of it."""
        self._delete(api_path("threads", thread))

    def read_memory(self) -> list[Fact]:
        """What the agent remembers of the caller, the oldest first."""
        memory = self._connection.json("GET", api_path("memory"))
        return cast(list[Fact], memory["facts"])

    def forget_fact(self, fact: str) -> None:
        """Removes a fact from the caller's memory, by its id."""
        self._delete(api_path("memory", fact))

    def list_reminders(self) -> list[Reminder]:
        """The caller's reminders that have yet to fire, the soonest first."""
        listed = self._connection.json("GET", api_path("reminders"))
        return cast(list[Reminder], listed["reminders"])

    def cancel_reminder(self, reminder: str) -> None:
        """Cancels one of those, by its id."""
        self._delete(api_path("reminders", reminder))

    def _delete(self, path: str) -> None:
        try:
            self._connection.send("DELETE", path)
        except TerretError as error:
            # An earlier attempt may have deleted it.
            if not (error.code == "not_found" and error.response_lost):
                raise

    def list_approvals(self, *, page_size: int | None = None) -> Generator[ListedApproval, None, None]:
        """Those that the caller may decide, the oldest first."""
        return self._list("approvals", {"limit": page_size}, cursor="after")

    def decide(self, run: str, approval: str, approve: bool, reason: str | None = None) -> None:
        """Decides as an approver, and returns once that is stored.

        An approver may not read the run, so a `conflict` with `response_lost` may be with this very decision.
        """
        body: Verdict = {"approve": approve, "reason": reason, "wait": False}
        self._connection.json("POST", api_path("runs", run, "approvals", approval), body=body)

    def erase_user(self, user: str) -> None:
        """Cancels their runs, and deletes all that is stored of them. It needs the role `admin`."""
        self._connection.send("DELETE", api_path("users", user))

    def _list(self, collection: str, query: dict[str, Any], cursor: str = "before") -> Generator[Any, None, None]:
        position = None
        while True:
            page = self._connection.json("GET", api_path(collection), query={**query, cursor: position})
            yield from page[collection]
            position = page["next"]
            if position is None:
                return
