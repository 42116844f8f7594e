"""Lets a script treat its tools as coroutines, as models often do, though a call returns its result at once."""

import ast
import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from terret_guest import event_loop

# The builtin that `await x` passes `x` through.
AWAITABLE = "__awaitable__"


class _InstantTimers(event_loop.Timers):  # type: ignore[misc]
    """A script's clock stands still, so the loop has its own, which jumps to the next timer."""

    _now = 0.0

    def time(self) -> float:
        # No two timers are due at one moment, so those of one length fire in the order set.
        self._now += 1e-6
        return self._now

    def pass_time(self, seconds: float) -> None:
        self._now += seconds


async def _ready(value: Any) -> Any:
    return value


def awaitable(value: Any) -> Any:
    return value if inspect.isawaitable(value) else _ready(value)


def install() -> None:
    def taking_values(function: Callable[..., Any], count: int | None) -> Callable[..., Any]:
        def lenient(*positional: Any, **named: Any) -> Any:
            awaited = positional[:count]
            return function(*map(awaitable, awaited), *positional[len(awaited) :], **named)

        return lenient

    event_loop.install(_InstantTimers)
    for name, count in [("gather", None), ("create_task", 1), ("ensure_future", 1), ("wait_for", 1), ("run", 1)]:
        setattr(asyncio, name, taking_values(getattr(asyncio, name), count))


def accept_any_await(tree: ast.Module) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.Await):
            node.value = ast.copy_location(ast.Call(ast.Name(AWAITABLE, ast.Load()), [node.value], []), node.value)
    ast.fix_missing_locations(tree)


def settled(value: Any) -> Any:
    """What a coroutine comes to. Any other value is itself."""
    return asyncio.run(value) if inspect.iscoroutine(value) else value
