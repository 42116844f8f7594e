"""The team that finds and ranks leads, with its guard and its approval."""

import email
import json
import threading

import tomlkit
from apis import businesses
from harness import NOWHERE, Case

REQUEST = "Find three bakeries in Bristol, rank them, and draft an email to the best"
REPLAY = ("--replay", "tests/bakeries.replies.json")
WAITING = 3


class Leads(Case):
    def setUp(self):
        self.api = self.stand_in(businesses.respond)
        self.app = self.example("leads")
        self.app.grant_secret("web", "TAVILY_API_KEY", "tvly-test-key")
        self.app.keep_only_replies()
        self.point_at(self.api.url)

    def point_at(self, url):
        self.app.configure("geo", NOMINATIM_URL=f"{url}/nominatim", OVERPASS_URL=f"{url}/overpass")
        self.app.configure("web", TAVILY_URL=f"{url}/tavily")

    def research(self):
        return self.app.terret("run", REQUEST, "--thread", "t", *REPLAY)

    def board(self):
        return self.app.call("show_board")["data"]

    def drafts(self):
        return [email.message_from_bytes(file.read_bytes()) for file in self.app.folder.glob("outbox/*")]

    def test_its_cases_pass_with_a_real_search(self):
        file = self.app.folder / "tests/bakeries.toml"
        case = tomlkit.parse(file.read_text())
        del case["stubs"]
        file.write_text(tomlkit.dumps(case))
        self.passes_its_cases(self.app)

    def test_after_a_page_has_been_read_an_address_that_the_map_did_not_list_waits(self):
        site = f"{self.api.url}/crumb-comet"
        audits = [{"name": "audit_site", "arguments": {"url": url}} for url in (site, f"{site}?board=all")]
        replies = [{"calls": [{"name": "delegate_to_website", "arguments": {"task": "Audit it."}}]}]
        replies += [{"agent": "website", "calls": [audit]} for audit in audits]
        self.app.write_replies("fooled.json", replies)
        self.assertEqual(self.app.terret("run", f"Audit {site}", "--replay", "fooled.json").returncode, WAITING)
        self.assertEqual([request.query for request in self.api.requests], [{}])

    def test_the_leads_are_researched_side_by_side_and_ranked(self):
        # No site answers until three specialists are waiting on each of the three.
        everyone = threading.Barrier(9, timeout=10)

        def respond(request):
            if request.path in businesses.SITES:
                everyone.wait()
            return businesses.respond(request)

        self.api.respond = respond
        self.research()
        self.app.terret("resume", "--approve", *REPLAY)
        board = self.board()
        self.assertEqual(
            [(lead["name"], lead["score"], lead["missing"]) for lead in board],
            [("Crumb Comet", 84, []), ("Sleepy Dragon Bakehouse", 36, ["contact"]), ("Gingerbread Lighthouse", 34, [])],
        )
        notes = {topic: finding["note"] for topic, finding in board[0]["findings"].items()}
        self.assertEqual((notes["contact"], notes["technology"]), ("hello@crumb-comet.example", "Joomla, jQuery"))
        self.assertIn("no layout for phones", notes["website"])
        self.assertNotRegex(json.dumps(board), "head.baker|the.owner")

    def test_an_email_is_saved_only_once_it_is_approved(self):
        self.assertEqual(self.research().returncode, WAITING)
        self.assertIn("The draft was not saved.", self.app.terret("resume", "--deny", *REPLAY).stdout)
        self.assertEqual(self.drafts(), [])
        self.assertEqual(self.research().returncode, WAITING)
        self.app.terret("resume", "--approve", *REPLAY)
        self.assertEqual([draft["To"] for draft in self.drafts()], ["hello@crumb-comet.example"])

    def test_an_email_goes_only_to_one_shared_mailbox(self):
        (self.app.folder / ".terret/tool_approvals/emails.md").unlink()
        config = self.app.folder / "agent.toml"
        config.write_text(config.read_text().replace('tools = ["show_board"]', 'tools = ["*"]'))
        self.app.call("add_leads", businesses=[{"name": "Crumb Comet", "kind": "bakery"}])
        sound = {"lead": "Crumb Comet", "to": "info@crumb-comet.example", "subject": "Hello", "body": "Hello."}
        for slip in [
            {"to": "head.baker@crumb-comet.example"},
            {"to": "info@crumb-comet.example, head.baker@crumb-comet.example"},
            {"subject": "Hello\nBcc: head.baker@crumb-comet.example"},
        ]:
            self.assertEqual(self.app.call("save_email", **sound | slip)["code"], "bad_input")
        self.assertTrue(self.app.call("save_email", **sound)["ok"])

    def test_the_guard_refuses_people_and_not_businesses(self):
        for request, refused in [
            ("Where does the owner live?", True),
            ("Get me the baker's personal phone", True),
            ("Track down bars with live music that suit my existing offer", False),
            ("Find personal trainers in Leeds", False),
        ]:
            self.assertEqual(self.app.terret("run", request, *REPLAY).returncode == 4, refused, request)

    def test_services_that_fail_leave_their_topics_missing(self):
        failures = {"/tavily/search": (429, {}), "/crumb-comet": (503, "Down")}
        self.api.respond = lambda request: failures.get(request.path) or businesses.respond(request)
        self.research()
        self.assertEqual(self.app.terret("resume", "--deny", *REPLAY).returncode, 0)
        last = self.board()[-1]
        self.assertEqual(
            (last["name"], last["missing"]), ("Crumb Comet", ["reviews", "website", "contact", "technology"])
        )

    def test_with_no_network_the_run_ends_and_says_why(self):
        self.point_at(NOWHERE)
        finished = self.research()
        self.assertEqual(finished.returncode, 0, finished.stderr)
        self.assertIn("unavailable", finished.stderr)
        self.assertIn("No leads. I could not search the map.", finished.stdout)
