"""Files to send with a request."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import types


@dataclass(frozen=True)
class Attachment:
    """A file in memory. Without a `media_type`, the server works out what it is."""

    name: str
    data: bytes = field(repr=False)
    media_type: str | None = None


AttachmentOrPath = Attachment | str | os.PathLike[str]


def encode_attachments(attachments: Sequence[AttachmentOrPath]) -> list[types.Attachment]:
    # A string is a sequence too, so a type checker lets it through.
    if isinstance(attachments, str):
        raise TypeError(f"attachments must be a list, such as [{attachments!r}]")
    return [_encode(_load(attachment)) for attachment in attachments]


def _load(attachment: AttachmentOrPath) -> Attachment:
    if isinstance(attachment, Attachment):
        return attachment
    path = Path(attachment)
    return Attachment(path.name, path.read_bytes())


def _encode(attachment: Attachment) -> types.Attachment:
    data = base64.b64encode(attachment.data).decode()
    return {"name": attachment.name, "data": data, "media_type": attachment.media_type}
