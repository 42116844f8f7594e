"""Acting for a user, approvals by somebody else, edited calls, erasure and each user's limit."""

import asyncio
import time

from case import PAY, Case
from network import lose_request, lose_response

from terret_client import AsyncTerret

EDITED = {"to": "Acme", "amount": 100}


class People(Case):
    def waiting_to_pay(self):
        run = self.leo.start("Pay.")
        return run, run.wait()["approvals"][0]["id"]

    def test_a_back_end_acts_for_each_user_apart(self):
        self.serve_people(["Hello."])
        with self.shop.as_user("Zoë 李") as zoe:
            run = zoe.start("Hi.")
        started = next(run.events())
        self.assertEqual((started["user"], started["via"], run.result()), ("Zoë 李", "shop", "Hello."))
        self.assertEqual(list(self.shop.list_runs()), [])
        self.assertEqual(self.refused(zoe.as_user("leo").get_run, run.id).code, "not_found")
        self.assertEqual(self.refused(self.leo.as_user("mia").start, "Hi.").code, "forbidden")

    def test_users_share_an_asynchronous_client_that_outlives_them(self):
        self.serve_people(["Hello."], ["Hello."])

        async def user_of_a_run(shop, name):
            async with shop.as_user(name) as user:
                run = await user.start("Hi.")
                events = [event async for event in run.events()]
                return events[0]["user"]

        async def use():
            async with AsyncTerret(self.server.url, token="shop") as shop:
                users = await asyncio.gather(user_of_a_run(shop, "ann"), user_of_a_run(shop, "bo"))
                return users, [run async for run in shop.list_runs()]

        self.assertEqual(asyncio.run(use()), (["ann", "bo"], []))

    def test_a_name_that_a_header_would_change_is_refused(self):
        self.serve_people()
        for name in (None, "", " leo", "leo\n", "le\no"):
            self.assertEqual(self.refused(self.shop.as_user, name).code, "bad_input")

    def test_an_approver_pages_through_the_queue_and_decides(self):
        self.serve_people([PAY], [PAY], ["Paid."], ["Not paid."], approvers=True)
        first, first_approval = self.waiting_to_pay()
        second, second_approval = self.waiting_to_pay()
        queue = [(listed["run"], listed["id"], listed["user"]) for listed in self.mia.list_approvals(page_size=1)]
        self.assertEqual(queue, [(first.id, first_approval, "leo"), (second.id, second_approval, "leo")])
        self.assertIn("after", self.network.requests[-1].url.params)
        self.assertEqual(self.refused(self.leo.decide, first.id, first_approval, True).code, "forbidden")
        self.mia.decide(first.id, first_approval, True)
        self.assertEqual(first.result(), "Paid.")
        self.mia.decide(second.id, second_approval, False, "Paid already.")
        self.assertEqual((second.result(), self.server.payments()), ("Not paid.", "Acme 120\n"))
        self.assertIn("Paid already.", self.model.told(3))
        self.assertEqual(list(self.mia.list_approvals()), [])
        self.assertEqual(self.refused(self.mia.get_run, first.id).code, "not_found")

    def test_an_approvers_lost_response_is_a_conflict_that_says_so(self):
        self.serve_people([PAY], ["Done."], approvers=True)
        run, approval = self.waiting_to_pay()
        self.network.faults = [lose_response]
        error = self.refused(self.mia.decide, run.id, approval, True)
        self.assertEqual((error.code, error.response_lost), ("conflict", True))
        self.assertEqual((run.result(), self.server.payments()), ("Done.", "Acme 120\n"))

    def test_edited_arguments_replace_the_calls_though_the_response_is_lost(self):
        self.serve_people([PAY], ["Done."])
        run, approval = self.waiting_to_pay()
        self.network.faults = [lose_response]
        run.approve(approval, arguments=EDITED)
        self.assertEqual((run.result(), self.server.payments()), ("Done.", "Acme 100\n"))

    def test_an_edit_of_a_call_that_was_approved_unedited_meanwhile_is_a_conflict(self):
        self.serve_people([PAY], ["Done."])
        run, approval = self.waiting_to_pay()
        self.network.faults = [lose_request(lambda: run.approve(approval))]
        self.assertEqual(self.refused(run.approve, approval, arguments=EDITED).code, "conflict")

    def test_only_an_admin_erases_a_user(self):
        self.serve_people([PAY])
        zoe = self.shop.as_user("Zoë/李")
        zoe.start("Pay.").wait()
        self.assertEqual(self.refused(self.mia.erase_user, "Zoë/李").code, "forbidden")
        self.network.faults = [lose_response]
        self.root.erase_user("Zoë/李")
        self.assertEqual((list(zoe.list_runs()), list(zoe.list_threads())), ([], []))

    def test_a_user_over_the_limit_waits_as_long_as_the_server_asks(self):
        self.serve(flags=["--max-user-requests", "12"])
        impatient = self.client(retry_for=0)
        error = self.refused(lambda: [list(impatient.list_runs()) for _ in range(50)])
        self.assertEqual((error.code, error.status), ("too_many_requests", 429))
        asked = []

        def note_the_pause(request, send):
            response = send(request)
            asked.append(int(response.headers["Retry-After"]))
            return response

        self.network.faults = [note_the_pause]
        began = time.monotonic()
        self.assertEqual(list(self.terret.list_runs()), [])
        self.assertGreaterEqual(time.monotonic() - began, asked[0])
        self.assertEqual(self.network.statuses, [429, 200])
