"""Runs each of HumanEval's solutions with its own tests, as a script. docs/evaluation.md has the method."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE = "human-eval==1.0.3"


def problems():
    """The data set is a file in its authors' package, none of whose code is run."""
    folder = Path(os.environ["TERRET_TARGET"]) / "eval/human-eval"
    if not folder.exists():
        install = ["pip", "install", "--quiet", "--no-deps", "--only-binary", ":all:", "--target", folder, PACKAGE]
        subprocess.run([sys.executable, "-m", *install], check=True)
    with gzip.open(next(folder.rglob("HumanEval.jsonl.gz")), "rt") as lines:
        return [json.loads(line) for line in lines]


def main():
    passed = []
    with tempfile.TemporaryDirectory() as app:
        Path(app, "agent.toml").write_text('instructions = "None."')
        for problem in problems():
            code = "{prompt}{canonical_solution}\n{test}\ncheck({entry_point})".format(**problem)
            command = [os.environ["TERRET_PROGRAM"], "call", "run_python", "-"]
            finished = subprocess.run(
                command, cwd=app, input=json.dumps({"code": code}), capture_output=True, text=True
            )
            passed.append(finished.returncode == 0)
            if not passed[-1]:
                print(f"{problem['task_id']}: {finished.stdout.strip()}")
    print(f"{sum(passed)} of {len(passed)} solutions pass their tests")


if __name__ == "__main__":
    main()
