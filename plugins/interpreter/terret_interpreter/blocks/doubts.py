"""Finds the guesses that let a block run without an error and still be wrong."""

import ast
from collections.abc import Iterator
from typing import Any

from . import paging
from .calls import Made
from .names import is_named
from .samples import MOST_CHOICES, choices_by_key, texts_by_key


def keys_asked(tree: ast.Module) -> list[str]:
    """Those that the block reads with `get`, which gives no error if the data lacks them."""
    asked = {key for node in ast.walk(tree) if isinstance(node, ast.Call) and (key := _key_read(node))}
    return sorted(asked - _keys_written(tree))


def functions_called(tree: ast.Module) -> list[str]:
    """Those that the code would call, were every line run. Functions that it only defines are left out."""
    run = [node for node in tree.body if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)]
    calls = (node.func for statement in run for node in ast.walk(statement) if isinstance(node, ast.Call))
    return sorted({function.id for function in calls if isinstance(function, ast.Name)})


def about_talk(tree: ast.Module) -> Iterator[str]:
    """A model that prints a sentence of its own then takes it for a fact."""

    def is_talk(statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Call(ast.Name("print"), [ast.Constant(str(text))])):
                return len(text.split()) > 3
        return False

    if tree.body and all(map(is_talk, tree.body)):
        yield "Those are only your own words, and prove nothing. Call a function, or answer with no block."


def about_values(tree: ast.Module, data: list[Any]) -> Iterator[str]:
    """The values that the block looks for, and that its data does not have."""
    compared = list(comparisons(tree))
    if not compared:
        return
    texts = texts_by_key(data)
    for key, wanted in compared:
        choices = list(dict.fromkeys(texts.get(key, [])))
        if choices and wanted not in choices:
            alike = [choice for choice in choices if wanted.lower() in choice.lower()]
            if alike or len(choices) <= MOST_CHOICES:
                shown = ", ".join(repr(choice[:40]) for choice in (alike or choices)[:MOST_CHOICES])
                yield f"No {key!r} is {wanted!r}. The data has {shown}."


def has_misspelt_value(tree: ast.Module, data: list[Any]) -> bool:
    """The block looks for a value that its data has only in another case."""
    compared = list(comparisons(tree))
    texts = texts_by_key(data) if compared else {}
    for key, wanted in compared:
        spellings = {choice for choice in texts.get(key, []) if choice.lower() == wanted.lower()}
        if spellings and not any((key, spelling) in compared for spelling in spellings):
            return True
    return False


def about_filters(tree: ast.Module, data: list[Any], request: str) -> Iterator[str]:
    for key, named in _ignored_filters(tree, data, request):
        yield f"That took every row, whatever its {key!r}. The request is about those where it is {named!r}."


def rows_to_choose(tree: ast.Module, data: list[Any], request: str) -> Iterator[str]:
    """As `about_filters`, for a block that has not acted on the rows yet."""
    for key, named in _ignored_filters(tree, data, request):
        yield f"Is the request only about the rows whose {key!r} is {named!r}? If so, take only those."


def _ignored_filters(tree: ast.Module, data: list[Any], request: str) -> Iterator[tuple[str, str]]:
    """The block works through rows, and ignores the one kind of row that the request names."""
    keys_read = {_key_read(node) for node in ast.walk(tree)}
    texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    if not _has_loop(tree):
        return
    for key, choices in choices_by_key(data).items():
        named = [choice for choice in choices if is_named(choice, request)]
        if len(named) == 1 and key not in keys_read and named[0] not in texts:
            yield key, named[0]


def _has_loop(tree: ast.Module) -> bool:
    return any(isinstance(node, ast.For | ast.comprehension) for node in ast.walk(tree))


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


def comparisons(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """Each key whose value the block compares with a text, and that text."""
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
        yield f"That was only one part of the list, which is not enough. First print {whole}."


def about_kept_pages(tree: ast.Module, kept: dict[str, Any]) -> Iterator[str]:
    """A variable from an earlier block may hold only the first page of a list."""
    if not _has_loop(tree):
        return
    for name, value in kept.items():
        if paging.is_wrapper(value) and paging.is_first_of_several(value):
            yield f"`{name}` is only one page of the list, which is not enough. Make its call again in all_pages()."


def about_counts(tree: ast.Module, calls: list[Made], names: dict[str, Any]) -> Iterator[str]:
    """`len()` of a wrapper counts its keys, where its rows were meant."""
    wrapped = [call for call in calls if paging.is_wrapper(call.data)]
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("len"), [ast.Call(ast.Name(function)) as counted]):
                is_wrapper = any(call.name == function for call in wrapped)
            case ast.Call(ast.Name("len"), [ast.Name(name) as counted]):
                is_wrapper = any(call.data is names.get(name) for call in wrapped)
            case _:
                continue
        if is_wrapper:
            yield f"{ast.unparse(counted)} is a dict, so len() counted its keys and not its rows."
