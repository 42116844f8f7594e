"""The calls that a block makes."""

from dataclasses import dataclass
from typing import Any

from .samples import sample


class ToolError(Exception):
    """A call failed. `code` is short and stable, such as `not_found`."""

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


@dataclass
class Made:
    """A call, and what came of it."""

    name: str
    arguments: dict[str, Any]
    data: Any = None
    error: ToolError | None = None
    # `all_pages` made it, so the block got the items of every page as one list.
    is_gathered: bool = False

    def __str__(self) -> str:
        arguments = [f"{name}={sample(value, 60)}" for name, value in self.arguments.items()]
        if self.is_gathered:
            return f"all_pages({', '.join([self.name, *arguments])})"
        return f"{self.name}({', '.join(arguments)})"
