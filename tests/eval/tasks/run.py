"""Gives tasks to a harness and a real model, and counts the right answers. docs/evaluation.md has the method."""

import argparse
import csv
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

import harnesses
from domains import PARTS
from stage import Stage

TARGET = Path(os.environ["TERRET_TARGET"])
RESULTS = TARGET / "eval/tasks"


def arguments():
    parser = argparse.ArgumentParser("cargo xtask eval tasks", description=__doc__)
    parser.add_argument("names", nargs="*", default=["report"], help="a part, a domain, or tasks such as 'shop.re*'")
    parser.add_argument("--harness", choices=harnesses.NAMES, default="terret")
    parser.add_argument("--model", default="http://127.0.0.1:8089/v1", help="the URL of a llama.cpp server")
    parser.add_argument("--again", action="store_true", help="also run the tasks that have a result")
    parser.add_argument("--at-once", type=int, default=1, help="how many domains run side by side")
    parser.add_argument("--list", action="store_true", help="print the tasks and their answers, and run none")
    parser.add_argument("--scores", action="store_true", help="print every harness's results so far, and run none")
    parser.add_argument("--csv", action="store_true", help="print each result so far as a row, and run none")
    return parser.parse_args()


def chosen(patterns):
    """By domain, the names of its tasks that match."""
    found, unused = {}, set(patterns)
    for part, domains in PARTS.items():
        for domain in domains:
            for name in domain().tasks():
                labels = [part, domain.name(), f"{domain.name()}.{name}"]
                if matched := {pattern for pattern in patterns for label in labels if fnmatch(label, pattern)}:
                    found.setdefault(domain, []).append(name)
                    unused -= matched
    if unused:
        sys.exit(f"no task matches `{unused.pop()}`\n  --list '*' names them all")
    return found


def folder_of(harness, domain, name):
    return RESULTS / harness / f"{domain.name()}.{name}"


def result_of(harness, domain, name):
    file = folder_of(harness, domain, name) / "result.json"
    return json.loads(file.read_text()) if file.exists() else None


def attempt(harness, domain, name, model_url):
    world, folder = domain(), folder_of(harness, domain, name)
    task = world.tasks()[name]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with Stage(world, model_url) as stage:
        answer = harnesses.attempt(harness, task, stage, folder, TARGET)
        stage.shutdown()
    if stage.outage:
        sys.exit(f"cannot reach the model at {model_url} ({stage.outage})\n  start llama-server there, or pass --model")
    result = {
        "right": task.expected.is_met_by(answer) and sorted(world.changes) == sorted(task.changes),
        "requests": len(stage.exchanges),
        "input": stage.tokens("input"),
        "output": stage.tokens("output"),
        "answer": answer,
        "expected": repr(task.expected),
        "changes": world.changes,
        "calls": stage.calls,
    }
    (folder / "transcript.txt").write_text(transcript(stage.exchanges))
    # Written last, so that an attempt which was interrupted is made again.
    (folder / "result.json").write_text(json.dumps(result, indent=1))
    verdict = "right" if result["right"] else "WRONG"
    print(f"{verdict} {folder.name}: {result['requests']} requests, {result['output']} tokens written", flush=True)


def transcript(exchanges):
    """Each reply, after the messages that its request had and no earlier one did."""
    parts, seen = [], set()
    for exchange in exchanges:
        for place, message in enumerate(exchange["messages"]):
            content = message.get("content") or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
            if (place, text) not in seen:
                seen.add((place, text))
                parts.append(f"[{message['role']}]\n{text}")
        seen.add((len(exchange["messages"]), exchange["reply"]))
        parts.append(f"[reply: {exchange['input']} tokens read, {exchange['output']} written]\n{exchange['reply']}")
    return "\n\n".join(parts) + "\n"


def print_score(harness, tasks):
    results = [result_of(harness, domain, name) for domain, names in tasks.items() for name in names]
    if results := [result for result in results if result]:
        right, requests, read, written = (
            sum(result[key] for result in results) for key in ("right", "requests", "input", "output")
        )
        print(f"{harness}: {right} of {len(results)} right; {requests} requests, {read} tokens read, {written} written")


def print_rows(tasks):
    columns = ["right", "requests", "input", "output"]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["harness", "task", *columns])
    for harness in harnesses.NAMES:
        for domain, names in tasks.items():
            for name in names:
                if result := result_of(harness, domain, name):
                    writer.writerow([harness, f"{domain.name()}.{name}", *(int(result[key]) for key in columns)])


def main():
    options = arguments()
    tasks = chosen(options.names)

    def run_domain(domain):
        for name in tasks[domain]:
            if options.again or not result_of(options.harness, domain, name):
                attempt(options.harness, domain, name, options.model)

    if options.list:
        for domain, names in tasks.items():
            for name in names:
                task = domain().tasks()[name]
                expected = task.changes or getattr(task.expected, "value", "a refusal")
                print(f"{domain.name()}.{name} ({task.kind}): {task.request} → {expected}")
    elif options.csv:
        print_rows(tasks)
    elif options.scores:
        for harness in harnesses.NAMES:
            print_score(harness, tasks)
    else:
        harnesses.install(options.harness, TARGET)
        # A domain's tasks stay in order, so that the server can keep the start of their prompt.
        with ThreadPoolExecutor(options.at_once) as pool:
            list(pool.map(run_domain, tasks))
        print_score(options.harness, tasks)
        print(f"transcripts are in {RESULTS / options.harness}")


if __name__ == "__main__":
    main()
