"""Requests that reach the server though their responses are lost, and the reverse."""

import time

from case import ASK, PAY, Case
from model import Gate
from network import deliver, lose_request, lose_response, respond


class LostResponses(Case):
    def waiting_to_pay(self):
        self.serve([PAY], ["Done."])
        run = self.terret.start("Pay.")
        return run, run.wait()["approvals"][0]["id"]

    def test_a_start_makes_one_run(self):
        self.serve(["Hello."])
        self.network.faults = [lose_response, respond(502, text="<h1>Bad gateway</h1>")]
        run = self.terret.start("Hi.")
        self.assertEqual(run.result(), "Hello.")
        self.assertEqual([listed["run"] for listed in self.terret.list_runs()], [run.id])

    def test_the_callers_own_key_gives_the_same_run_to_another_client(self):
        self.serve(["Hello."])
        run = self.terret.start("Hi.", idempotency_key="order № 7")
        self.assertEqual(self.client().start("Hi.", idempotency_key="order № 7").id, run.id)
        self.assertEqual(self.refused(self.terret.start, "Bye.", idempotency_key="order № 7").code, "key_reused")

    def test_the_pause_that_a_refusal_asks_for_is_kept(self):
        self.serve()
        self.network.faults = [respond(429, headers={"Retry-After": "1"})]
        began = time.monotonic()
        self.assertEqual(list(self.terret.list_runs()), [])
        self.assertGreaterEqual(time.monotonic() - began, 1)

    def test_an_approval_succeeds_and_pays_once(self):
        run, approval = self.waiting_to_pay()
        self.network.faults = [lose_response]
        run.approve(approval)
        self.assertIn(409, self.network.statuses)
        self.assertEqual((run.result(), self.server.payments()), ("Done.", "Acme 120\n"))

    def test_an_approval_that_somebody_denied_meanwhile_is_a_conflict(self):
        run, approval = self.waiting_to_pay()
        self.network.faults = [lose_request(lambda: self.client().get_run(run.id).deny(approval))]
        self.assertEqual(self.refused(run.approve, approval).code, "conflict")
        self.assertEqual((run.result(), self.server.payments()), ("Done.", ""))

    def test_an_approval_whose_run_was_cancelled_meanwhile_is_a_conflict(self):
        run, approval = self.waiting_to_pay()
        self.network.faults = [lose_request(self.client().get_run(run.id).cancel)]
        self.assertEqual(self.refused(run.approve, approval).code, "conflict")

    def test_an_approval_that_the_caller_repeats_is_a_conflict(self):
        run, approval = self.waiting_to_pay()
        run.approve(approval)
        self.assertEqual(self.refused(run.approve, approval).status, 409)

    def test_an_answer_succeeds_and_one_that_the_caller_repeats_is_a_conflict(self):
        self.serve([ASK], ["Done."])
        run = self.terret.start("Pay.")
        question = run.wait()["questions"][0]["id"]
        self.network.faults = [lose_response]
        run.answer(question, "main")
        self.assertIn(409, self.network.statuses)
        self.assertEqual(run.result(), "Done.")
        self.assertEqual(self.refused(run.answer, question, "savings").status, 409)

    def test_an_answer_that_never_left_does_not_take_somebody_elses_for_its_own(self):
        self.serve([ASK], ["Done."])
        run = self.terret.start("Pay.")
        question = run.wait()["questions"][0]["id"]

        def while_the_server_is_down(request, send):
            self.server.kill()
            try:
                return send(request)
            finally:
                self.server.start()
                self.client().get_run(run.id).answer(question, "savings")

        self.network.faults = [while_the_server_is_down]
        error = self.refused(run.answer, question, "main")
        self.assertEqual((error.code, error.attempts, error.response_lost), ("conflict", 2, False))

    def test_a_resumption_succeeds_only_for_a_run_that_had_failed(self):
        self.serve(None, ["At last."])
        run = self.terret.start("Try.")
        self.assertEqual(run.wait()["status"], "failed")
        self.network.faults = [deliver, lose_response]
        run.resume()
        self.assertEqual(run.result(), "At last.")
        self.network.faults = [deliver, lose_response]
        self.assertEqual(self.refused(run.resume).code, "conflict")

    def test_a_cancellation_and_a_deletion_succeed(self):
        self.serve([Gate()])
        run = self.terret.start("Wait.")
        self.network.faults = [lose_response]
        self.assertEqual(run.cancel()["status"], "cancelled")
        self.network.faults = [lose_response]
        self.terret.delete_thread(run.thread)
        self.assertEqual(self.refused(self.terret.delete_thread, run.thread).code, "not_found")
