"""Ends a block, and puts together what the model is shown of it."""

import ast
import json
from itertools import chain
from typing import NoReturn

from wit_world.imports import progress

from .. import errors
from ..values import exact_json, sendable
from . import definitions, doubts, leads, paging, report
from .block import NO_CODE
from .calls import Made
from .leads import Lead
from .looking import LookingBlock
from .samples import is_empty

# Output such as this is more often a wrong guess at the data than an answer.
_NOTHING = {"", "0", "0.0", "0.00", "None", "[]", "{}", "False"}


class ReportedBlock(LookingBlock):
    def finish(self, answer: str | None) -> NoReturn:
        next_steps = self.leads(self.tree)
        doubted = self.doubts(self.tree, next_steps)
        output = self.output_shown()
        parts = [f"Output:\n{output}" if output else "The block printed nothing.", *report.about_column(output)]
        parts += report.about_series(self.printed_values, self.settings.request)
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
        parts += list(self.notes)[:4]

        only_read = all(call.is_read_only for call in self.calls)
        followed = self.follow(next_steps) if answer is None and only_read else None
        is_misspelt = answer is None and only_read and doubts.has_misspelt_value(self.tree, self.data())
        found: dict[str, Made] = {}
        if followed and (row := followed.sole_row()):
            # That row is what the block was after, so the rest of its work stands.
            parts += [followed.lead.fault, row]
        elif followed and followed.lead.missed_value is not None and not list(followed.whereabouts()):
            # The value is nowhere, so the block may have been right to find nothing.
            parts += [*report.results(followed.calls, self.settings.room), *doubted]
        elif followed:
            found = self.discoveries() | followed.by_variable()
            parts = [*self.as_output(found), followed.lead.fault, *followed.whereabouts()]
        elif is_misspelt and (found := self.discoveries()):
            # A model believes what its block printed, whatever is said after it.
            parts = [*self.as_output(found), "(The code that came next was a guess.)", *doubted]
        else:
            parts += doubted or self.chain()
            parts += self.about_actions(output)
        self.names.update((name, call.data) for name, call in found.items())

        variables, remarks = self.changed_variables()
        values = {name: self.names[name] for name in self.own_names()}
        is_json = {name for name, text in variables if text} | (self.given.keys() - dict(variables).keys())
        defined = definitions.of(self.tree, values, is_json)
        if self.is_held_as_repeat:
            # It stopped half way, and what it had set by then may assume that its action was made.
            variables, defined = [], []
        text = sendable("\n".join(filter(None, parts)) + remarks)
        printed = self.printed() + remarks
        self.end(progress.Step_Finished(progress.Finish(printed, variables, defined, answer, text, _stand_in(found))))

    def fail(self, error: BaseException) -> NoReturn:
        found = self.discoveries()
        # Its code is not shown beside what it found, so doubts about that code would make no sense.
        tree = NO_CODE if found else self.tree
        next_steps = self.leads(tree, error)
        chained = self.chain() if found else []
        advice = chained or self.doubts(tree, next_steps)
        if not chained and (followed := self.follow(next_steps)):
            found |= followed.by_variable()
            advice = [] if followed.lead.wanted_key else [followed.lead.fault]
            advice += followed.whereabouts()
        if found:
            # The model wrote the rest without seeing these, so it is best shown them and left to go on afresh.
            parts = self.as_output(found)
            parts.append(f"(The code that came next was a guess: {report.cause(error, self.calls)})")
        else:
            output = self.output_shown()
            parts = [*([f"Output:\n{output}"] if output else []), *self.reading()]
            parts += report.failure(error, self.code, self.calls, self.settings.offered)
        text = sendable("\n".join(filter(None, [*parts, *advice])))
        variables = [(name, exact_json(call.data)) for name, call in found.items()]
        described = sendable(errors.describe(error, self.printed()))
        self.end(progress.Step_Raised(progress.Raised(described, text, variables, _stand_in(found))))

    def leads(self, tree: ast.Module, error: BaseException | None = None) -> list[Lead]:
        """From its calls, the code in `tree`, and the error that ended it."""
        data = self.data()
        readers = self.settings.readers
        next_steps = chain(
            leads.for_refusal(self.calls, readers),
            leads.for_names(self.calls, self.functions, readers, data),
            leads.for_compared_names(list(doubts.comparisons(tree)), readers, data),
            leads.for_filters(self.calls, readers, data),
            leads.for_unknown_names(self.calls, readers),
        )
        # Each of these says what to print next, and a model that is given two may follow the worse.
        if first := next(next_steps, None):
            return [first]
        keys = [key for key in error.args if isinstance(key, str)] if isinstance(error, KeyError) else []
        keys += doubts.keys_asked(tree)
        return [lead for key in keys for lead in leads.for_key(key, self.calls, readers, data)]

    def doubts(self, tree: ast.Module, next_steps: list[Lead]) -> list[str]:
        paged = {
            name: parameter
            for name, function in self.functions.items()
            if (parameter := paging.page_parameter(function.parameters))
        }
        data = self.data()
        reads_pages = any(call.name in paged for call in self.calls)
        found = [
            *map(str, next_steps),
            *doubts.about_talk(tree),
            *doubts.about_counts(tree, self.calls, self.names),
            *doubts.about_values(tree, data),
            *doubts.about_filters(tree, data, self.settings.request),
            *doubts.about_pages(self.calls, paged),
            *doubts.about_kept_pages(tree, {} if reads_pages else self.given_values),
        ]
        return list(dict.fromkeys(filter(None, found)))[:4]

    def about_actions(self, output: str) -> list[str]:
        """A model that is not told what it has done does it again, or says that it is done when it is not."""
        # An app that marks no tool as read-only has not said which ones change things.
        if self.is_held_as_repeat or (output and not self.settings.readers):
            return []
        done = [call for call in self.calls if self.is_action(call.name) and not call.error]
        if done:
            return [report.actions_done(done)]
        tried = {call.name for call in self.calls}
        skipped = [name for name in doubts.functions_called(self.tree) if self.is_action(name) and name not in tried]
        return [f"{name} was never called, so it changed nothing." for name in skipped if self.settings.readers]

    def chain(self) -> list[str]:
        """Said once, when the model first sees such a row."""
        return [str(lead) for lead in leads.for_chain(list(filter(self.is_new, self.calls)), self.holders())]

    def holders(self) -> dict[int, str]:
        """The name of each variable, by the `id()` of its value."""
        return {id(self.names[name]): name for name in self.own_names()}

    def discoveries(self) -> dict[str, Made]:
        """The first result of each function that the model has not seen one of, under the name of its variable."""
        first: dict[str, Made] = {}
        for call in self.calls:
            is_new = self.is_new(call) and call.is_read_only and not self.is_for_reading(call)
            if is_new and not call.error and not is_empty(call.data) and exact_json(call.data):
                first.setdefault(call.name, call)
        holders = self.holders()
        kept = list(first.values())[:3]
        return {holders.get(id(call.data), f"{call.name}_result"): self.with_every_page(call) for call in kept}

    def as_output(self, found: dict[str, Made]) -> list[str]:
        return ["Output:", *(report.result(call, self.settings.room) for call in found.values()), *self.reading()]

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


def _stand_in(found: dict[str, Made]) -> str | None:
    """A block that would have set and printed only these."""
    return sendable("\n".join(f"{name} = {call}\nprint({name})" for name, call in found.items())) or None
