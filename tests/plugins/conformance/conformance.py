"""The Python plugin of the conformance suite. Its Rust and JavaScript twins have the same tools and policy."""

from __future__ import annotations

import asyncio
import os
import random
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from terret import Allow, Ask, Context, Deny, Failure, Replace, ToolCall, Verdict, context, http, policy, state, tool


@dataclass
class Customer:
    name: str
    vip: bool = False


class Line(TypedDict):
    sku: str
    quantity: int
    price: float


@dataclass
class Order:
    customer: Customer
    lines: list[Line]
    note: str | None = None


@dataclass
class Bill:
    customer: str
    total: float
    note: str | None


@tool(read_only=True)
def greet(name: str, greeting: str = "Hello") -> str:
    """Greets someone.

    Args:
        name: Whom to greet.
    """
    return f"{greeting}, {name}!"


@tool
def total(order: Order) -> Bill:
    """Adds up an order."""
    return Bill(order.customer.name, sum(line["quantity"] * line["price"] for line in order.lines), order.note)


@tool
def shout(text: str) -> dict[str, Any]:
    """Upper-cases a text, and counts its code points."""
    return {"upper": text.upper(), "length": len(text)}


@tool
def pick(colour: Literal["red", "green"]) -> str:
    """Returns the colour."""
    return colour


@tool
def refuse(city: str) -> None:
    """Fails as it declares."""
    raise Failure("not_found", f"No city is called {city}.")


@tool
def explode(message: str) -> None:
    """Lets an exception escape."""
    raise ValueError(message)


@tool
async def run_away(hoard: bool) -> None:
    """Never ends."""
    kept = []
    while True:
        await asyncio.sleep(0)
        if hoard:
            kept.append(bytearray(16 << 20))


@tool
def count(by: int = 1) -> int:
    """Adds to the count, and returns it."""
    counted: int = state.get("count", 0) + by
    state.set("count", counted)
    return counted


@tool
def count_then_fail() -> None:
    """Adds 100 to the count, and then fails."""
    count(100)
    raise Failure("changed_mind", "The count stays as it was.")


@tool
def forget() -> list[str]:
    """Removes the count, and returns the keys that remain."""
    state.remove("count")
    return state.keys()


@tool
def whoami() -> Context:
    """Returns the call's context."""
    return context()


@tool
def nothing() -> None:
    """Returns null."""


@tool
def dice() -> float:
    """Returns a random number."""
    return random.random()


@tool
def fetch_url(
    url: str,
    method: str = "GET",
    headers: dict[str, str] = {},  # noqa: B006
    body: str | None = None,
) -> dict[str, Any]:
    """Makes an HTTP request."""
    response = http.request(method, url, headers=headers, body=body)
    return {"status": response.status, "headers": response.headers, "body": response.text}


@tool
def variable(name: str) -> str | None:
    """Prints an environment variable, and returns it."""
    value = os.environ.get(name)
    print(value)
    return value


@policy("tool-call")
def judge(call: ToolCall) -> Verdict:
    """Gives each verdict for a name that `greet` is called with."""
    match call.arguments.get("name") if call.tool == "greet" else None:
        case "deny":
            return Deny("Not that name.")
        case "ask":
            return Ask("Greet them?")
        case "swap":
            return Replace(ToolCall(call.tool, call.arguments | {"name": context().config["replacement"]}))
        case "crash":
            raise RuntimeError("The policy crashed.")
    return Allow()
