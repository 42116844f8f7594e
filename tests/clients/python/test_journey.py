"""A PDF, a question, an approval and a typed answer, with the server killed at each stage."""

import asyncio

from case import ASK, INVOICE, PAY, Case, stored
from model import Call, Gate
from pydantic import BaseModel

from terret_client import AsyncTerret, Attachment


class Payment(BaseModel):
    payee: str
    amount: float


class Journey(Case):
    def setUp(self):
        self.thinking = Gate()
        final = Call("final_answer", {"payee": "Acme", "amount": 120})
        self.serve([ASK], [self.thinking], [PAY], [final], TERRET_TOKENS="ann:secret")

    def test_the_blocking_client_gets_through(self):
        invoice = self.server.folder / "invoice.pdf"
        invoice.write_bytes(INVOICE)
        run = self.client(token="secret").start("Pay this.", attachments=[invoice], output_schema=Payment)
        events = list(run.events())
        (question,) = events[-1]["questions"]

        self.crash()
        run.answer(question["id"], "savings, please")
        for event in run.events():
            events.append(event)
            if event["type"] == "question_answered":
                self.thinking.wait_until_reached()
                self.crash()
        (approval,) = events[-1]["approvals"]
        self.assertEqual(self.server.payments(), "")

        self.crash()
        run.approve(approval["id"])
        events.extend(run.events())
        self.check(run.result(), question, approval, events, list(run.events(after=0)))

    def test_the_asynchronous_client_gets_through(self):
        asyncio.run(self.travel_asynchronously())

    async def travel_asynchronously(self):
        async with AsyncTerret(self.server.url, token="secret") as terret:
            invoice = Attachment("invoice.pdf", INVOICE, "application/pdf")
            run = await terret.start("Pay this.", attachments=[invoice], output_schema=Payment)
            events = [event async for event in run.events()]
            (question,) = events[-1]["questions"]

            self.crash()
            await run.answer(question["id"], "savings, please")
            async for event in run.events():
                events.append(event)
                if event["type"] == "question_answered":
                    self.thinking.wait_until_reached()
                    self.crash()
            (approval,) = events[-1]["approvals"]
            self.assertEqual(self.server.payments(), "")

            self.crash()
            await run.approve(approval["id"])
            events.extend([event async for event in run.events()])
            replayed = [event async for event in run.events(after=0)]
            self.check(await run.result(), question, approval, events, replayed)

    def check(self, result, question, approval, events, replayed):
        self.assertEqual(result, Payment(payee="Acme", amount=120))
        (attached,) = (event for event in events if event["type"] == "attachment")
        self.assertEqual((attached["name"], attached["bytes"]), ("invoice.pdf", len(INVOICE)))
        self.assertIn("Acme is owed 120 euros.", self.model.told(0))
        self.assertEqual((question["message"], question["choices"]), ("From which account?", ["main", "savings"]))
        self.assertIn("savings, please", self.model.told(2))
        self.assertEqual((approval["tool"], approval["arguments"]), ("pay", PAY.arguments))
        self.assertEqual(self.server.payments(), "Acme 120\n")
        self.assertEqual([event["seq"] for event in stored(events)], list(range(1, len(replayed) + 1)))
        self.assertEqual(stored(events), replayed)
