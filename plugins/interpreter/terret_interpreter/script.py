"""Runs one script: its variables and functions go in, and what it printed, set and answered comes out."""

import ast
import builtins
import io
import json
import linecache
import sys
import textwrap
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from wit_world.imports import progress

from . import asynchrony, errors
from .values import dumps, exact_json, loose_json, sendable

# Within the host's limit on a result, even once it is escaped.
_PRINTED_CHARACTERS = 2 << 20
# The host's limit on a variable.
_VARIABLE_BYTES = 16 << 20
# Importing these would work, and using them would fail in some obscure way.
_OUTSIDE = {"socket", "ssl", "subprocess", "urllib.request", "http.client", "requests", "httpx"}
_PARALLEL = 'parallel() takes a list of pairs, such as [(tool, {"argument": 1})]'

Call = tuple[str, dict[str, Any]]


class _Output(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() + len(text) > _PRINTED_CHARACTERS:
            raise OSError(f"a script may print at most {_PRINTED_CHARACTERS} characters")
        return super().write(text)


class Script:
    def __init__(self, given: Any) -> None:
        self.code = _unfenced(given.code)
        self.functions = {function.name: function for function in given.functions}
        self.given: dict[str, str] = dict(given.variables)
        self.output = _Output()
        self.complaints = _Output()
        self.builtins = vars(builtins) | {
            "__import__": _import,
            "exit": sys.exit,
            "quit": sys.exit,
            "parallel": self.parallel,
            "final_answer": self.final_answer,
            asynchrony.AWAITABLE: asynchrony.awaitable,
        }
        # Dataclasses and pickle look for a class's module by its name.
        sys.modules["__main__"] = ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])
        self.names["__builtins__"] = self.builtins
        self.names.update((name, json.loads(text)) for name, text in self.given.items())
        self.given_values = {name: self.names[name] for name in self.given}
        self.names.update((name, self.function(name)) for name in self.functions)

    def run(self) -> NoReturn:
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self.output, self.complaints
        linecache.cache[errors.FILE] = (len(self.code), None, self.code.splitlines(keepends=True), errors.FILE)
        warnings.simplefilter("ignore", DeprecationWarning)
        asynchrony.install()
        try:
            self.execute(ast.parse(self.code, errors.FILE))
        except SystemExit as stop:
            if stop.code:
                self.fail(stop)
        except BaseException as error:
            self.fail(error)
        self.finish(None)

    def execute(self, tree: ast.Module) -> None:
        """As at a prompt, which is how models often write: `await` is allowed anywhere, and the last value shows."""
        asynchrony.accept_any_await(tree)
        match tree.body:
            case [*_, ast.Expr(last) as statement]:
                keeping = ast.Assign([ast.Name("__last__", ast.Store())], last)
                tree.body[-1] = ast.fix_missing_locations(ast.copy_location(keeping, statement))
        code = compile(tree, errors.FILE, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        asynchrony.settled(eval(code, self.names))
        value = asynchrony.settled(self.names.pop("__last__", None))
        if value is not None:
            self.show_last(value)

    def show_last(self, value: Any) -> None:
        if not self.output.tell():
            self.output.write(str(value))

    def printed(self) -> str:
        return sendable(self.output.getvalue() or self.complaints.getvalue())

    def function(self, name: str) -> Callable[..., Any]:
        def call(*positional: Any, **named: Any) -> Any:
            return self.call([(name, self.arguments(name, positional, named))])[0]

        call.__name__ = call.__qualname__ = name
        return call

    def arguments(self, name: str, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        parameters = self.functions[name].parameters
        match positional:
            case [dict(whole)] if not named and all(key in parameters for key in whole):
                return whole
        if len(positional) > len(parameters):
            raise TypeError(f"{name}() takes these keyword arguments: {', '.join(parameters) or 'none'}")
        return dict(zip(parameters, positional, strict=False)) | named

    def parallel(self, pairs: Any) -> list[Any]:
        calls = []
        for pair in pairs:
            match pair:
                case [tool, dict(arguments)] if isinstance(name := getattr(tool, "__name__", tool), str):
                    calls.append((name, arguments))
                case _:
                    raise TypeError(_PARALLEL)
        return self.call(calls)

    def call(self, calls: list[Call]) -> list[Any]:
        """Gives an envelope for each."""
        wanted = []
        for name, arguments in calls:
            try:
                wanted.append((sendable(name), loose_json(self.with_variables(name, arguments))))
            except TypeError as error:
                raise TypeError(f"an argument of {name}() cannot be sent: {error}") from None
        return [json.loads(envelope) for envelope in progress.reach(progress.Step_Calls(wanted))]

    def with_variables(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """The host cannot see a running script's variables, so a delegation gets their values with their names."""
        named = arguments.get("variables")
        if not (name.startswith("delegate_to_") and isinstance(named, list)):
            return arguments
        frame = sys._getframe()
        while frame.f_globals is not self.names and frame.f_back:
            frame = frame.f_back
        visible = self.names | dict(frame.f_locals)
        if all(isinstance(each, str) and each in visible for each in named):
            return arguments | {"variables": {each: visible[each] for each in named}}
        return arguments

    def final_answer(self, *positional: Any, **named: Any) -> NoReturn:
        values = [*positional, *named.values()]
        if len(values) != 1:
            raise TypeError("final_answer() takes one value")
        self.finish(loose_json(values[0]))

    def finish(self, answer: str | None) -> NoReturn:
        variables, remarks = self.changed_variables()
        self.end(progress.Step_Finished(progress.Finish(self.printed() + remarks, variables, [], answer, None, None)))

    def fail(self, error: BaseException) -> NoReturn:
        self.end(
            progress.Step_Raised(progress.Raised(sendable(errors.describe(error, self.printed())), None, [], None))
        )

    def end(self, step: Any) -> NoReturn:
        progress.reach(step)
        raise AssertionError("the host never goes on with a script that has ended")

    def own_names(self) -> list[str]:
        return [name for name in self.names if not name.startswith("__") and name not in self.functions]

    def changed_variables(self) -> tuple[list[tuple[str, str | None]], str]:
        """Also gives what to say of those that are too large to keep."""
        changed, remarks = [], ""
        for name in sorted({*self.own_names(), *self.given}):
            value = self.names.get(name)
            # A text cannot change in place, and an attached one may be too large to be worth writing out again.
            if isinstance(value, str) and value is self.given_values.get(name):
                continue
            text = exact_json(value) if name in self.names else None
            before = self.given.get(name)
            # The host may write a number in another way.
            if text == before or (text and before and text == dumps(json.loads(before))):
                continue
            if text and len(text.encode()) > _VARIABLE_BYTES:
                text = None
                remarks += f"\n(`{name}` is larger than 16 MiB, so it was not kept.)"
            if text != before:
                changed.append((sendable(name), text))
        return changed, remarks


def _unfenced(code: str) -> str:
    trimmed = code.strip()
    if trimmed.startswith("```") and trimmed.endswith("```") and "\n" in trimmed:
        code = trimmed.partition("\n")[2].removesuffix("```")
    return textwrap.dedent(code) if code.startswith(" ") else code


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> ModuleType:
    if _OUTSIDE & {name, *(f"{name}.{each}" for each in fromlist or ())}:
        raise ImportError("scripts have no network and cannot start programs; use a tool")
    return __import__(name, globals, locals, fromlist, level)
