"""The month-end task, and what keeps it from refunding too much."""

import json

from harness import Case

REPLAY = ("--replay", "tests/month-end.replies.json", "--json")
WAITING = 3


def events(finished, kind):
    return [event for event in map(json.loads, finished.stdout.splitlines()) if event["type"] == kind]


class Refunds(Case):
    def setUp(self):
        self.app = self.example("refunds")

    def start(self):
        return self.app.terret("run", "Close the books for November 2026", *REPLAY)

    def approve(self):
        return self.app.terret("resume", "--approve", *REPLAY)

    def close_the_books(self):
        """The refunds wait, and then the report does."""
        self.assertEqual((self.start().returncode, self.approve().returncode), (WAITING, WAITING))
        return events(self.approve(), "run_finished")[0]

    def refunded(self):
        return {refund["invoice"]: refund["amount"] for refund in self.app.call("list_refunds")["data"]["refunds"]}

    def refund(self, invoice, customer, amount):
        return self.app.call("issue_refund", invoice=invoice, customer=customer, amount=amount, reason="overpaid")

    def without_approval(self):
        (self.app.folder / ".terret/tool_approvals/refunds.md").unlink()

    def add_payment(self, line):
        with open(self.app.folder / "data/payments.csv", "a") as payments:
            print(line, file=payments)

    def test_its_cases_pass_and_leave_the_ledger_alone(self):
        self.passes_its_cases(self.app)
        self.assertEqual(self.refunded(), {})

    def test_three_refunds_wait_together_and_the_cap_refuses_the_fourth(self):
        finished = self.start()
        asked = [event["arguments"]["amount"] for event in events(finished, "approval_requested")]
        self.assertEqual(asked, [27, 85.5, 240])
        refusal = events(finished, "tool_result")[-1]["result"]
        self.assertEqual(refusal["code"], "denied")
        self.assertIn("1180 is over the spending cap", refusal["error"])
        self.assertEqual(self.refunded(), {})

    def test_it_takes_twenty_steps_and_a_second_run_refunds_nothing(self):
        first = self.close_the_books()
        self.assertGreaterEqual(first["usage"]["steps"], 20)
        report = (self.app.folder / "out/month-end.md").read_text()
        self.assertIn("| INV-1110 | Cloudberry Jam Works | €85.50 | credit note |", report)
        self.assertEqual([event["tool"] for event in events(self.start(), "approval_requested")], ["write_file"])
        self.assertEqual(events(self.approve(), "run_finished")[0]["answer"], first["answer"])
        self.assertEqual(self.refunded(), {"INV-1107": 27, "INV-1110": 85.5, "INV-1103": 240})

    def test_the_answer_follows_the_data(self):
        self.add_payment("PAY-20,2026-11-30,SNAIL MAIL COURIERS,INV-1116,305.10")
        answer = self.close_the_books()["answer"]
        self.assertIn("19 of 20 payments", answer)
        self.assertIn("4 refunds, €382.60", answer)

    def test_the_tool_itself_refunds_no_more_than_is_owed(self):
        self.without_approval()
        umbrellas = "Upside Down Umbrellas"
        self.assertEqual(self.refund("INV-1107", umbrellas, 27.01)["code"], "not_owed")
        self.assertEqual(self.refund("INV-1107", umbrellas, 0.001)["code"], "bad_input")
        self.assertEqual(self.refund("INV-1107", "Tin Robot Toys", 27)["code"], "bad_input")
        self.assertTrue(self.refund("INV-1107", umbrellas, 27)["ok"])
        self.assertEqual(self.refund("INV-1107", umbrellas, 27)["code"], "not_owed")
        # The bank repeated the payment of one, and another customer's payment names the other.
        self.assertEqual(self.refund("INV-1104", "Snail Mail Couriers", 1)["code"], "not_owed")
        self.assertEqual(self.refund("INV-1114", umbrellas, 1)["code"], "not_owed")

    def test_a_payment_cannot_move_to_another_customer_or_after_its_refund(self):
        self.close_the_books()
        for invoice, code in [("INV-1101", "wrong_customer"), ("INV-1109", "already_refunded")]:
            self.assertEqual(self.app.call("assign_payment", payment="PAY-12", invoice=invoice)["code"], code)

    def test_a_line_that_could_be_misread_stops_the_books(self):
        file = self.app.folder / "data/payments.csv"
        sound = file.read_text()
        for key, amount in [("PAY-01", "5.00"), ("PAY-20", "1.250,00"), ("PAY-20", "-5.00"), ("PAY-20", "NaN")]:
            file.write_text(f"{sound}{key},2026-11-30,MOONBEAM FERRIES,INV-1101,{amount}\n")
            self.assertEqual(self.app.call("invoice_account", invoice="INV-1101")["code"], "bad_data")
