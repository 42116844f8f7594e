"""What every domain is made of: generated data, tools over it, and tasks whose answers are computed from it."""

import inspect
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone

from grading import Expected

FIRST_NAMES = "Amara Bruno Chen Dalia Emil Farah Goran Hana Ivo Jun Kofi Lena Mateo Nadia Oskar Priya".split()
LAST_NAMES = "Abara Berg Costa Duval Eze Fischer Gill Haddad Ito Jansen Kova Lund Moreau Novak Okoye Park".split()


class ApiError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


@dataclass
class Task:
    kind: str
    request: str
    expected: Expected
    # What must have been changed, in any order. Anything more or less is wrong.
    changes: list = field(default_factory=list)


def reads(method):
    method.read_only = True
    return method


def writes(method):
    method.read_only = False
    return method


class World:
    """A fresh one is made for each attempt at a task."""

    instructions = ""

    def __init__(self):
        self.random = random.Random(self.name())
        self.today = datetime.now(timezone.utc).date()
        self.changes = []
        self.has_failed = False

    @classmethod
    def name(cls):
        return cls.__name__.lower()

    def tools(self):
        methods = (getattr(self, name) for name in vars(type(self)))
        return [method for method in methods if inspect.ismethod(method) and hasattr(method, "read_only")]

    def people(self, count):
        names = [f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES]
        return self.random.sample(names, count)

    def ids(self, prefix, count):
        return [f"{prefix}{number}" for number in self.random.sample(range(1000, 10000), count)]

    def money(self, least, most):
        return round(self.random.uniform(least, most), 2)

    def days_ago(self, days):
        return (self.today - timedelta(days=days)).isoformat()

    def fail_once(self, message):
        if not self.has_failed:
            self.has_failed = True
            raise ApiError("unavailable", message)


def one(rows, key, value, noun):
    for row in rows:
        if row[key] == value:
            return row
    raise ApiError("not_found", f"No {noun} has the {key} {value!r}.")


def only(row, *keys):
    return {key: row[key] for key in keys}


def matching(rows, key, query):
    return [row for row in rows if query.lower() in row[key].lower()]
