"""The component's exports, which componentize-py finds by name.

It imports this module once, at build time, and every instance starts from a snapshot of the memory that results.
"""

import gc
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from componentize_py_types import Err
from terret_builder.problem import Problem
from terret_guest import archive, event_loop
from terret_guest.interfaces import Policy, Tools
from terret_guest.loading import import_common_modules

from . import drop_in
from .blocks.ending import ReportedBlock
from .script import Script

__all__ = ["DropIns", "Policy", "Scripts", "Tools"]

# These are in the snapshot, so importing them is free. Any other module is compiled by each instance that imports it.
_PRELOADED = """
    base64 bisect calendar collections copy csv dataclasses datetime decimal difflib enum fractions functools hashlib
    heapq html itertools json math operator pathlib pickle pprint random re sqlite3 statistics string struct textwrap
    time typing unicodedata urllib.parse uuid zoneinfo
"""


class Scripts:
    def run(self, script: Any) -> None:
        (ReportedBlock if script.block else Script)(script).run()


class DropIns:
    def load(self, source: Any, check: bool) -> None:
        try:
            drop_in.load(source.file, dict(source.files), check)
        except Problem as problem:
            raise Err(str(problem).encode(errors="replace").decode()) from None

    def grant(self, environment: list[tuple[str, str]]) -> None:
        drop_in.grant(dict(environment))


archive.install([str(Path(__file__).parent.parent / "packages")])
import_common_modules()
for _name in _PRELOADED.split():
    import_module(_name)
event_loop.install()
# The build's files are gone when an instance runs.
sys.meta_path.remove(PathFinder)
# A collection during a call would otherwise write to, and so copy, most pages of the snapshot.
gc.collect()
gc.freeze()
