"""What each method sends, and what it makes of the response."""

import base64
import datetime
import pickle

from case import PAY, Case
from model import Call, Gate
from network import respond
from pydantic import BaseModel, ConfigDict, field_validator

from terret_client import Attachment, Terret


class Visit(BaseModel):
    model_config = ConfigDict(strict=True)
    day: datetime.date

    @field_validator("day")
    @classmethod
    def is_a_weekday(cls, day):
        if day.weekday() > 4:
            raise ValueError("we are closed")
        return day


def result_of(run):
    return next(event for event in run.events() if event["type"] == "tool_result")


class Runs(Case):
    def test_a_start_carries_its_thread_mode_variables_and_metadata(self):
        self.serve([Call("surroundings", {})], ["Here."])
        run = self.terret.start("Look.", thread="t", mode="fast", variables={"n": None}, metadata={"customer": "c-17"})
        context = result_of(run)["result"]["data"]
        self.assertEqual((context["thread"], context["metadata"]), ("t", {"customer": "c-17"}))
        run.wait()
        self.assertIsNone(self.terret.read_thread("t")["variables"]["n"]["value"])
        self.assertIn("hasty", self.refused(self.terret.start, "Look.", mode="hasty").message)

    def test_a_type_becomes_the_schema_and_the_result(self):
        self.serve([Call("final_answer", {"value": [{"day": "2027-01-04"}]})])
        run = self.terret.start("When?", output_schema=list[Visit])
        self.assertEqual(run.result(), [Visit(day=datetime.date(2027, 1, 4))])
        self.assertEqual(self.terret.get_run(run.id, output_schema=list[Visit]).result(), run.result())

    def test_a_dict_is_sent_as_the_schema(self):
        self.serve([Call("final_answer", {"value": "many"})], [Call("final_answer", {"value": 5})])
        self.assertEqual(self.terret.start("How many?", output_schema={"type": "integer"}).result(), 5)

    def test_an_answer_that_its_type_refuses_is_an_error_that_keeps_it(self):
        self.serve([Call("final_answer", {"day": "2027-01-03"})])
        error = self.refused(self.terret.start("When?", output_schema=Visit).result)
        self.assertEqual((error.code, error.outcome["answer"]), ("bad_answer", {"day": "2027-01-03"}))
        self.assertIn("we are closed", error.message)

    def test_a_run_with_no_answer_says_why(self):
        self.serve([PAY], None)
        run = self.terret.start("Pay.")
        waiting = self.refused(run.result)
        self.assertEqual(waiting.code, "waiting")
        run.deny(waiting.outcome["approvals"][0]["id"], "It is paid already.")
        failed = self.refused(run.result)
        self.assertEqual(failed.code, "failed")
        self.assertIn("The mock refuses.", failed.message)
        self.assertIn("It is paid already.", self.model.told(1))
        self.assertEqual(self.server.payments(), "")

    def test_a_run_is_read_and_cancelled_while_it_goes_on(self):
        self.serve([Gate()])
        run = self.terret.start("Wait.")
        self.assertEqual(run.read()["status"], "running")
        run.cancel()
        self.assertEqual(self.refused(run.result).code, "cancelled")

    def test_a_large_value_is_read_whole(self):
        self.serve([Call("rows", {"seed": 1, "bytes": 200_000})], ["Many."])
        run = self.terret.start("List.")
        self.assertEqual([row["id"] for row in run.read_value(result_of(run)["ref"])], list(range(1000)))


class Files(Case):
    def test_a_file_that_a_tool_returned_is_read_byte_for_byte(self):
        content = bytes(range(256))
        resource = {"uri": "file:///all.bin", "mimeType": "application/zip", "blob": base64.b64encode(content).decode()}
        self.serve([Call("echo", {"value": {"content": [{"type": "resource", "resource": resource}]}})], ["Here."])
        run = self.terret.start("Export.")
        (file,) = run.wait()["files"]
        self.assertEqual(run.read_file(file["ref"]), content)

    def test_attachments_that_are_unreadable_or_too_large_are_refused_at_once(self):
        self.serve()
        for data, status in [(b"%PDF-1.4 torn", 400), (bytes(21 << 20), 413), (bytes(40 << 20), 413)]:
            error = self.refused(self.terret.start, "Read.", attachments=[Attachment("a.pdf", data)])
            self.assertEqual((error.status, error.attempts), (status, 1))
        with self.assertRaisesRegex(TypeError, "must be a list"):
            self.terret.start("Read.", attachments="a.pdf")


class Threads(Case):
    def test_listings_go_through_every_page(self):
        self.serve(["A."], None, ["C."])
        for thread in "abc":
            self.terret.start("Hi.", thread=thread).wait()
        self.assertEqual([listed["thread"] for listed in self.terret.list_threads(page_size=2)], ["c", "b", "a"])
        answered = self.terret.list_runs(status="answered", since="2020-01-01T00:00:00+02:00", page_size=1)
        self.assertEqual([listed["thread"] for listed in answered], ["c", "a"])

    def test_a_fact_is_listed_and_forgotten(self):
        self.serve([Call("remember", {"fact": "Likes tea"})], ["Noted."], additions={"agent.toml": "\n[memory]\n"})
        self.terret.start("I like tea.").wait()
        [fact] = self.terret.read_memory()
        self.assertEqual(fact["fact"], "Likes tea")
        self.terret.forget_fact(fact["id"])
        self.assertEqual(self.terret.read_memory(), [])

    def test_a_reminder_is_listed_and_cancelled(self):
        replies = [[Call("remind", {"at": "2h", "prompt": "Tea"})], ["Set."]]
        self.serve(*replies)
        self.terret.start("Remind me.").wait()
        [reminder] = self.terret.list_reminders()
        self.assertEqual(reminder["prompt"], "Tea")
        self.terret.cancel_reminder(reminder["id"])
        self.assertEqual(self.terret.list_reminders(), [])

    def test_any_text_can_name_a_thread(self):
        self.serve(["Hello."])
        name = "../runs/é ?x=1&y#z%2F"
        self.terret.start("Hi.", thread=name).wait()
        self.assertEqual([each["content"] for each in self.terret.read_thread(name)["messages"]], ["Hi.", "Hello."])
        self.assertEqual(self.terret.read_thread(name, messages=False)["messages"], [])
        self.terret.delete_thread(name)
        self.assertEqual(list(self.terret.list_threads()), [])
        for unusable in ("", ".", ".."):
            error = self.refused(self.terret.delete_thread, unusable)
            self.assertEqual((error.code, error.status), ("bad_input", None))


class Errors(Case):
    def test_a_refusal_has_its_status_code_and_message_and_is_not_repeated(self):
        self.serve(TERRET_TOKENS="ann:secret")
        error = self.refused(self.terret.start, "Hi.")
        self.assertEqual((error.status, error.code, len(self.network.requests)), (401, "unauthorized", 1))
        self.assertIn("valid token", str(error))
        self.assertEqual(pickle.loads(pickle.dumps(error)).status, 401)

    def test_headers_are_sent_as_utf8_and_one_with_a_line_break_is_refused_unseen(self):
        self.serve(TERRET_TOKENS="ann:secret")
        list(self.client(transport=self.network, token="secret\n", headers={"X-Team": "Zoë"}).list_runs())
        self.assertIn((b"x-team", "Zoë".encode()), self.network.requests[0].headers.raw)
        error = self.refused(self.client, token="secret\r\nX-Other: 1")
        self.assertEqual(error.code, "bad_input")
        self.assertNotIn("secret", str(error))

    def test_a_response_that_is_not_terrets_is_named_as_such(self):
        self.serve(["Hello."])
        run = self.terret.start("Hi.")
        for status in (200, 302, 500):
            for action in (run.read, run.wait):
                self.network.faults = [respond(status, text="<h1>Sign in</h1>")]
                error = self.refused(action)
                self.assertEqual((error.code, error.status), ("unexpected_response", status))

    def test_a_url_keeps_its_path_and_needs_its_scheme(self):
        self.serve()
        self.refused(Terret(f"{self.server.url}/agent/", transport=self.network).get_run, "r")
        self.assertEqual(self.network.requests[0].url.path, "/agent/v1/runs/r")
        self.assertEqual(self.refused(Terret, "localhost:7860").code, "bad_input")
