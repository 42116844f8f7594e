"""Runs one block."""

import ast
import io
import json
from typing import Any, NoReturn

from wit_world.imports import progress

from .. import errors
from ..script import Call, Script
from ..values import sendable
from . import definitions, doubts, paging, report
from .calls import Made, ToolError
from .samples import is_empty

# A `while` loop that gets one result this many times in a row is taken to have no end.
_MOST_REPEATS = 25
# Output such as this is more often a wrong guess at the data than an answer.
_NOTHING = {"", "0", "0.0", "0.00", "None", "[]", "{}", "False"}


class Block(Script):
    def __init__(self, given: Any) -> None:
        super().__init__(given)
        self.settings = given.block
        self.tree = ast.Module([], [])
        self.calls: list[Made] = []
        # What was printed, with large values as samples, and the values themselves.
        self.shown = io.StringIO()
        self.printed_values: list[Any] = []
        self.given_values = [self.names[name] for name in self.given]
        self.builtins |= {"ToolError": ToolError, "all_pages": self.all_pages, "print": self.print}

    def execute(self, tree: ast.Module) -> None:
        # Running it changes the tree that was given.
        self.tree = ast.parse(self.code)
        for node in self.tree.body:
            if isinstance(node, ast.FunctionDef) and node.name in self.functions:
                raise NameError(f"{node.name}() exists already. Call it, and do not define it.")
        definitions.import_the_usual(self.tree, self.code, self.builtins)
        definitions.restore(self.settings.definitions, self.names)
        super().execute(tree)

    def print(self, *values: Any, **options: Any) -> None:
        start = self.output.tell()
        print(*values, **options)
        if self.output.tell() > start:
            self.printed_values += values
            samples = [report.shown(value) if type(value) in (list, dict) else value for value in values]
            print(*samples, **options | {"file": self.shown})

    def show_last(self, value: Any) -> None:
        if not any(value is printed for printed in self.printed_values):
            self.print(value)

    def call(self, calls: list[Call]) -> list[Any]:
        """Gives each call's data, or raises the first failure."""
        made = []
        for (name, arguments), envelope in zip(calls, super().call(calls), strict=True):
            error = None if envelope["ok"] else ToolError(envelope["code"], envelope["error"])
            made.append(Made(name, arguments, envelope.get("data"), error))
        self.calls += made
        self.stop_if_going_round()
        for call in made:
            if call.error:
                raise call.error
        return [call.data for call in made]

    def arguments(self, name: str, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        """A signature shows an optional argument as `= None`, so that value means that it is left out."""
        arguments = super().arguments(name, positional, named)
        optional = self.functions[name].optional
        return {key: value for key, value in arguments.items() if value is not None or key not in optional}

    def all_pages(self, function: Any, /, *positional: Any, **named: Any) -> Any:
        name = getattr(function, "__name__", function)
        if not (isinstance(name, str) and name in self.functions):
            raise TypeError("all_pages() takes a function and then its arguments, as in all_pages(function, a=1)")
        arguments = self.arguments(name, positional, named)
        parameter = paging.page_parameter(self.functions[name].parameters)
        first = len(self.calls)
        items = paging.gather(lambda arguments: self.call([(name, arguments)])[0], arguments, parameter)
        self.calls[first:] = [Made(name, arguments, items, is_gathered=True)]
        return items

    def stop_if_going_round(self) -> None:
        latest = self.calls[-_MOST_REPEATS:]
        if len(latest) < _MOST_REPEATS:
            return
        last = latest[-1]
        is_in_vain = last.error or is_empty(last.data) or all(call.arguments == last.arguments for call in latest)
        is_same = all(call.name == last.name and (call.data == last.data or is_empty(call.data)) for call in latest)
        if is_in_vain and is_same and any(isinstance(node, ast.While) for node in ast.walk(self.tree)):
            self.fail(RuntimeError(f"the loop never ends: {last} keeps giving the same result"))

    def doubts(self) -> list[str]:
        paged = {
            name: parameter
            for name, function in self.functions.items()
            if (parameter := paging.page_parameter(function.parameters))
        }
        found = [
            *doubts.about_ids(self.calls),
            *doubts.about_data(self.tree, [*self.given_values, *(call.data for call in self.calls)]),
            *doubts.about_pages(self.calls, paged),
        ]
        return list(dict.fromkeys(found))[:4]

    def unprinted_results(self) -> list[str]:
        printed = {id(value) for value in self.printed_values}
        unprinted = [call for call in self.calls if id(call.data) not in printed and not self.is_for_reading(call)]
        return list(report.results(unprinted, self.settings.room))

    def is_for_reading(self, call: Made) -> bool:
        return call.name in self.functions and self.functions[call.name].is_for_reading

    def reading(self) -> list[str]:
        read = (call for call in self.calls if self.is_for_reading(call) and not call.error)
        return [f"{call} returned {json.dumps(call.data, ensure_ascii=False)}" for call in read]

    def output_shown(self) -> str:
        return report.cut(self.shown.getvalue() or self.printed(), self.settings.room).rstrip()

    def finish(self, answer: str | None) -> NoReturn:
        doubted = self.doubts()
        output = self.output_shown()
        parts = [f"Output:\n{output}" if output else "The block printed nothing.", *self.reading()]
        # An answer that rests on a guess at data which the model has never seen gets a second look.
        is_blind = any(call.name in self.functions and self.functions[call.name].is_new for call in self.calls)
        if answer is not None and is_blind and doubted:
            parts = [f"The answer {report.cut(answer, 200)} was not given, since it may be wrong."]
            answer = None
        if doubted or not output or output.split()[-1].strip("$€.") in _NOTHING:
            parts += self.unprinted_results()
        variables, remarks = self.changed_variables()
        values = {name: self.names[name] for name in self.own_names()}
        is_json = {name for name, text in variables if text} | (self.given.keys() - dict(variables).keys())
        defined = definitions.of(self.tree, values, is_json)
        text = sendable("\n".join([*parts, *doubted]) + remarks)
        self.end(progress.Step_Finished(progress.Finish(self.printed() + remarks, variables, defined, answer, text)))

    def fail(self, error: BaseException) -> NoReturn:
        output = self.output_shown()
        parts = [
            *([f"Output:\n{output}"] if output else []),
            *self.reading(),
            *self.unprinted_results(),
            *report.failure(error, self.code, self.calls, self.settings.offered),
            *self.doubts(),
        ]
        described = sendable(errors.describe(error, self.printed()))
        self.end(progress.Step_Raised(progress.Raised(described, sendable("\n".join(filter(None, parts))))))
