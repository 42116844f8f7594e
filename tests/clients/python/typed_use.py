"""Never run: mypy holds the client's public types to these uses."""

from typing import Any

from pydantic import BaseModel
from typing_extensions import assert_type

from terret_client import AsyncTerret, Terret


class Payment(BaseModel):
    amount: float


def a_result_has_the_type_of_its_schema(terret: Terret) -> None:
    assert_type(terret.start("Pay.", output_schema=Payment).result(), Payment)
    assert_type(terret.get_run("run", output_schema=list[Payment]).result(), list[Payment])
    assert_type(terret.start("Pay.", output_schema={"type": "number"}).result(), Any)
    assert_type(terret.start("Pay.").result(), Any)


async def an_event_is_narrowed_by_its_type(terret: AsyncTerret) -> None:
    run = await terret.start("Pay.", output_schema=Payment)
    async for event in run.events():
        if event["type"] == "approval_decided":
            assert_type(event["approved"], bool)
    assert_type(await run.result(), Payment)
