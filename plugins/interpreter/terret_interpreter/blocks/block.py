"""Runs one block: its calls, its pages and its printing."""

import ast
import io
from typing import Any

from ..script import Call, Script
from ..values import exact_json
from . import definitions, doubts, guessing, mending, paging, report
from .calls import HeldBack, Made, ToolError
from .names import is_id
from .samples import is_empty, rows

# A `while` loop that gets one result this many times in a row is taken to have no end.
_MOST_REPEATS = 25
_ALREADY_DONE = "This block has just been run, and its actions are done. They were not done a second time."
NO_CODE = ast.Module([], [])


class Block(Script):
    def __init__(self, given: Any) -> None:
        super().__init__(given)
        self.settings = given.block
        self.tree = NO_CODE
        self.calls: list[Made] = []
        # What was printed, with large values as samples, and the values themselves.
        self.shown = io.StringIO()
        self.printed_values: list[Any] = []
        # Each first page that was taken for its whole list, with that list.
        self.gathered: list[tuple[Any, Any]] = []
        # What to tell the model of the mistakes that it was let off, in order and once each.
        self.notes: dict[str, None] = {}
        self.may_act = any(map(self.is_action, self.functions))
        self.has_acted = False
        self.is_held_as_repeat = False
        self.builtins |= {"ToolError": ToolError, "all_pages": self.all_pages, "print": self.print}

    def execute(self, tree: ast.Module) -> None:
        # Running it changes the tree that was given.
        self.tree = ast.parse(self.code)
        for node in self.tree.body:
            if isinstance(node, ast.FunctionDef) and node.name in self.functions:
                raise NameError(f"{node.name}() exists already. Call it, and do not define it.")
        definitions.import_the_usual(self.tree, self.code, self.builtins)
        definitions.restore(self.settings.definitions, self.names)
        mending.mend(tree, self.builtins, self.all_rows, self.guess)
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
        self.stop_before_a_doubtful_action(calls)
        made = []
        for (name, arguments), envelope in zip(calls, super().call(calls), strict=True):
            error = None if envelope["ok"] else ToolError(envelope["code"], envelope["error"])
            is_read_only = name in self.functions and self.functions[name].is_read_only
            made.append(self.second_try(Made(name, arguments, envelope.get("data"), error, is_read_only)))
        self.calls += made
        self.stop_if_going_round()
        for call in made:
            if call.error:
                raise call.error
        return [call.data for call in made]

    def second_try(self, call: Made) -> Made:
        """The call, or a better one in its place."""
        return call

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
        elif function.is_read_only and not unknown and missing == [function.search_parameter]:
            arguments[missing[0]] = ""
        for key, value in arguments.items():
            if function.is_read_only and is_id(key) and isinstance(value, dict | list):
                arguments[key] = mending.id_in(value, key)
        return arguments

    def all_pages(self, page: Any, /, *positional: Any, **named: Any) -> Any:
        """Takes what a call returned, or else a function and its arguments."""
        if callable(page):
            page = page(*positional, **named)
        first = next((call for call in reversed(self.calls) if call.data is page), None)
        if first is None:
            if paging.is_first_of_several(page):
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
        for page, items in self.gathered:
            if page is wrapper:
                return items
        call = next((call for call in reversed(self.calls) if call.data is wrapper), None)
        items = paging.items_of(wrapper) or []
        may_read_on = call and call.is_read_only and not any(map(paging.chooses_rows, call.arguments))
        if may_read_on and paging.is_first_of_several(wrapper):
            items = self.all_pages(wrapper)
            self.gathered.append((wrapper, items))
        return items

    def guess(self, value: Any, key: Any) -> list[Any]:
        """What a key that the value lacks probably meant: a list of one value, or of none."""
        if self.may_act or not isinstance(key, str):
            return []
        if guessing.is_name_of_list(key, value, self.settings.offered):
            self.notes[f"(There is no key {key!r}, so the whole list was used.)"] = None
            return [self.all_rows(value) if paging.is_wrapper(value) else value]
        row = mending.innermost(value)
        longer = guessing.longer_key(row, key)
        if longer is None:
            return []
        note = f"({key!r} was read as {longer!r}.)"
        # Where a row like it does have the key, this row has simply left it out.
        if note not in self.notes and any(key in other and other.keys() & row.keys() for other in rows(self.data())):
            return []
        self.notes[note] = None
        return [row[longer]]

    def stop_before_a_doubtful_action(self, calls: list[Call]) -> None:
        """A wrong read can be made again, but a wrong action cannot be taken back."""
        actions = [name for name, _ in calls if self.is_action(name)]
        # An app that marks no tool as read-only has not said which ones change things.
        if self.has_acted or not actions or not self.settings.readers:
            return
        if self.settings.repeats_actions:
            self.is_held_as_repeat = True
            self.print(_ALREADY_DONE)
            self.finish(None)
        # The model is then shown these results, so the same block is not held back twice.
        if any(self.is_new(call) and not is_empty(call.data) and exact_json(call.data) for call in self.calls):
            for question in doubts.rows_to_choose(self.tree, self.data(), self.settings.request):
                self.fail(HeldBack(f"{actions[0]} was not called. {question}"))
        self.has_acted = True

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
        return [*(value for value in self.given_values.values() if value not in fetched), *fetched]

    def is_action(self, name: str) -> bool:
        return name in self.functions and not self.functions[name].is_read_only

    def is_new(self, call: Made) -> bool:
        """The model has not seen a result of this function."""
        if call.name not in self.functions:
            return False
        # It may have been called only for a lead, or by a block that has left the history.
        is_in_history = any(f"{call.name}(" in block for block in self.settings.earlier_blocks)
        return self.functions[call.name].is_new or not (is_in_history or is_empty(call.data))
