"""Which failures are worth another attempt, and how long to pause before it."""

import random
import time

from ._error import TerretError

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 5.0
# Terret sends 408, 429 and 503. A proxy sends the others while Terret is down.
PASSING_STATUSES = {408, 429, 502, 503, 504}


class Backoff:
    """Spans one series of failures, and gives up `patience` seconds after the first."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self.reset()

    def reset(self) -> None:
        self._failures = 0
        self._pause = FIRST_PAUSE
        self._deadline = 0.0
        self._response_lost = False

    def pause_after(self, error: TerretError, retry_after: str = "") -> float:
        """The seconds to wait. It raises the error if there is to be no further attempt."""
        now = time.monotonic()
        if self._failures == 0:
            self._deadline = now + self._patience
        self._failures += 1
        self._response_lost |= error.response_lost
        error.attempts = self._failures
        error.response_lost = self._response_lost
        may_pass = error.code == "unreachable" or error.status in PASSING_STATUSES
        if not may_pass or now >= self._deadline:
            raise error
        # At random, so that a restarted server's clients do not all return at once.
        pause = random.uniform(self._pause / 2, self._pause)
        self._pause = min(self._pause * 2, LONGEST_PAUSE)
        requested = float(retry_after) if retry_after.isdecimal() else 0.0
        return min(max(pause, requested), self._deadline - now)
