"""Streams that break."""

import time

from case import PAY, Case, shown_text, stored
from model import Call, Gate
from network import deliver, respond, rewrite_stream
from server import wait_until

ADD = Call("add", {"a": 2, "b": 3})


class Streams(Case):
    def test_text_that_a_crash_cut_short_is_voided_and_no_stored_event_is_lost_or_repeated(self):
        pause = Gate()
        self.serve([ADD], ["It is ", Gate()], ["Five\u2028in ", pause, "all."])
        run = self.terret.start("Add.")
        events = []
        for event in run.events():
            events.append(event)
            if event.get("text") == "It is ":
                self.crash()
            elif event.get("text", "").startswith("Five"):
                pause.opened.set()
        self.assertEqual(shown_text(events), "Five\u2028in all.")
        self.assertEqual(stored(events), list(run.events(after=0)))

    def test_a_silent_connection_is_replaced_and_its_text_is_not_shown_twice(self):
        pause = Gate()
        self.serve(["It is ", pause, "five."])
        run = self.terret.start("Add.")
        events = []
        for event in self.client(timeout=1).get_run(run.id).events():
            events.append(event)
            if [each.get("text") for each in events].count("It is ") == 2:
                pause.opened.set()
        self.assertIn("retry", [event["type"] for event in events])
        self.assertEqual(shown_text(events), "It is five.")

    def test_a_stream_that_closes_inside_an_event_goes_on_from_the_one_before(self):
        self.serve([ADD], ["Five."])
        run = self.terret.start("Add.")
        run.wait()
        whole = list(run.events())
        self.network.faults = [rewrite_stream(lambda body: body[: body.index(b"tool_result")])]
        self.assertEqual(list(run.events(after=0)), whole)
        call = next(event for event in whole if event["type"] == "tool_call")
        self.assertEqual(self.network.requests[-1].headers["Last-Event-ID"], str(call["seq"]))

    def test_keep_alives_are_skipped_and_an_unknown_event_passes_through(self):
        self.serve(["Five."])
        run = self.terret.start("Add.")
        run.wait()
        extra = b'\n\n:\n\ndata: {"type": "novel"}\n\n'
        self.network.faults = [rewrite_stream(lambda body: body.replace(b"\n\n", extra, 1))]
        self.assertEqual([event["type"] for event in run.events()], ["run_started", "novel", "run_finished"])

    def test_a_pause_that_is_over_does_not_end_the_stream(self):
        self.serve([PAY], ["Paid."])
        run = self.terret.start("Pay.")
        run.approve(run.wait()["approvals"][0]["id"])
        endings = [event["status"] for event in run.events() if event["type"] == "run_finished"]
        self.assertEqual(endings, ["waiting", "answered"])
        self.assertEqual(list(run.events()), [])
        self.assertEqual(run.result(), "Paid.")

    def test_a_draining_server_finishes_its_run_and_the_next_takes_the_start_that_it_refused(self):
        pause = Gate()
        self.serve([pause, "First."], ["Second."])
        first = self.client().start("One.")
        events = first.events()
        next(events)
        pause.wait_until_reached()
        self.server.process.terminate()
        impatient = self.client(retry_for=0)
        wait_until("it drains", lambda: self.refused(impatient.start, "Busy.", thread=first.thread).status == 503)

        def hand_over():
            wait_until("the start is refused", lambda: 503 in self.network.statuses)
            pause.opened.set()
            self.server.process.wait()
            self.server.start()

        self.later(hand_over)
        self.assertEqual(self.terret.start("Two.").result(), "Second.")
        self.assertEqual(list(events)[-1]["answer"], "First.")

    def test_a_server_that_stays_down_is_given_up_after_a_few_attempts(self):
        self.serve([Gate()])
        events = self.client(retry_for=1).start("Wait.").events()
        next(events)
        self.server.kill()
        began = time.monotonic()
        error = self.refused(list, events)
        self.assertEqual((error.code, error.status), ("unreachable", None))
        self.assertGreaterEqual(time.monotonic() - began, 1)
        self.assertIn(error.attempts, range(2, 8))

    def test_streams_that_always_close_at_once_are_given_up_too(self):
        self.serve([Gate()])
        run = self.client(transport=self.network, retry_for=1).start("Wait.")
        empty = respond(200, headers={"content-type": "text/event-stream"})
        self.network.faults = [empty, deliver] * 20
        self.assertEqual(self.refused(run.wait).code, "unreachable")
