'''Write a Terret tool as a plain function. Its docstring is what the model reads, and its types are the schema.

    from terret import Failure, tool

    @tool(read_only=True)
    def temperature(city: str) -> float:
        """The temperature in a city, in °C."""
        if city != "Oslo":
            raise Failure("not_found", f"No city is called {city}.")
        return 4.5

Put the file in an app's `plugins/`. It needs `terret build` only for dependencies, or to be published.
'''

from . import http, state
from ._context import Context, context
from ._failure import Failure
from ._policy import Allow, Answer, Ask, Deny, Input, Replace, Subject, ToolCall, ToolResult, Verdict, policy
from ._tool import tool

__all__ = [
    "Allow",
    "Answer",
    "Ask",
    "Context",
    "Deny",
    "Failure",
    "Input",
    "Replace",
    "Subject",
    "ToolCall",
    "ToolResult",
    "Verdict",
    "context",
    "http",
    "policy",
    "state",
    "tool",
]
