"""Says where to look next, when a block has looked in the wrong place."""

from collections.abc import Iterator
from typing import Any

from .calls import Made
from .samples import is_empty, is_id

# A longer list of functions is no help.
_MOST_LEADS = 6


def for_names(calls: list[Made], functions: dict[str, Any], readers: list[Any]) -> Iterator[str]:
    """A call that found nothing may have been given a name where it takes an id."""
    for call in filter(Made.found_nothing, calls):
        function = functions.get(call.name)
        for parameter, value in call.arguments.items():
            is_name = isinstance(value, str) and value and not any(letter.isdigit() for letter in value)
            if function and is_name and is_id(parameter):
                finder = dict(function.id_finders).get(parameter)
                ways = " and ".join(_ways_to_find(value, finder, readers)) or "what another function finds for it"
                yield f"{value!r} is a name, and {parameter} takes an id. First print {ways}."
                return


def _ways_to_find(name: str, finder: str | None, readers: list[Any]) -> list[str]:
    searches = {each.name: f"{each.name}({name!r})" for each in readers if each.search_parameter}
    lists = {each.name: f"{each.name}()" for each in readers if not _required(each)}
    if finder in searches:
        return [searches[finder]]
    if finder in lists:
        # The name may be of another kind of thing than the id is.
        return [*list(searches.values())[:2], lists[finder]]
    ways = list((lists | searches).values())
    return ways if len(ways) <= _MOST_LEADS else []


def for_searches(calls: list[Made], readers: list[Any], request: str) -> Iterator[str]:
    """A search that found nothing may have been for an id, or for words that the model made up."""
    search_parameters = {each.name: each.search_parameter for each in readers}
    for call in calls:
        parameter = search_parameters.get(call.name)
        value = call.arguments.get(parameter) if parameter else None
        if isinstance(value, str) and value.lower() not in request.lower() and not call.error and is_empty(call.data):
            yield f"{call} found nothing. Print {call.name}('') to see them all."
            return


def untried(calls: list[Made], readers: list[Any]) -> Iterator[str]:
    """What the block looked for may be in the result of a function that the model has not called."""
    called = {call.name for call in calls if not call.error}
    others = [each for each in readers if each.is_new and each.name not in called]
    if 0 < len(others) <= _MOST_LEADS:
        written = ", ".join(f"{each.name}({', '.join(_required(each))})" for each in others)
        yield f"If the output lacks what you need, one of these may have it: {written}."


def _required(function: Any) -> list[str]:
    return [parameter for parameter in function.parameters if parameter not in function.optional]
