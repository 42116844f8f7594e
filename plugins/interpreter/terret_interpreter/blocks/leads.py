"""Says where to look next, when a block has looked in the wrong place.

A small model follows a call that is written out for it, and ignores general advice. So each lead is such a call.
It follows a wrong lead as readily as a right one, so none is given on a mere chance.
"""

import re
from collections.abc import Iterator
from typing import Any

from .calls import Made
from .paging import page_parameter, plain_name
from .samples import fields, is_empty, is_id, rows

# A longer list of functions is no help.
_MOST_LEADS = 6
# Two functions that share only one of these words are not about the same thing.
_VERBS = {"get", "list", "find", "search", "lookup", "fetch", "read"}


def for_names(calls: list[Made], functions: dict[str, Any], readers: list[Any], data: list[Any]) -> Iterator[str]:
    """A call that found nothing may have been given a name where it takes an id."""
    for call in filter(Made.found_nothing, calls):
        function = functions.get(call.name)
        for parameter, value in call.arguments.items():
            is_name = isinstance(value, str) and value and not any(letter.isdigit() for letter in value)
            if function and is_name and is_id(parameter):
                finder = dict(function.id_finders).get(parameter)
                ways = " and ".join(_ways_to_find(value, call.name, finder, readers))
                advice = _id_beside(value, data) or f"First print {ways or 'what another function finds for it'}."
                yield f"{value!r} is a name, and {parameter} takes an id. {advice}"
                return


def _id_beside(name: str, data: list[Any]) -> str | None:
    """If the block already has one row with that name."""
    ids = {
        (key, repr(value)): None
        for row in rows(data)
        if name.lower() in (value.lower() for value in row.values() if isinstance(value, str))
        for key, value in row.items()
        if is_id(str(key))
    }
    told = " and ".join(f"its {key!r} is {value}" for key, value in ids)
    return f"In the data, {told}." if 0 < len(ids) <= 2 else None


def _ways_to_find(name: str, failed: str, finder: str | None, readers: list[Any]) -> list[str]:
    searches = {each.name: f"{each.name}({name!r})" for each in readers if each.search_parameter}
    lists = {each.name: f"{each.name}()" for each in readers if not _required(each)}
    if finder in searches:
        return [searches[finder]]
    if finder in lists:
        # The name may be of another kind of thing than the id is.
        return [*list(searches.values())[:2], lists[finder]]
    every = lists | searches
    related = [way for function, way in every.items() if _words(function) & (_words(failed) - _VERBS)]
    ways = related or list(every.values())
    return ways if len(ways) <= _MOST_LEADS else []


def for_filters(calls: list[Made], readers: list[Any], data: list[Any]) -> Iterator[str]:
    """A search or a filter that found nothing may have been given the wrong kind of value."""
    by_name = {each.name: each for each in readers}
    fruitful = {call.name for call in calls if not call.error and not is_empty(call.data)}
    for call in calls:
        function = by_name.get(call.name)
        if not function or call.error or not is_empty(call.data):
            continue
        value = call.arguments.get(function.search_parameter)
        if isinstance(value, str) and (getters := _getters(value, call.name, readers, data)):
            yield f"{value!r} is an id, and {call.name} takes a name. First print {' and '.join(getters[:2])}."
            return
        filters = [held for name, held in call.arguments.items() if held and not page_parameter([name])]
        if filters and call.name not in fruitful and (everything := _unfiltered(function)):
            yield f"{call} found nothing, so the argument may be wrong. First print {everything}."
            return


def _unfiltered(function: Any) -> str | None:
    """The call that gives all of a function's rows, if it can do without an id."""
    required = _required(function)
    if required and required != [function.search_parameter]:
        return None
    call = f"{function.name}('')" if required else f"{function.name}()"
    return f"all_pages({call})" if page_parameter(function.parameters) else call


def _getters(value: str, search: str, readers: list[Any], data: list[Any]) -> list[str]:
    """The calls that take the ids which `search` finds, unless the data shows that the value is no such id."""
    if not any(letter.isdigit() for letter in value):
        return []
    keys = {plain_name(str(key)) for key, held in fields(data) if held == value}
    return [
        f"{each.name}({value!r})"
        for each in readers
        for parameter, finder in each.id_finders
        if finder == search and _required(each) == [parameter] and (not keys or keys & {"id", plain_name(parameter)})
    ]


def for_key(key: str, calls: list[Made], readers: list[Any], data: list[Any]) -> Iterator[str]:
    """No data has the key. It may have another name, or be in the result of a function that was not called yet."""
    keys = dict.fromkeys(str(known) for known, _ in fields(data))
    if key in keys or not keys:
        return
    if alike := [known for known in keys if _stems(key) & _stems(known)]:
        yield f"Nothing has the key {key!r}. The data has {', '.join(map(repr, alike[:_MOST_LEADS]))}."
        return
    called = {call.name for call in calls if not call.error}
    untried = [each for each in readers if each.is_new and each.name not in called]
    written = {each.name: call for each in untried if (call := _written(each, calls, data))}
    named_for_it = [call for name, call in written.items() if (_words(key) - {"id"}) & _words(name)]
    whole_rows = [written[each.name] for each in untried if each.name in written and _gives_whole_row(each)]
    if likely := named_for_it or whole_rows:
        yield f"Nothing has the key {key!r}. If no other key will do, first print {' and '.join(likely[:2])}."
    else:
        yield f"Nothing has the key {key!r}."


def _gives_whole_row(function: Any) -> bool:
    """Such as `get_author(author_id)`, which is named for nothing but the thing whose id it takes."""
    return [_words(parameter) - {"id"} for parameter in _required(function)] == [_words(function.name) - _VERBS]


def _written(function: Any, calls: list[Made], data: list[Any]) -> str | None:
    """A call of the function, if the data has the one id that it needs, or if it needs none."""
    if everything := _unfiltered(function):
        return everything
    match _required(function):
        case [parameter]:
            finder = dict(function.id_finders).get(parameter)
            found = [call.data for call in calls if call.name == finder]
            ids = [value for key, value in fields(data[::-1]) if plain_name(str(key)) == plain_name(parameter)]
            ids += [value for key, value in fields(found) if key == "id"]
            if ids and isinstance(ids[0], str | int):
                return f"{function.name}({ids[0]!r})"
    return None


def _words(name: str) -> set[str]:
    """Those of a name in any case, each without the `s` of a plural."""
    return {word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _stems(name: str) -> set[str]:
    """The starts of its telling words, so that `created_at` is like `creation_date`."""
    return {word[:5] for word in _words(name) if len(word) > 2}


def _required(function: Any) -> list[str]:
    return [parameter for parameter in function.parameters if parameter not in function.optional]
