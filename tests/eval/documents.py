"""Measures the search of documents on SciFact, through `terret index` and `terret search`.

The claims are parted by their abstracts' ids, so that no abstract is in both the tuning part and the reported one.
"""

import argparse
import gzip
import json
import math
import os
import subprocess
from pathlib import Path
from statistics import mean, stdev

PROGRAM = os.environ["TERRET_PROGRAM"]
DATA = Path(os.environ.get("TERRET_EVAL_DATA", "../shared/data"))
# It is kept, so that a second run does not embed the abstracts again.
APP = Path(os.environ["TERRET_TARGET"]) / "eval" / "scifact"
DEPTH = 10
# An abstract has several passages, so more than ten are needed for ten abstracts.
PASSAGES = 40


def write_app(documents: list[dict[str, str]]) -> None:
    (APP / "abstracts").mkdir(parents=True, exist_ok=True)
    (APP / "agent.toml").write_text('instructions = "You check claims."\n[documents.abstracts]\nfolder = "abstracts"\n')
    for document in documents:
        file = APP / "abstracts" / f"{document['id']}.md"
        if not file.exists():
            file.write_text(f"# {document['title']}\n\n{document['text']}\n", encoding="utf-8")


def is_in(part: str, relevant: list[str]) -> bool:
    remainder = 0 if part == "tuning" else 1
    return all(int(abstract) % 2 == remainder for abstract in relevant)


def rankings(claims: list[str]) -> list[list[str]]:
    command = [PROGRAM, "--app", str(APP), "search", "--limit", str(PASSAGES)]
    output = subprocess.run(command, input="\n".join(claims), stdout=subprocess.PIPE, encoding="utf-8", check=True)
    found = [json.loads(line)["passages"] for line in output.stdout.rstrip("\n").split("\n")]
    return [list(dict.fromkeys(Path(passage["file"]).stem for passage in passages))[:DEPTH] for passages in found]


def ndcg(ranking: list[str], relevant: list[str]) -> float:
    gain = sum(1 / math.log2(place + 2) for place, abstract in enumerate(ranking) if abstract in relevant)
    return gain / sum(1 / math.log2(place + 2) for place in range(min(len(relevant), DEPTH)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask eval documents", description=__doc__)
    parser.add_argument("--part", choices=["tuning", "reported"], default="reported")
    part = parser.parse_args().part
    data = json.loads(gzip.decompress((DATA / "scifact.json.gz").read_bytes()))
    write_app(data["documents"])
    report = json.loads(subprocess.check_output([PROGRAM, "--app", str(APP), "index", "--json"]))
    print(f"{report['files']} abstracts in {report['passages']} passages. {report.get('note', '')}")
    queries = [(claim, relevant) for claim, relevant in data["queries"] if is_in(part, relevant)]
    found = rankings([claim for claim, _ in queries])
    scores = [ndcg(ranking, relevant) for ranking, (_, relevant) in zip(found, queries, strict=True)]
    error = stdev(scores) / math.sqrt(len(scores))
    print(f"nDCG@{DEPTH} on {len(scores)} claims of the {part} part: {mean(scores):.3f} (standard error {error:.3f})")


if __name__ == "__main__":
    main()
