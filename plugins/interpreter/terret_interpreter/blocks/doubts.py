"""Finds the guesses that let a block run without an error and still be wrong."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from . import paging
from .calls import Made
from .samples import MOST_CHOICES, choices_by_key, fields, is_empty, is_id, texts_by_key


def about_data(tree: ast.Module, data: list[Any]) -> Iterator[str]:
    """The keys and values that the block looks for, and that its data does not have."""
    asked = {key for node in ast.walk(tree) if isinstance(node, ast.Call) and (key := _key_read(node))}
    compared = list(_comparisons(tree))
    if not (asked or compared):
        return
    keys = {key for key, _ in fields(data)}
    if keys:
        for key in sorted(asked - keys - _keys_written(tree)):
            yield f"Nothing has the key {key!r}."
    texts = texts_by_key(data)
    for key, wanted in compared:
        choices = list(dict.fromkeys(texts.get(key, [])))
        if choices and wanted not in choices:
            alike = [choice for choice in choices if wanted.lower() in choice.lower()]
            if alike or len(choices) <= MOST_CHOICES:
                shown = ", ".join(repr(choice[:40]) for choice in (alike or choices)[:MOST_CHOICES])
                yield f"No {key!r} is {wanted!r}. The data has {shown}."


def about_filters(tree: ast.Module, data: list[Any], request: str) -> Iterator[str]:
    """The block computes over rows, and ignores the one kind of row that the request names."""
    keys_read = {_key_read(node) for node in ast.walk(tree)}
    if not any(isinstance(node, ast.For | ast.comprehension) for node in ast.walk(tree)):
        return
    for key, choices in choices_by_key(data).items():
        named = [choice for choice in choices if _is_named(choice, request)]
        if len(named) == 1 and key not in keys_read:
            yield f"That took every row, whatever its {key!r}. The request is about those where it is {named[0]!r}."


def _is_named(choice: str, request: str) -> bool:
    words = choice.replace("_", " ")
    return len(words) > 2 and bool(re.search(rf"\b{re.escape(words)}\b", request, re.IGNORECASE))


def _key_read(node: ast.AST) -> str | None:
    match node:
        case ast.Subscript(slice=ast.Constant(str(key))):
            return key
        case ast.Call(ast.Attribute(attr="get"), [ast.Constant(str(key)), *_]):
            return key
    return None


def _keys_written(tree: ast.Module) -> set[Any]:
    written: set[Any] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Dict):
            written.update(key.value for key in node.keys if isinstance(key, ast.Constant))
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            written.add(_key_read(node))
    return written


def _comparisons(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [ast.Constant(str(wanted))]) if key := _key_read(left):
                yield key, wanted


def about_pages(calls: list[Made], paged: dict[str, str]) -> Iterator[str]:
    """The lists of which the block read only a part. `paged` has each such function's page parameter."""
    series: dict[str, list[Made]] = {}
    for call in calls:
        if call.name in paged and not call.is_gathered and not call.error:
            filters = {name: value for name, value in call.arguments.items() if name != paged[call.name]}
            series.setdefault(str(Made(call.name, filters, is_gathered=True)), []).append(call)
    unfinished = (
        whole
        for whole, pages in series.items()
        if paging.has_more(pages[-1].data, len(pages), sum(len(paging.items_of(page.data) or []) for page in pages))
    )
    if whole := next(unfinished, None):
        yield f"That was only one part of the list. {whole} gives all of its items, as one list."


def about_searches(calls: list[Made], request: str, variables: list[Any]) -> Iterator[str]:
    """A search that found nothing may have been for a text that the model made up."""
    in_vain = [call for call in calls if call.is_read_only and not call.error and is_empty(call.data)]
    if not in_vain:
        return
    known = f"{request} {variables} {[call.data for call in calls]}".lower()
    for call in in_vain[:1]:
        for parameter, value in call.arguments.items():
            if isinstance(value, str) and value.lower() not in known and not is_id(parameter):
                yield f"{call} found nothing, and the request has no {value!r}. {parameter}='' may find everything."


def about_ids(calls: list[Made], finders: dict[str, str]) -> Iterator[str]:
    """A call that found nothing may have been given a name where it takes an id."""
    for call in calls:
        if not call.error.may_pass() if call.error else is_empty(call.data):
            for parameter, value in call.arguments.items():
                is_name = isinstance(value, str) and not any(letter.isdigit() for letter in value)
                if is_name and is_id(parameter):
                    finder = finders.get(parameter, "another function")
                    yield f"{value!r} is a name, and {parameter} takes an id. First print what {finder} finds for it."
                    return
