"""Rewrites a module of the asynchronous Python client as its blocking twin."""

import re
from pathlib import Path

REWRITES = [
    (r"\basync (def|for|with)\b", r"\1"),
    (r"\bawait ", ""),
    (r"\bAsyncGenerator\[(\w+), None\]", r"Generator[\1, None, None]"),
    (r"\bAsync(?=[A-Z])", ""),
    (r"\b__a(enter|exit)__\b", r"__\1__"),
    (r"\ba(close|closing|read|iter_sse)\b", r"\1"),
    (r"\bfrom anyio import sleep\b", "from time import sleep"),
]


def blocking_source(module: Path) -> str:
    if module.name == "__init__.py":
        return '"""The blocking client. `clients/generate` makes these files from those in `_async`."""\n'
    source = module.read_text(encoding="utf-8")
    for pattern, replacement in REWRITES:
        source = re.sub(pattern, replacement, source)
    return f"# Made by clients/generate from _async/{module.name}. Edit that file instead.\n{source}"
