"""CUGA's default loop, through its SDK."""

import asyncio
import os

from cuga_settings import configure
from task import PATIENCE_SECONDS, REQUEST, TASK, functions, give


async def main():
    os.environ.update(OPENAI_BASE_URL=f"{TASK.url}/v1", OPENAI_API_KEY="none")
    os.environ.update(CUGA_LLM_HTTP_TIMEOUT=str(PATIENCE_SECONDS))
    configure("gpt-4o", f"{TASK.url}/v1")
    from cuga import CugaAgent
    from langchain_core.tools import tool

    agent = CugaAgent(tools=[tool(function) for function in functions()], special_instructions=TASK.instructions)
    give((await agent.invoke(REQUEST, thread_id="task")).answer)


asyncio.run(main())
