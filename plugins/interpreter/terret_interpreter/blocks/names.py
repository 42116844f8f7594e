"""Compares the names of keys, parameters and functions, however they are spelt."""

import re


def plain_name(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def words(name: str) -> set[str]:
    """Those of a name in any case, each without the `s` of a plural."""
    return {word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def are_alike(first: str, second: str) -> bool:
    """They share the start of a telling word, as `created_at` and `creation_date` do."""
    return bool(_stems(first) & _stems(second))


def _stems(name: str) -> set[str]:
    return {word[:5] for word in words(name) if len(word) > 2}


def is_id(name: str) -> bool:
    return name.endswith(("Id", "ID")) or name.rpartition("_")[2] in ("id", "code", "key", "ref", "number", "no")


def is_named(value: str, request: str) -> bool:
    """The request has the value as whole words."""
    phrase = value.replace("_", " ")
    return 2 < len(phrase) <= len(request) and bool(re.search(rf"\b{re.escape(phrase)}\b", request, re.IGNORECASE))
