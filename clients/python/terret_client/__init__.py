"""Runs a Terret agent through its HTTP API. The types of events and responses are in `terret_client.types`."""

from ._async.client import AsyncTerret
from ._async.run import AsyncRun
from ._attachment import Attachment
from ._error import TerretError
from ._sync.client import Terret
from ._sync.run import Run

__all__ = ["AsyncRun", "AsyncTerret", "Attachment", "Run", "Terret", "TerretError"]
