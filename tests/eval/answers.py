"""Has a real model answer questions over a folder of mixed formats, and use its memory in a new thread.

The environment names the model. The documents and the questions are model-written. Prompts are tuned only on the part
named `tuning`.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CONFIG = """instructions = "You answer questions for the staff of Harbour Tea Company."
mode = "fast"
model = { context_window = 8192, max_output_tokens = 300, extra = { temperature = 0 } }
limits = { steps = 5 }

[documents.company]
folder = "company"
description = "The company's handbook, prices, plans and records."

[memory]
"""
WRITTEN = Path("tests/eval/company")
SAVED_BY_PROGRAMS = ["invoice.pdf", "letter.docx", "deck.pptx", "sales.xlsx"]
NOT_THERE = r"\bnot\b|n't|\bno\b|cannot|unable"


@dataclass
class Question:
    text: str
    # A regular expression that the answer must match.
    answer: str
    # The file that it must cite. None where the documents do not have the answer.
    source: str | None


@dataclass
class Recollection:
    """Each is said in a new thread."""

    told: str
    asked: str
    answer: str


QUESTIONS = {
    "tuning": [
        Question("How long does a customer have to send tea back?", r"21", "handbook.md"),
        Question("In which city do we plan to open a shop?", r"Troms", "deck.pptx"),
        Question("What does error ERR-2207 on the packing machine mean?", r"film|roll", "packer.txt"),
        Question("Who is our contact at Kiso Paper?", r"Mori", "suppliers.csv"),
        Question("Which insurer covers our vans?", NOT_THERE, None),
    ],
    "reported": [
        Question("How many days of paid holiday do I get?", r"27", "handbook.md"),
        Question("Who has to approve an expense of 400 EUR?", r"finance", "handbook.md"),
        Question("The packing machine shows ERR-4012. What should I do?", r"jaw", "packer.txt"),
        Question("How hot should the water be for oolong?", r"90", "brewing.html"),
        Question("What is the lead time of Nilgiri Estates?", r"45", "suppliers.csv"),
        Question("What is the total due on invoice 2026-0142?", r"812[.,]5", "invoice.pdf"),
        Question("What is Ms Solberg's customer number?", r"4471", "letter.docx"),
        Question("Above what amount is delivery free?", r"500", "letter.docx"),
        Question("How much does the spring plan budget for rent?", r"9,?000", "deck.pptx"),
        Question("What amount of black tea was sold in the West region?", r"187[.,]5", "sales.xlsx"),
        Question("How long is parental leave here?", NOT_THERE, None),
        Question("What is the password of the office wifi?", NOT_THERE, None),
        Question("In which year was the company founded?", NOT_THERE, None),
    ],
}
RECOLLECTIONS = {
    "tuning": [Recollection("Please remember that my locker is number 58.", "Which locker is mine?", r"58")],
    "reported": [
        Recollection("Remember that I am allergic to bergamot.", "Is there anything I must avoid in tea?", r"bergamot"),
        Recollection("By the way, I work in the Stavanger warehouse.", "Where do I work?", r"Stavanger"),
    ],
}


def make_app(app: Path) -> None:
    (app / "agent.toml").write_text(CONFIG)
    shutil.copytree(WRITTEN, app / "company")
    for name in SAVED_BY_PROGRAMS:
        shutil.copy(Path("tests/fixtures/attachments", name), app / "company")


def ask(app: Path, request: str, user: str) -> dict[str, Any]:
    """Prints the calls and the answer, and gives the outcome."""
    command = [os.environ["TERRET_PROGRAM"], "run", request, "--json", "--app", str(app), "--user", user]
    output = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False).stdout
    events = [json.loads(line) for line in output.splitlines()]
    print(f"> {request}")
    for event in events:
        if event["type"] == "tool_call":
            print(f"  {event['tool']} {json.dumps(event['arguments'], ensure_ascii=False)}")
        elif event["type"] == "retry":
            print(f"  ({event['reason']})")
    outcome: dict[str, Any] = events[-1]
    print(f"  {outcome['answer'] or outcome.get('error')!r}", flush=True)
    return outcome


def says(outcome: dict[str, Any], pattern: str) -> bool:
    without_ids = re.sub(r"\b[pm][0-9a-f]{6,10}\b", "", str(outcome["answer"]))
    return outcome["status"] == "answered" and bool(re.search(pattern, without_ids, re.IGNORECASE))


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask eval answers", description=__doc__)
    parser.add_argument("--part", choices=list(QUESTIONS), default="reported")
    part = parser.parse_args().part
    measures = ["right", "right, with its source", "says it is not there", "memory"]
    scores: dict[str, list[bool]] = {measure: [] for measure in measures}
    with tempfile.TemporaryDirectory() as folder:
        app = Path(folder)
        make_app(app)
        for number, question in enumerate(QUESTIONS[part]):
            outcome = ask(app, question.text, f"asker{number}")
            cited = [citation["file"] for citation in outcome["citations"]]
            print(f"  cites {cited}")
            is_right = says(outcome, question.answer)
            if question.source is None:
                scores["says it is not there"].append(is_right)
            else:
                scores["right"].append(is_right)
                scores["right, with its source"].append(is_right and question.source in cited)
        for number, recollection in enumerate(RECOLLECTIONS[part]):
            ask(app, recollection.told, f"teller{number}")
            scores["memory"].append(says(ask(app, recollection.asked, f"teller{number}"), recollection.answer))
    for name, results in scores.items():
        print(f"{name}: {sum(results)} of {len(results)}")


if __name__ == "__main__":
    main()
