"""What came of following a lead: which results are of use, and where in them the missed value is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .calls import Made
from .leads import Lead
from .mending import id_in
from .names import are_alike, plain_name
from .samples import fields, is_empty, rows, sample


@dataclass
class Followed:
    """A lead, and those of its calls that found something of use."""

    lead: Lead
    calls: list[Made]

    def by_variable(self) -> dict[str, Made]:
        return {f"{call.name}_result": call for call in self.calls}

    def sole_row(self) -> str | None:
        """If just one row has the value that was missed. A sample might leave that row out."""
        match self._places():
            case [(call, _, row)]:
                return f"In {call}, the row with {self.lead.missed_value!r} is {sample(row, 300)}."
        return None

    def whereabouts(self) -> Iterator[str]:
        """The one row that has the value that was missed, or else the one key that it is under."""
        keys = {key for _, key, _ in self._places()}
        if row := self.sole_row():
            yield row
        elif len(keys) == 1:
            yield f"In these rows, {self.lead.missed_value!r} is under {keys.pop()!r}."

    def id_for(self, parameter: str) -> Any:
        """The id of the one row that has exactly the missed name, or None."""
        name = str(self.lead.missed_value).lower()
        exact = [row for _, key, row in self._places() if str(row[key]).lower() == name]
        found = id_in(exact[0], parameter) if len(exact) == 1 else None
        return found if isinstance(found, str | int) else None

    def _places(self) -> list[tuple[Made, Any, dict[Any, Any]]]:
        value = self.lead.missed_value
        if value is None:
            return []
        return [
            (call, key, row) for call in self.calls for row in rows(call.data) for key in row if _has(row[key], value)
        ]


def follow(lead: Lead, look: Callable[[str], Made | None]) -> Followed | None:
    """`look` makes one of the lead's calls, if it may."""
    useful = []
    for source in lead.calls:
        call = look(source)
        if call and not is_empty(call.data) and _is_of_use(call.data, lead):
            useful.append(call)
            if lead.wanted_value is not None:
                break
    return Followed(lead, useful) if useful else None


def _is_of_use(data: Any, lead: Lead) -> bool:
    if lead.wanted_key:
        keys = {str(key) for key, _ in fields(data)}
        return any(plain_name(key) == plain_name(lead.wanted_key) or are_alike(key, lead.wanted_key) for key in keys)
    return lead.wanted_value is None or any(_has(held, lead.wanted_value) for _, held in fields(data))


def _has(held: Any, wanted: Any) -> bool:
    if isinstance(held, str) and isinstance(wanted, str):
        return wanted.lower() in held.lower()
    return type(held) is type(wanted) and bool(held == wanted)
