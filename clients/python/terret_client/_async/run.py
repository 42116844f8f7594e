"""One run: its events, its answer, and what a person can do about it."""

import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any, Generic, cast

from .._error import TerretError
from .._escaping import api_path
from .._output import Answer, Output
from ..types import Event, Outcome, Standing, Verdict
from .connection import AsyncConnection


class AsyncRun(Generic[Answer]):
    """A handle on a run. The run itself is on the server, and goes on without it."""

    def __init__(self, connection: AsyncConnection, standing: Standing, output: Output[Answer]) -> None:
        self.id = standing["run"]
        self.thread = standing["thread"]
        self._connection = connection
        self._output = output
        self._seen = 0

    async def events(self, after: int | None = None) -> AsyncGenerator[Event, None]:
        """Its events until it ends or pauses. They begin after the last that this handle gave, or after a `seq`."""
        async with aclosing(self._connection.follow(self.id, self._seen if after is None else after)) as events:
            async for event in events:
                self._seen = event.get("seq") or self._seen
                yield event

    async def wait(self) -> Outcome:
        """Waits until it ends or pauses, and says how."""
        last = None
        async for event in self._connection.follow(self.id, self._seen):
            last = event
        if last is not None and last["type"] == "run_finished":
            return cast(Outcome, last)
        standing = await self.read()
        if standing["status"] == "running":
            # Somebody else has set it going again just now.
            return await self.wait()
        return standing

    async def result(self) -> Answer:
        """Waits for its answer. If it pauses or ends without one, the error's `code` is its status."""
        return self._output.answer_of(await self.wait())

    async def read(self) -> Standing:
        """Where it stands now."""
        return cast(Standing, await self._connection.json("GET", self._path()))

    async def approve(
        self, approval: str, reason: str | None = None, *, arguments: Mapping[str, Any] | None = None
    ) -> None:
        """Returns once the decision is stored. `arguments` replace all of the call's own."""
        edited = None if arguments is None else dict(arguments)
        await self._decide(approval, {"approve": True, "reason": reason, "arguments": edited})

    async def deny(self, approval: str, reason: str | None = None) -> None:
        """Returns once the decision is stored."""
        await self._decide(approval, {"approve": False, "reason": reason})

    async def answer(self, question: str, answer: str) -> None:
        """Returns once the answer is stored."""
        try:
            await self._set_going(self._path("questions", question), {"answer": answer})
        except TerretError as error:
            if not _may_conflict_with_itself(error):
                raise
            if await self._find_event("question_answered", question) is None:
                raise

    async def resume(self) -> None:
        """Sets a run that failed going again."""
        before = await self.read()
        try:
            await self._set_going(self._path("resume"), {})
        except TerretError as error:
            if not _may_conflict_with_itself(error):
                raise
            if before["status"] != "failed" or await self.read() == before:
                raise

    async def cancel(self) -> Outcome:
        """Ends it. A run that has ended already keeps its outcome."""
        return cast(Outcome, await self._connection.json("POST", self._path("cancel")))

    async def read_file(self, ref: str) -> bytes:
        """One of the `files` of an outcome or of a tool's result."""
        response = await self._connection.send("GET", self._path("files", ref))
        return response.content

    async def read_value(self, ref: str) -> Any:
        """The whole of a result or a variable that came as a preview."""
        return await self._connection.json("GET", self._path("values", ref))

    async def _decide(self, approval: str, verdict: Verdict) -> None:
        try:
            await self._set_going(self._path("approvals", approval), verdict)
        except TerretError as error:
            if not _may_conflict_with_itself(error):
                raise
            decided = await self._find_event("approval_decided", approval)
            if decided is None or not _is_same_decision(decided, verdict):
                raise

    async def _set_going(self, path: str, body: Mapping[str, Any]) -> None:
        await self._connection.json("POST", path, body={**body, "wait": False})

    async def _find_event(self, kind: str, subject: str) -> Mapping[str, Any] | None:
        async with aclosing(self._connection.follow(self.id, 0)) as events:
            async for event in events:
                if event["type"] == kind and event.get("id") == subject:
                    return event
        return None

    def _path(self, *segments: str) -> str:
        return api_path("runs", self.id, *segments)


def _is_same_decision(decided: Mapping[str, Any], verdict: Verdict) -> bool:
    # As they were sent, so that a tuple equals the list that comes back.
    arguments = json.loads(json.dumps(verdict.get("arguments")))
    return (decided["approved"], decided.get("new_arguments")) == (verdict["approve"], arguments)


def _may_conflict_with_itself(error: TerretError) -> bool:
    """An earlier attempt may have been stored though its response was lost. The run's own record then tells."""
    return error.status == 409 and error.response_lost
