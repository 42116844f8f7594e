"""The calls that a block makes."""

import re
from dataclasses import dataclass
from typing import Any

from .samples import is_empty, sample

_PASSING = re.compile(r"time.?out|timed out|unavailable|try again|retry|rate.?limit|temporar|busy", re.IGNORECASE)


class ToolError(Exception):
    """A call failed. `code` is short and stable, such as `not_found`."""

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"

    def may_pass(self) -> bool:
        """Whether its words suggest that the same call could work later."""
        return not self.is_refusal() and bool(_PASSING.search(str(self)))

    def is_refusal(self) -> bool:
        """A person or a policy did not let the call be made."""
        return self.code == "denied"


class HeldBack(Exception):
    """The block was about to act on a guess at its data."""


@dataclass
class Made:
    """A call, and what came of it."""

    name: str
    arguments: dict[str, Any]
    data: Any = None
    error: ToolError | None = None
    is_read_only: bool = False
    # `all_pages` made it, so the block got the items of every page as one list.
    is_gathered: bool = False
    # How it is written, if it was made to follow a lead.
    source: str | None = None

    def found_nothing(self) -> bool:
        if self.error:
            return not (self.error.may_pass() or self.error.is_refusal())
        return is_empty(self.data)

    def __str__(self) -> str:
        if self.source:
            return self.source
        arguments = [f"{name}={sample(value, 200)}" for name, value in self.arguments.items()]
        written = f"{self.name}({', '.join(arguments)})"
        return f"all_pages({written})" if self.is_gathered else written
