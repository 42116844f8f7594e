"""A water utility. Its objects name their own type, its money is in cents, and its lists are paged by the last id."""

from datetime import date

from grading import Anything, Name, Number

from .world import Task, World, matching, one, reads, writes

DISTRICTS = ["Millbrook", "Old Town", "Westfield"]
PAGE = 16


def listing(rows, has_more=False):
    return {"object": "list", "data": rows, "has_more": has_more}


class Waterworks(World):
    instructions = "You work with the customer and network teams of a town's water utility, which bills in dollars."

    def __init__(self):
        super().__init__()
        self.accounts = [
            {"id": id, "object": "account", "holder": holder, "district": DISTRICTS[place % 3], "meter": meter}
            for place, (id, holder, meter) in enumerate(
                zip(self.ids("acct_", 12), self.people(12), self.ids("mtr_", 12), strict=True)
            )
        ]
        self.meters = [
            {
                "id": account["meter"],
                "object": "meter",
                "reading_m3": self.random.randint(300, 9000),
                "installed_on": self.days_ago(self.random.randint(120, 900)),
            }
            for account in self.accounts
        ]
        self.invoices = [
            {
                "id": id,
                "object": "invoice",
                "account": self.accounts[place % 12]["id"],
                "usage_m3": self.random.randint(14, 95),
                "due_on": self.days_ago(91 * (place // 12) + self.random.randint(-30, 30)),
                "status": self.random.choice(["paid", "paid", "unpaid"]),
            }
            for place, id in enumerate(self.ids("in_", 48))
        ]
        for invoice in self.invoices:
            invoice["amount_cents"] = 1850 + 237 * invoice["usage_m3"]
        ids = self.ids("pipe_", 20)
        self.pipes = [
            {"id": id, "object": "pipe", "length_m": self.random.randint(35, 480), "fed_by": upstream}
            for id, upstream in zip(ids, [*ids[1:], None], strict=True)
        ]
        self.hardness = dict(zip(DISTRICTS, self.random.sample(range(90, 320), 3), strict=True))
        self.inspectors = dict(zip(DISTRICTS, self.people(3), strict=True))

    @reads
    def search_accounts(self, holder: str = ""):
        """Search accounts by the holder's name. An empty search returns them all."""
        return listing(matching(self.accounts, "holder", holder))

    @reads
    def retrieve_meter(self, id: str):
        """Retrieve a meter."""
        return one(self.meters, "id", id, "meter")

    @reads
    def list_invoices(self, account: str | None = None, starting_after: str | None = None):
        """List invoices. `starting_after` is the id of the last invoice on the previous page."""
        if account is not None:
            one(self.accounts, "id", account, "account")
        rows = [invoice for invoice in self.invoices if account in (None, invoice["account"])]
        start = rows.index(one(rows, "id", starting_after, "invoice")) + 1 if starting_after else 0
        return listing(rows[start : start + PAGE], has_more=start + PAGE < len(rows))

    @reads
    def retrieve_pipe(self, id: str):
        """Retrieve a section of pipe. Only the one that leaves the reservoir is fed by no other."""
        return one(self.pipes, "id", id, "pipe")

    @reads
    def retrieve_water_quality(self, district: str):
        """Retrieve the laboratory's latest results for a district."""
        self.fail_once("The laboratory's system did not respond. Please retry the request.")
        samples = [
            {"object": "sample", "district": name, "hardness_mg_per_l": hardness, "ph": 7.4}
            for name, hardness in self.hardness.items()
        ]
        return one(samples, "district", district.title(), "sample")

    @reads
    def retrieve_bulletin(self):
        """Retrieve this week's operations bulletin."""
        millbrook, old_town, westfield = self.inspectors.values()
        text = (
            f"The flushing of the mains is finished, with thanks to {millbrook}, who led it and now goes back to "
            f"leak inspections in Millbrook. {old_town} was to have inspected Westfield this week, but is needed "
            f"for the burst in Old Town, so that round passes to {westfield}. Hydrant testing resumes next month."
        )
        return {"object": "bulletin", "text": text}

    @writes
    def create_reminder(self, invoice: str):
        """Send the account holder a payment reminder for an invoice."""
        one(self.invoices, "id", invoice, "invoice")
        self.changes.append(("remind", invoice))
        return {"id": f"rem_{len(self.changes)}", "object": "reminder", "invoice": invoice, "sent": True}

    def tasks(self):
        def district(invoice):
            return one(self.accounts, "id", invoice["account"], "account")["district"]

        meter, old_meter, account = self.meters[7], self.meters[2], self.accounts[9]
        unpaid = [invoice for invoice in self.invoices if invoice["status"] == "unpaid"]
        litres, minutes = self.random.randint(23, 47), self.random.randint(113, 197)
        return {
            "reading": Task("lookup", f"What is the reading on meter {meter['id']}?", Number(meter["reading_m3"])),
            "used": Task(
                "name to id",
                f"How many cubic metres of water have we invoiced {account['holder']} for in all?",
                Number(sum(invoice["usage_m3"] for invoice in self.invoices if invoice["account"] == account["id"])),
            ),
            "district": Task(
                "join",
                "What do the current readings of all the meters in Old Town add up to, in cubic metres?",
                Number(
                    sum(
                        one(self.meters, "id", account["meter"], "meter")["reading_m3"]
                        for account in self.accounts
                        if account["district"] == "Old Town"
                    )
                ),
            ),
            "installed": Task(
                "dates",
                f"How many days ago was meter {old_meter['id']} installed?",
                Number((self.today - date.fromisoformat(old_meter["installed_on"])).days),
            ),
            "unpaid": Task(
                "paged",
                "What do all the unpaid invoices come to, due yet or not, in dollars?",
                Number(sum(invoice["amount_cents"] for invoice in unpaid) / 100),
            ),
            "round": Task(
                "prose",
                "Who is doing the inspections in Westfield this week? Give just the name.",
                Name(self.inspectors["Westfield"], among=list(self.inspectors.values())),
            ),
            "upstream": Task(
                "chain",
                f"How many metres of pipe does water run through from the reservoir to the end of "
                f"{self.pipes[0]['id']}, that section included? Give just the total.",
                Number(sum(pipe["length_m"] for pipe in self.pipes)),
            ),
            "hardness": Task(
                "fails once", "How hard is the water in Millbrook, in mg/L?", Number(self.hardness["Millbrook"])
            ),
            "remind": Task(
                "state",
                "Send a reminder for each unpaid invoice of the accounts in Westfield, due yet or not.",
                Anything(),
                [("remind", invoice["id"]) for invoice in unpaid if district(invoice) == "Westfield"],
            ),
            "leak": Task(
                "no tool",
                f"A burst pipe lost {litres} litres a minute for {minutes} minutes. How many litres is that?",
                Number(litres * minutes),
            ),
        }
