"""Follows a lead for the model. A small one often ignores the advice to make a call, but it reads a result."""

from collections.abc import Callable, Iterator
from typing import Any

from .calls import Made
from .leads import Lead
from .names import are_alike, plain_name
from .samples import fields, is_empty, rows, sample


def follow(lead: Lead, look: Callable[[str], Made | None]) -> list[Made]:
    """The lead's calls that found something of use. `look` makes one, if it may."""
    useful = []
    for source in lead.calls:
        call = look(source)
        if call and not is_empty(call.data) and _is_of_use(call.data, lead):
            useful.append(call)
            if lead.wanted_value is not None:
                break
    return useful


def _is_of_use(data: Any, lead: Lead) -> bool:
    if lead.wanted_key:
        keys = {str(key) for key, _ in fields(data)}
        return any(plain_name(key) == plain_name(lead.wanted_key) or are_alike(key, lead.wanted_key) for key in keys)
    return lead.wanted_value is None or any(_has(held, lead.wanted_value) for _, held in fields(data))


def _has(held: Any, wanted: Any) -> bool:
    if isinstance(held, str) and isinstance(wanted, str):
        return wanted.lower() in held.lower()
    return type(held) is type(wanted) and bool(held == wanted)


def whereabouts(value: Any, calls: list[Made]) -> Iterator[str]:
    """Where the value is in their results, since a sample may leave that row out."""
    if value is None:
        return
    every_row = list(rows([call.data for call in calls]))
    found = [(key, row) for row in every_row for key, held in row.items() if _has(held, value)]
    keys = dict.fromkeys(key for key, _ in found)
    if len(found) == 1 and len(every_row) > 2:
        yield f"The row with {value!r} is {sample(found[0][1], 300)}."
    elif len(found) > 1 and len(keys) == 1:
        yield f"In these rows, {value!r} is under {found[0][0]!r}."
