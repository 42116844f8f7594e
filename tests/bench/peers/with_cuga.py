"""Runs the benchmark's request through CUGA: `python with_cuga.py RUNS AT_ONCE`."""

import asyncio
import importlib
import uuid

from cuga_settings import configure
from workload import MODEL, add, measure, rows, use_mock

# CUGA spends seconds importing these during its first run.
LATE_IMPORTS = ["cuga.backend.server.main", "cuga.backend.cuga_graph.policy.tool_guard.tool_guard_runtime"]


async def main() -> None:
    configure(MODEL, use_mock())
    from cuga import CugaAgent
    from langchain_core.tools import tool

    agent = CugaAgent(tools=[tool(add), tool(rows)])
    # Otherwise the first run would build these, on the clock.
    await agent.initialize()
    _ = agent.graph
    for module in LATE_IMPORTS:
        importlib.import_module(module)

    async def ask(request: str) -> str:
        return (await agent.invoke(request, thread_id=str(uuid.uuid4()))).answer

    await measure(ask)


if __name__ == "__main__":
    asyncio.run(main())
