"""HTTP requests and responses, whole and in memory."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ._failure import Failure


@dataclass(frozen=True)
class Request:
    """A request as it is sent. Header names are lower-case."""

    method: str
    url: str
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None


@dataclass(frozen=True)
class Response:
    """A response of any status. Header names are lower-case, and the values of a repeated one are joined by commas."""

    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""

    @property
    def ok(self) -> bool:
        """Whether the status is 2xx."""
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        """The body, in the charset that the response names or else UTF-8. Invalid bytes become U+FFFD."""
        charset = re.search(r'charset="?([\w-]+)', self.headers.get("content-type", ""), re.IGNORECASE)
        try:
            return self.body.decode(charset[1] if charset else "utf-8", "replace")
        except (LookupError, UnicodeError):
            return self.body.decode("utf-8", "replace")

    def json(self) -> Any:
        """The body as JSON. Raises the failure `upstream` if it is something else."""
        try:
            return json.loads(self.text.removeprefix("\ufeff"))
        except ValueError as error:
            raise Failure("upstream", f"The response, of status {self.status}, is not JSON: {error}.") from None


def join_headers(fields: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Header fields by lower-case name."""
    headers: dict[str, str] = {}
    for name, value in fields:
        name = name.lower()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers
