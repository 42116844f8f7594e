"""Runs the Python of docs/reference/clients.md as it is written, but for the server's address."""

import os
import re
import socket
import subprocess
import sys
from subprocess import PIPE

import httpx
from case import ASK, INVOICE, PAY, Case
from model import PATIENCE, Call, Gate
from server import ROOT

PAGE = (ROOT / "docs/reference/clients.md").read_text()
EXAMPLES = dict(re.findall(r"Save this as\s`(\S+)`:\n\n```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


class Manual(Case):
    def save(self, name):
        (self.server.folder / name).write_text(EXAMPLES[name].replace("http://127.0.0.1:7860", self.server.url))

    def launch(self, *arguments, **options):
        command = [sys.executable, "-B", *arguments]
        program = subprocess.Popen(command, cwd=self.server.folder, stdin=PIPE, stdout=PIPE, text=True, **options)
        self.addCleanup(program.__exit__, None, None, None)
        self.addCleanup(program.kill)
        return program

    def test_every_example_has_a_test_here(self):
        self.assertEqual(list(EXAMPLES), ["invoice.py", "route.py", "sign_off.py", "stream.py"])
        self.assertEqual(PAGE.count("```python"), len(EXAMPLES))

    def test_the_invoice_is_paid(self):
        self.serve([ASK], [PAY], [Call("final_answer", {"payee": "Acme", "amount": 120})])
        (self.server.folder / "invoice.pdf").write_bytes(INVOICE)
        self.save("invoice.py")
        printed, _ = self.launch("invoice.py").communicate("main\ny\n", PATIENCE)
        self.assertEqual(printed, "From which account? Make this payment? [y/n] Paid Acme\n")
        self.assertEqual(self.server.payments(), "Acme 120\n")

    def test_a_manager_signs_off(self):
        self.serve_people([PAY], ["Paid."], approvers=True)
        run = self.leo.start("Pay.")
        run.wait()
        self.save("sign_off.py")
        printed, _ = self.launch("sign_off.py", env=os.environ | {"MIA_TOKEN": "mia"}).communicate("y\n", PATIENCE)
        self.assertRegex(printed, r"(?s)^leo: .*Sign this off\?.*'Acme'")
        self.assertEqual((run.result(), self.server.payments()), ("Paid.", "Acme 120\n"))

    def test_the_text_is_streamed(self):
        pause = Gate()
        self.serve(["Go to ", pause, "the sea."])
        self.save("stream.py")
        program = self.launch("stream.py")
        self.assertEqual(program.stdout.read(6), "Go to ")
        pause.opened.set()
        self.assertEqual(program.stdout.read(), "the sea.\nAnswer: Go to the sea.\n")

    def test_ten_lines_put_the_agent_behind_a_fastapi_route(self):
        self.serve(["Go to the sea."])
        self.save("route.py")
        self.assertLessEqual(len([line for line in EXAMPLES["route.py"].splitlines() if line]), 10)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/ask"
            descriptor = listener.fileno()
            self.launch("-m", "uvicorn", "route:app", f"--fd={descriptor}", "--log-level=error", pass_fds=[descriptor])
        response = httpx.post(url, json={"text": "Plan my Saturday"}, timeout=PATIENCE)
        self.assertEqual(response.json(), {"answer": "Go to the sea."})
        self.assertIn("Plan my Saturday", self.model.told(0))
