"""Gives `terret mcp` a request through the official client: once able to fill in a form, and once not."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters, stdio_client
from mcp.types import ElicitResult

TERRET, MODE = sys.argv[1:]


async def pick_the_last_choice(_context, params):
    return ElicitResult(action="accept", content={"answer": params.message.split()[-1]})


async def ask(**options):
    server = StdioServerParameters(command=TERRET, args=["mcp"], env=dict(os.environ))
    async with Client(stdio_client(server), mode=MODE, **options) as client:
        result = await client.call_tool("ask_agent", {"request": "go"}, meta={"terret/metadata": {"customer": 7}})
    assert not result.is_error, result


asyncio.run(ask(elicitation_callback=pick_the_last_choice))
asyncio.run(ask())
