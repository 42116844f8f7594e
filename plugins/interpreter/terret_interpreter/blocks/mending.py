"""Lets a block look through the wrapper that an API puts around its data, as small models often forget it.

Only code that was about to fail is affected, and only where it can have meant one thing.
"""

import ast
from collections.abc import Callable
from typing import Any

from .names import plain_name
from .paging import is_wrapper, items_of

_ITEM = "__item__"
_ROWS = "__rows__"
_MOST_WRAPPERS = 4

# Given a value and a key that it lacks, a list of what was probably meant, or an empty one.
Guess = Callable[[Any, Any], list[Any]]


def mend(tree: ast.Module, builtins: dict[str, Any], all_rows: Callable[[Any], Any], guess: Guess) -> None:
    """`all_rows` gives the rows of a wrapper that the code takes for the whole list. `guess` is the last resort."""

    def item(value: Any, key: Any) -> Any:
        try:
            return _item(value, key)
        except (KeyError, TypeError):
            if meant := guess(value, key):
                return meant[0]
            raise

    builtins |= {_ITEM: item, _ROWS: lambda value: all_rows(value) if is_wrapper(value) else value}
    ast.fix_missing_locations(_Mender().visit(tree))


class _Mender(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        # In these an error may be expected, and caught.
        if isinstance(node, ast.Try | ast.With | ast.FunctionDef | ast.AsyncFunctionDef):
            return node
        match node:
            case ast.For(ast.Name(name)) if _is_read_as_row(name, node):
                node.iter = _call(_ROWS, node.iter)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                for loop in node.generators:
                    if isinstance(loop.target, ast.Name) and _is_read_as_row(loop.target.id, node):
                        loop.iter = _call(_ROWS, loop.iter)
            case ast.Call(ast.Name("max" | "min" | "sorted"), [rows], [ast.keyword("key", ast.Lambda() as key), *_]):
                if any(_is_read_as_row(parameter.arg, key) for parameter in key.args.args):
                    node.args = [_call(_ROWS, rows)]
        self.generic_visit(node)
        match node:
            case ast.Subscript(value, ast.Constant() as constant, ast.Load()):
                return ast.copy_location(_call(_ITEM, value, constant), node)
        return node


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(function, ast.Load()), list(arguments), []), arguments[0])


def _is_read_as_row(name: str, code: ast.AST) -> bool:
    """Looping over a dict gives its keys, which cannot be read so."""
    for node in ast.walk(code):
        match node:
            case ast.Subscript(ast.Name(read), ast.Constant(str())) | ast.Attribute(ast.Name(read), "get"):
                if read == name:
                    return True
    return False


def id_in(found: Any, parameter: str) -> Any:
    """For a whole row, or a list of one, that was passed where its id is wanted."""
    row = innermost(found)
    return next(iter(_meant(row, parameter) or _meant(row, "id")), found)


def innermost(value: Any) -> Any:
    """What is inside the lists and dicts that hold nothing else."""
    for _ in range(_MOST_WRAPPERS):
        if type(value) not in (list, dict) or len(value) != 1:
            break
        [inner] = value.values() if type(value) is dict else value
        if type(inner) not in (list, dict):
            break
        value = inner
    return value


def _rows(value: Any) -> Any:
    rows = items_of(value) if is_wrapper(value) else None
    return value if rows is None else rows


def _item(value: Any, key: Any) -> Any:
    try:
        return value[key]
    except (KeyError, TypeError):
        if meant := _meant(value, key):
            return meant[0]
        # The fault is then the key, and not the list around its row.
        if isinstance(key, str) and type(value) is list and len(value) == 1 and type(value[0]) is dict:
            raise KeyError(key) from None
        raise


def _meant(value: Any, key: Any) -> list[Any]:
    """A list of one value, or of none."""
    if not isinstance(key, str):
        rows = _rows(value)
        return rows[:1] if key == 0 and isinstance(rows, list) else []
    if type(value) is list:
        return _meant(value[0], key) if len(value) == 1 else []
    if type(value) is not dict:
        return []
    spelled_otherwise = [item for name, item in value.items() if plain_name(str(name)) == plain_name(key)]
    if len(spelled_otherwise) == 1:
        return spelled_otherwise
    return _meant(next(iter(value.values())), key) if len(value) == 1 else []
