"""Makes read-only calls that the block did not, where it has looked in the wrong place.

A small model often ignores the advice to make a call, but it reads a result.
"""

import ast
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from ..script import Call
from ..values import exact_json
from . import following, leads, paging
from .block import Block
from .calls import Made, ToolError
from .leads import Lead
from .names import is_id

# The model did not ask for these calls, so they must not page through a huge list.
_MOST_EXTRA_CALLS = 10


class LookingBlock(Block):
    def __init__(self, given: Any) -> None:
        super().__init__(given)
        self.is_looking = False
        self.calls_left = _MOST_EXTRA_CALLS
        # What each extra call gave, by its Python.
        self.looks: dict[str, Made | None] = {}

    def call(self, calls: list[Call]) -> list[Any]:
        if self.is_looking:
            if self.calls_left < len(calls):
                raise ToolError("too_many_calls")
            self.calls_left -= len(calls)
        return super().call(calls)

    def look(self, source: str) -> Made | None:
        """Makes the call that `source` spells out, if it may. It stays out of the block's own calls."""
        name = source.removeprefix("all_pages(").partition("(")[0]
        if source in self.looks or name not in self.settings.free_to_call:
            return self.looks.get(source)
        self.functions |= {reader.name: reader for reader in self.settings.readers if reader.name == name}
        own_calls = self.calls
        self.calls = []
        self.is_looking = True
        made = None
        # The block is not to blame for a failure here, and it does as well without the result.
        with suppress(Exception):
            data = eval(source, {name: self.function(name), "all_pages": self.all_pages})
            made = replace(self.calls[0], data=data, source=source) if exact_json(data) else None
        self.is_looking = False
        self.calls = own_calls
        self.looks[source] = made
        return made

    def is_seen(self, source: str) -> bool:
        """The history has that call, and so its result."""
        return any(source in block for block in self.settings.earlier_blocks)

    def follow(self, next_steps: list[Lead]) -> following.Followed | None:
        """The first lead whose calls found something that the model has not seen."""

        def look_anew(source: str) -> Made | None:
            return None if self.is_seen(source) else self.look(source)

        return next(filter(None, (following.follow(lead, look_anew) for lead in next_steps)), None)

    def with_every_page(self, call: Made) -> Made:
        """Shown a first page, a small model works on it as if it were the list."""
        count = len(paging.items_of(call.data) or [])
        chose_rows = any(paging.chooses_rows(name) and value != 1 for name, value in call.arguments.items())
        if call.is_gathered or chose_rows or not paging.is_first_of_several(call.data):
            return call
        arguments = ", ".join(f"{name}={value!r}" for name, value in call.arguments.items())
        whole = self.look(f"all_pages({call.name}({arguments}))")
        if whole is None or len(whole.data) <= count:
            return call
        # No doubt is then raised about the pages that the block left unread.
        self.calls = [whole if each is call else each for each in self.calls]
        return whole

    def second_try(self, call: Made) -> Made:
        if self.is_looking or not (call.is_read_only and call.found_nothing() and len(call.arguments) == 1):
            return call
        # Such code may be right to find nothing, and the model would not see the note before it had its effect.
        if (
            self.may_act
            or "final_answer" in self.code
            or any(isinstance(node, ast.Try) for node in ast.walk(self.tree))
        ):
            return call
        return self.searched_by_id(call) or self.fetched_by_name(call) or call

    def searched_by_id(self, call: Made) -> Made | None:
        """A search by name that was given an id gives the rows that have that id."""
        function = self.functions[call.name]
        value = call.arguments.get(function.search_parameter)
        empty = paging.items_of(call.data)
        if not isinstance(value, str) or not value or leads.is_name(value) or empty is None:
            return None
        source = leads.unfiltered(function)
        everything = self.look(source) if source else None
        rows = (paging.items_of(everything.data) if everything else None) or []
        matching = [row for row in rows if isinstance(row, dict) and _has_as_id(row, value)]
        if not matching:
            return None
        empty += matching
        self.notes[f"({value!r} is an id, so {call.name} gave the rows that have it.)"] = None
        return call

    def fetched_by_name(self, call: Made) -> Made | None:
        """The model has been shown the id that goes with a name, and it still passes the name."""
        [(parameter, name)] = call.arguments.items()
        readers = self.settings.readers

        def look_again(source: str) -> Made | None:
            return self.look(source) if self.is_seen(source) else None

        for lead in chain(
            leads.for_names([call], self.functions, readers, []), leads.for_unknown_names([call], readers)
        ):
            followed = following.follow(lead, look_again)
            found = followed.id_for(parameter) if followed else None
            arguments = {parameter: found}
            if found is not None and (again := self.look(f"{call.name}(**{arguments!r})")):
                self.notes[f"({name!r} is a name, so its {parameter} {found!r} was used.)"] = None
                return replace(again, source=None)
        return None


def _has_as_id(row: dict[Any, Any], value: str) -> bool:
    return any(is_id(str(key)) and held == value for key, held in row.items())
