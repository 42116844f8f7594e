"""Puts a caller's text in a path or a header, so that it cannot change what the request means."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from ._error import TerretError

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def api_path(*segments: str) -> str:
    for segment in segments:
        # Escaping does not help: a proxy may still take these as steps between folders.
        if segment in ("", ".", ".."):
            raise TerretError("bad_input", f'"{segment}" cannot be an id in a URL')
    return "/v1/" + "/".join(quote(segment, safe="") for segment in segments)


def user_header(user: str) -> dict[str, str]:
    # HTTP drops the space around a value, which would make this another user's name.
    if not user or user != user.strip(" \t\r\n"):
        raise TerretError("bad_input", f"{user!r} cannot be a user's name in a header")
    return {"Terret-User": user}


def encode_headers(headers: Mapping[str, str]) -> dict[bytes, bytes]:
    encoded = {}
    for name, value in headers.items():
        text = value.strip(" \t\r\n")
        if not HEADER_NAME.fullmatch(name) or CONTROL_CHARACTER.search(text):
            # The value may be a secret, so it is not shown.
            raise TerretError("bad_input", f"the header {name!r} has a character that a header cannot hold")
        encoded[name.lower().encode()] = text.encode()
    return encoded
