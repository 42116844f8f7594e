"""How far a reader has come through a run's events, across connections."""

from .types import Event, Standing

# A run that waits or has failed can go on, so its `run_finished` need not be its last event.
FINAL_STATUSES = {"answered", "blocked", "cancelled"}


class Cursor:
    def __init__(self, seen: int) -> None:
        self.seen = seen
        """The `seq` of the newest stored event."""
        self._last: Event | None = None

    def advance(self, event: Event) -> None:
        self.seen = event.get("seq") or self.seen
        self._last = event

    def is_at_end(self, *, closed_cleanly: bool) -> bool:
        """Whether a stream that stopped here has given all that there is."""
        if self._last is None or self._last["type"] != "run_finished":
            return False
        return closed_cleanly or self._last["status"] in FINAL_STATUSES

    def has_reached(self, standing: Standing) -> bool:
        return standing["status"] != "running" and (standing.get("seq") or 0) <= self.seen

    def void_partial_text(self) -> Event | None:
        """Deltas are not stored, so a new connection begins them again. This event tells the reader to drop its own."""
        if self._last is None or self._last["type"] != "text_delta":
            return None
        self._last = {"type": "retry", "reason": "the connection to the server was lost"}
        return self._last
