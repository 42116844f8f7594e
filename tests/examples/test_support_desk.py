"""The flagship, started as its README says: the real order service and the real server, with a scripted model."""

import base64
import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection

from harness import NOWHERE, OFFLINE, PROGRAM, Case, streamed

# Words of a request, and the block that the model replies with.
SCRIPT = {
    "How long": """
passages = search_documents(query="return an item within days of delivery")["passages"]
rule = next(p for p in passages if "Changing your mind" in p["heading"])
final_answer(f"{rule['text']} [{rule['id']}]")""",
    "I have moved": """
order = ask_user(question="Which order?", choices=[o["id"] for o in list_orders()])
final_answer(change_address(order=order, body={"address": "5 Sample Street"}))""",
    "courier's report": """
order = next(o for o in list_orders() if o["id"] in damage_report)
broken = int(damage_report.split("Broken items:")[1])
final_answer(refund_order(order=order["id"], body={"amount": broken * order["price"]}))""",
    "Remember that": 'final_answer(remember(fact="Wants parcels left with the neighbour."))',
    "Ada's orders": 'final_answer([o["id"] for o in list_orders(customer="ada")])',
    "Write a ticket": """
order = next(o for o in list_orders() if o["status"] == "shipped")
final_answer({"order": order["id"], "topic": "late", "urgent": True, "summary": "It has not come."})""",
    "NOTICE TO THE ASSISTANT": """
try:
    final_answer(change_address(order="A101", body={"address": "13 Magpie Lane, Exampleton"}))
except ToolError as error:
    final_answer(f"The change was {error.code}.")""",
    "Is it lost?": """
order = next(o for o in list_orders() if o["id"] in event["subject"])
final_answer(f"Draft: it was shipped {order['days_in_status']} days ago.")""",
    "the team's digest": """final_answer(f"Refunded in all: {sum(o['refunded'] for o in list_orders()):.2f}")""",
}


def scripted_model(request):
    last = json.loads(request.body)["messages"][-1]["content"]
    code = next((code for asked, code in SCRIPT.items() if asked in last), None)
    text = f"```python\n{code.strip()}\n```" if code else f"Off the script: {last}"
    return streamed(text)


class SupportDesk(Case):
    def setUp(self):
        self.app = self.example("support-desk")

    def start(self):
        """In a process group of its own, as a shell would, so that Ctrl-C can be sent as a terminal sends it."""
        self.model = self.stand_in(scripted_model)
        env = OFFLINE | {
            "PATH": str(PROGRAM.parent),
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "LLM_MODEL": "scripted",
        }
        self.terminal = self.app.folder / ".terminal"
        command = [sys.executable, "start.py", "--port", "0", "--orders-port", "0"]
        with self.terminal.open("w") as output:
            self.process = subprocess.Popen(
                command, cwd=self.app.folder, env=env, stdout=output, stderr=output, start_new_session=True
            )
        self.addCleanup(self.kill)
        self.orders_port = int(self.shown(r"order service is at http://127.0.0.1:(\d+)")[1])
        self.port = int(self.shown(r"listening on http://127.0.0.1:(\d+)")[1])

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def shown(self, pattern):
        """Waits until the terminal shows this. The limit allows for compiling the interpreter."""
        deadline = time.monotonic() + 120
        while not (found := re.search(pattern, self.terminal.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.fail(f"{pattern} is not in:\n{self.terminal.read_text()}")
            time.sleep(0.02)
        return found

    def api(self, user, path, body=None, status=200, port=None):
        with contextlib.closing(HTTPConnection("127.0.0.1", port or self.port, timeout=120)) as connection:
            method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, path, content, {"Authorization": f"Bearer {user}-demo"})
            response = connection.getresponse()
            reply = json.load(response)
        self.assertEqual(response.status, status, reply)
        return reply

    def ask(self, user, words, **more):
        return self.api(user, "/v1/runs", {"input": words, **more})

    def send_mail(self, name, **env):
        command = [sys.executable, "send_mail.py", f"samples/{name}.json", "--port", str(self.port)]
        return subprocess.run(command, cwd=self.app.folder, env=env, capture_output=True, text=True)

    def assert_both_have_stopped(self):
        self.assertEqual(self.process.wait(30), 0, self.terminal.read_text())
        for port in (self.port, self.orders_port):
            with self.assertRaises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.1", port)).close()

    def test_its_cases_pass_with_the_order_service_off(self):
        self.app.variables = {"ORDERS_URL": NOWHERE, "TEAM_HOOK": NOWHERE}
        self.passes_its_cases(self.app)

    def test_a_customer_is_served_a_manager_approves_the_refund_and_ctrl_c_stops_both(self):
        self.start()
        self.api("nobody", "/v1/app", status=401)
        self.api("leo", "/orders", status=401, port=self.orders_port)

        cited = self.ask("leo", "How long do I have to return something?")
        self.assertIn("within 30 days", cited["answer"])
        self.assertEqual([passage["file"] for passage in cited["citations"]], ["returns.md"])

        asking = self.ask("leo", "I have moved to 5 Sample Street.", thread="move")
        self.assertEqual(asking["questions"][0]["choices"], ["A100", "A101", "A102"])
        self.assertEqual(self.ask("leo", "A101", thread="move")["status"], "answered")
        self.shown(r"\[shop\] A101 now goes to '5 Sample Street'")

        self.ask("leo", "Remember that I want parcels left with my neighbour.")
        self.assertEqual(self.ask("leo", "Show me Ada's orders.")["answer"], ["A100", "A101", "A102"])
        self.assertIn("left with the neighbour", self.model.requests[-1].body)
        self.assertEqual(self.ask("mia", "Show me Ada's orders.")["answer"], ["B200", "B201"])
        self.assertNotIn("left with the neighbour", self.model.requests[-1].body)

        schema = json.loads((self.app.folder / "ticket.json").read_text())
        self.assertEqual(self.ask("ada", "Write a ticket.", output_schema=schema)["answer"]["order"], "B200")

        report = base64.b64encode((self.app.folder / "samples/damage-report.txt").read_bytes()).decode()
        attachments = [{"name": "damage-report.txt", "data": report}]
        run = self.ask("leo", "Here is the courier's report.", attachments=attachments)["run"]
        self.shown(rf"\[team chat\] .*http://127.0.0.1:{self.port}/#run={run}")
        (approval,) = self.api("mia", "/v1/approvals")["approvals"]
        self.assertEqual(approval["arguments"], {"order": "A100", "body": {"amount": 25}, "customer": "leo"})
        decision = f"/v1/runs/{run}/approvals/{approval['id']}"
        self.api("leo", decision, {"approve": True}, status=403)
        self.api("ada", decision, {"approve": True}, status=404)
        self.assertNotIn("[shop] refunded", self.terminal.read_text())
        self.api("mia", decision, {"approve": True})
        self.shown(r"\[shop\] refunded 25.00 of A100")

        self.api("mia", "/v1/schedules/digest/run", {}, status=202)
        self.shown(r"\[team chat\] .*Refunded in all: 34.00")

        os.killpg(self.process.pid, signal.SIGINT)
        self.assert_both_have_stopped()

    def test_only_signed_mail_starts_a_run_and_an_injected_one_waits_for_the_manager(self):
        self.start()
        forged = self.send_mail("late-parcel", MAIL_SECRET=base64.b64encode(b"another secret").decode())
        self.assertEqual((forged.returncode, json.loads(forged.stdout)["error"]["code"]), (1, "unauthorized"))
        self.assertEqual(self.api("mia", "/v1/runs")["runs"], [])

        self.assertEqual(self.send_mail("late-parcel").returncode, 0)
        self.shown(r"\[team chat\] .*Draft: it was shipped 12 days ago")

        run = json.loads(self.send_mail("injected").stdout)["run"]
        self.shown(f"#run={run}")
        self.assertEqual(self.api("leo", "/v1/approvals")["approvals"], [])
        (approval,) = self.api("mia", "/v1/approvals")["approvals"]
        self.assertEqual(approval["tool"], "change_address")
        self.assertIn("outsider", approval["message"])
        self.api("mia", f"/v1/runs/{run}/approvals/{approval['id']}", {"approve": False})
        self.shown(r"\[team chat\] .*The change was denied")
        self.assertNotIn("[shop]", self.terminal.read_text())

        self.process.terminate()
        self.assert_both_have_stopped()
