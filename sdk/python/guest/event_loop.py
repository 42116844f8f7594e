"""An event loop for `async def` tools. asyncio's own needs a pair of sockets, and a plugin has none."""

import asyncio
import time


class Timers(asyncio.BaseEventLoop):
    """Runs tasks and timers. HTTP blocks, so there is nothing else to wait for."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = self

    def select(self, timeout: float | None) -> list[object]:
        if timeout is None:
            raise RuntimeError("every task is waiting, and nothing is left to wake one")
        if timeout > 0:
            self.pass_time(timeout)
        return []

    def pass_time(self, seconds: float) -> None:
        time.sleep(seconds)

    def _process_events(self, events: list[object]) -> None:
        """There are none."""

    def _write_to_self(self) -> None:
        """No other thread can need to wake the loop."""


def install(loop: type[Timers] = Timers) -> None:
    """Makes `asyncio.run` use this loop."""
    asyncio.new_event_loop = asyncio.events.new_event_loop = loop
