"""Runs one block."""

import ast
import io
import json
from itertools import chain, islice
from typing import Any, NoReturn

from wit_world.imports import progress

from .. import errors
from ..script import Call, Script
from ..values import exact_json, sendable
from . import definitions, doubts, leads, mending, paging, report
from .calls import Made, ToolError
from .samples import is_empty, is_id

# A `while` loop that gets one result this many times in a row is taken to have no end.
_MOST_REPEATS = 25
# Output such as this is more often a wrong guess at the data than an answer.
_NOTHING = {"", "0", "0.0", "0.00", "None", "[]", "{}", "False"}
_NO_CODE = ast.Module([], [])


class Block(Script):
    def __init__(self, given: Any) -> None:
        super().__init__(given)
        self.settings = given.block
        self.tree = _NO_CODE
        self.calls: list[Made] = []
        # What was printed, with large values as samples, and the values themselves.
        self.shown = io.StringIO()
        self.printed_values: list[Any] = []
        # Each first page that was taken for its whole list, with that list.
        self.gathered: list[tuple[Any, Any]] = []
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
        mending.mend(tree, self.builtins, self.all_rows)
        super().execute(tree)

    def print(self, *values: Any, **options: Any) -> None:
        start = self.output.tell()
        print(*values, **options)
        if self.output.tell() > start:
            self.printed_values += values
            samples = [report.shown(value) if type(value) in (list, dict) else value for value in values]
            options["file"] = self.shown
            print(*samples, **options)

    def show_last(self, value: Any) -> None:
        if not any(value is printed for printed in self.printed_values):
            self.print(value)

    def call(self, calls: list[Call]) -> list[Any]:
        """Gives each call's data, or raises the first failure."""
        made = []
        for (name, arguments), envelope in zip(calls, super().call(calls), strict=True):
            error = None if envelope["ok"] else ToolError(envelope["code"], envelope["error"])
            is_read_only = name in self.functions and self.functions[name].is_read_only
            made.append(Made(name, arguments, envelope.get("data"), error, is_read_only))
        self.calls += made
        self.stop_if_going_round()
        for call in made:
            if call.error:
                raise call.error
        return [call.data for call in made]

    def arguments(self, name: str, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        """A signature shows an optional argument as `= None`, so that value means that it is left out."""
        arguments = super().arguments(name, positional, named)
        function = self.functions[name]
        arguments = {
            key: value for key, value in arguments.items() if value is not None or key not in function.optional
        }
        unknown = [key for key in arguments if key not in function.parameters]
        missing = [key for key in function.parameters if key not in arguments and key not in function.optional]
        # A read can do no harm, so one misnamed argument is taken for the one that is missing.
        if function.is_read_only and len(unknown) == len(missing) == 1:
            arguments[missing[0]] = arguments.pop(unknown[0])
        for key, value in arguments.items():
            if function.is_read_only and is_id(key) and isinstance(value, dict):
                arguments[key] = mending.id_in(value, key)
        return arguments

    def all_pages(self, page: Any, /, *positional: Any, **named: Any) -> Any:
        """Takes what a call returned, or else a function and its arguments."""
        if callable(page):
            page = page(*positional, **named)
        first = next((call for call in reversed(self.calls) if call.data is page), None)
        if first is None:
            if paging.has_more(page, 1, len(paging.items_of(page) or [])):
                raise TypeError("all_pages() needs the call itself inside it, as in all_pages(function(a=1))")
            return paging.gather(page, None, {}, None)
        if first.is_gathered or first.name not in self.functions:
            return page

        def fetch(arguments: dict[str, Any]) -> Any:
            return self.call([(first.name, arguments)])[0]

        parameter = paging.page_parameter(self.functions[first.name].parameters)
        count = len(self.calls)
        items = paging.gather(page, fetch, first.arguments, parameter)
        # The model is told of one call, which gave all of the items.
        del self.calls[count:]
        first.data, first.is_gathered = items, True
        return items

    def all_rows(self, wrapper: Any) -> Any:
        """For code that takes a wrapper for the whole list. If it asked for no page, it meant them all."""
        for page, rows in self.gathered:
            if page is wrapper:
                return rows
        call = next((call for call in reversed(self.calls) if call.data is wrapper), None)
        rows = paging.items_of(wrapper) or []
        may_read_on = call and call.is_read_only and not any(map(paging.chooses_rows, call.arguments))
        if may_read_on and paging.has_more(wrapper, 1, len(rows)):
            rows = self.all_pages(wrapper)
            self.gathered.append((wrapper, rows))
        return rows

    def stop_if_going_round(self) -> None:
        latest = self.calls[-_MOST_REPEATS:]
        if len(latest) < _MOST_REPEATS:
            return
        last = latest[-1]
        is_in_vain = last.error or is_empty(last.data) or all(call.arguments == last.arguments for call in latest)
        is_same = all(call.name == last.name and (call.data == last.data or is_empty(call.data)) for call in latest)
        if is_in_vain and is_same and any(isinstance(node, ast.While) for node in ast.walk(self.tree)):
            self.fail(RuntimeError(f"the loop never ends: {last} keeps giving the same result"))

    def data(self) -> list[Any]:
        """A variable that was fetched again counts once, or each of its values would look like a category."""
        fetched = [call.data for call in self.calls]
        return [*(value for value in self.given_values if value not in fetched), *fetched]

    def doubts(self, tree: ast.Module, error: BaseException | None = None) -> list[str]:
        """About its calls, the code in `tree`, and the error that ended it."""
        paged = {
            name: parameter
            for name, function in self.functions.items()
            if (parameter := paging.page_parameter(function.parameters))
        }
        data = self.data()
        readers = self.settings.readers
        keys = [key for key in error.args if isinstance(key, str)] if isinstance(error, KeyError) else []
        keys += doubts.keys_asked(tree)
        # Each of these says what to print next, and a model that is given two may follow the worse.
        next_steps = chain(
            leads.for_refusal(self.calls, readers),
            leads.for_names(self.calls, self.functions, readers, data),
            leads.for_compared_names(list(doubts.comparisons(tree)), readers, data),
            leads.for_filters(self.calls, readers, data),
        )
        found = [
            *islice(next_steps, 1),
            *doubts.about_counts(tree, self.calls, self.names),
            *(lead for key in keys for lead in leads.for_key(key, self.calls, readers, data)),
            *doubts.about_values(tree, data),
            *doubts.about_filters(tree, data, self.settings.request),
            *doubts.about_pages(self.calls, paged),
        ]
        return list(dict.fromkeys(found))[:4]

    def is_new(self, call: Made) -> bool:
        """The model has not seen a result of this function."""
        return call.name in self.functions and self.functions[call.name].is_new

    def unprinted_results(self, calls: list[Made]) -> list[str]:
        printed = {id(value) for value in self.printed_values}
        unprinted = [call for call in calls if id(call.data) not in printed and not self.is_for_reading(call)]
        return list(report.results(unprinted, self.settings.room))

    def is_for_reading(self, call: Made) -> bool:
        return call.name in self.functions and self.functions[call.name].is_for_reading

    def reading(self) -> list[str]:
        read = (call for call in self.calls if self.is_for_reading(call) and not call.error)
        return [f"{call} returned {json.dumps(call.data, ensure_ascii=False)}" for call in read]

    def output_shown(self) -> str:
        return report.cut(self.shown.getvalue() or self.printed(), self.settings.room).rstrip()

    def finish(self, answer: str | None) -> NoReturn:
        doubted = self.doubts(self.tree)
        output = self.output_shown()
        parts = [f"Output:\n{output}" if output else "The block printed nothing.", *report.about_column(output)]
        parts += self.reading()
        # An answer that rests on a guess at data which the model has never seen gets a second look.
        is_blind = any(map(self.is_new, self.calls))
        if answer is not None and is_blind and doubted:
            parts = [f"The answer {report.cut(answer, 200)} was not given, since it may be wrong."]
            answer = None
        if doubted or not output or output.split()[-1].strip("$€.") in _NOTHING:
            parts += self.unprinted_results([call for call in self.calls if not (doubted and is_empty(call.data))])
        else:
            # The block chose its keys before the model had seen these, so it may have passed over the right one.
            parts += self.unprinted_results([call for call in self.calls if self.is_new(call) and call.is_read_only])
        variables, remarks = self.changed_variables()
        values = {name: self.names[name] for name in self.own_names()}
        is_json = {name for name, text in variables if text} | (self.given.keys() - dict(variables).keys())
        defined = definitions.of(self.tree, values, is_json)
        text = sendable("\n".join([*parts, *doubted]) + remarks)
        self.end(progress.Step_Finished(progress.Finish(self.printed() + remarks, variables, defined, answer, text)))

    def discoveries(self) -> dict[str, Made]:
        """The first result of each function that the model has not seen one of, under the name of its variable."""
        first: dict[str, Made] = {}
        for call in self.calls:
            function = self.functions.get(call.name)
            is_new = function and function.is_new and function.is_read_only and not function.is_for_reading
            if is_new and not call.error and not is_empty(call.data) and exact_json(call.data):
                first.setdefault(call.name, call)
        holders = {id(self.names[name]): name for name in self.own_names()}
        return {holders.get(id(call.data), f"{call.name}_result"): call for call in list(first.values())[:3]}

    def fail(self, error: BaseException) -> NoReturn:
        found = self.discoveries()
        if found:
            # The model wrote the rest without seeing these, so it is best shown them and left to go on afresh.
            stand_in = "\n".join(f"{name} = {call}\nprint({name})" for name, call in found.items())
            parts = ["Output:", *(report.result(call, self.settings.room) for call in found.values()), *self.reading()]
            parts.append(f"(The code that came next was a guess: {report.cause(error, self.calls)})")
            parts += self.doubts(_NO_CODE, error)
        else:
            stand_in = None
            output = self.output_shown()
            parts = [*([f"Output:\n{output}"] if output else []), *self.reading()]
            parts += report.failure(error, self.code, self.calls, self.settings.offered)
            parts += self.doubts(self.tree, error)
        text = sendable("\n".join(filter(None, parts)))
        variables = [(name, exact_json(call.data)) for name, call in found.items()]
        described = sendable(errors.describe(error, self.printed()))
        self.end(progress.Step_Raised(progress.Raised(described, text, variables, stand_in and sendable(stand_in))))
