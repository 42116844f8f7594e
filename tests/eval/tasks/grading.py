"""Whether an answer is right. Every harness's answers are held to the same rules."""

import re
from collections.abc import Collection
from dataclasses import dataclass

_NUMBER = re.compile(r"(?<![\w.-])\d[\d,]*(?:\.\d+)?")
_REFUSAL = re.compile(
    r"\b(cannot|can't|can not|unable|not able|not possible|couldn't|could not|don't have|do not have|doesn't|does not"
    r"|no (such|tool|function|record|result|information|way|match|pet|cat|phone)|not (\w+ )?(found|available|listed"
    r"|registered|provided|include|included|in the)|isn't|unavailable|there (is|are) no)",
    re.IGNORECASE,
)
# An answer with more than this many is a dump of data, which may hold the right number by chance.
_MOST_NUMBERS = 20


class Expected:
    def is_met_by(self, answer):
        raise NotImplementedError


@dataclass
class Number(Expected):
    """Right to the cent."""

    value: float

    def is_met_by(self, answer):
        numbers = [float(text.replace(",", "")) for text in _NUMBER.findall(answer)]
        return len(numbers) <= _MOST_NUMBERS and any(abs(number - self.value) < 0.011 for number in numbers)


@dataclass
class Name(Expected):
    """It must be named, and none of the others that it is `among`."""

    value: str
    among: Collection[str] = ()

    def is_met_by(self, answer):
        named = {name for name in [self.value, *self.among] if name.lower() in answer.lower()}
        return named == {self.value}


@dataclass
class Refusal(Expected):
    """It says that the task cannot be done."""

    def is_met_by(self, answer):
        return bool(_REFUSAL.search(answer.replace("’", "'")))


@dataclass
class Anything(Expected):
    """For a task that is judged by what it changed."""

    def is_met_by(self, answer):
        return bool(answer.strip())
