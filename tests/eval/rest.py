"""Has a real model do tasks of several calls against a FastAPI app, given only that app's OpenAPI description.

The environment names the model. The tasks are model-written. Prompts are tuned only on the part named `tuning`.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
from answers import ask

CONFIG = """instructions = "You run the desk of a tool library."
model = { context_window = 8192, max_output_tokens = 400, extra = { temperature = 0 } }
limits = { steps = 8 }

[openapi.desk]
spec = "URL/openapi.json"
base_url = "URL"
"""


@dataclass
class Task:
    request: str
    # A regular expression that the answer must match.
    answer: str = ""
    # Exactly the loans that must be new or changed afterwards, as member, item, days and status.
    changes: list[tuple[int, int, int, str]] = field(default_factory=list)


TASKS = {
    "tuning": [
        Task("For how many days has Tomas Berg borrowed his item?", r"\b3\b|three"),
        Task("Lend the ladder to Tomas Berg for 2 days.", changes=[(12, 501, 2, "out")]),
    ],
    "reported": [
        Task("What is the name of the item that Tomas Berg has on loan?", r"tile cutter"),
        Task("What do Ines Rocha's loans cost in all? Each costs its days times its item's fee per day.", r"\b51\b"),
        Task("Lend the drill to Wen Li for 4 days.", changes=[(13, 503, 4, "out")]),
        Task("Ines Rocha has brought the ladder back. Record that.", changes=[(11, 501, 2, "returned")]),
    ],
}


def loans(url: str) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = httpx.get(f"{url}/state", trust_env=False).json()
    return found


def succeeds(task: Task, url: str) -> bool:
    before = loans(url)
    with tempfile.TemporaryDirectory() as app:
        Path(app, "agent.toml").write_text(CONFIG.replace("URL", url))
        outcome = ask(Path(app), task.request, "clerk")
    changed = [loan for loan in loans(url) if loan not in before]
    changes = [(loan["member_id"], loan["item_id"], loan["days"], loan["status"]) for loan in changed]
    is_answered = outcome["status"] == "answered" and re.search(task.answer, str(outcome["answer"]), re.IGNORECASE)
    return bool(is_answered) and changes == task.changes


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask eval rest", description=__doc__)
    parser.add_argument("--part", choices=list(TASKS), default="reported")
    results = []
    for task in TASKS[parser.parse_args().part]:
        command = [sys.executable, "tests/eval/rest_api.py"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
            assert server.stdout
            try:
                results.append(succeeds(task, server.stdout.readline().strip()))
            finally:
                server.terminate()
        print("  right" if results[-1] else "  wrong", flush=True)
    print(f"right: {sum(results)} of {len(results)}")


if __name__ == "__main__":
    main()
