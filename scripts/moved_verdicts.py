#!/usr/bin/env python3
"""Shows each log for which two builds give different answers: `moved_verdicts.py OLD NEW FOLDER...`.

A folder with a `labels.jsonl` stands for the inputs that it lists; any other, for the logs and reports under it.
"""

import argparse
import difflib
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Nothing listens on the discard port.
ENVIRONMENT = {"GITHUB_API_URL": "http://127.0.0.1:9"}
FIELDS = "fingerprint,action,category,line,title"


def inputs(folder: Path) -> list[Path]:
    labels = folder / "labels.jsonl"
    if labels.exists():
        return [folder / json.loads(row)["file"] for row in labels.read_text().splitlines()]
    return sorted(path for path in folder.rglob("*") if path.suffix in (".log", ".xml"))


def answer(binary: Path, log: Path, fields: list[str]) -> list[str]:
    command = [str(binary.resolve()), "analyze", "--format", "json", str(log)]
    report = json.loads(subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=False).stdout or "{}")
    problems = (" ".join(str(problem[field])[:110] for field in fields) for problem in report.get("problems", []))
    return [f"verdict {report.get('verdict')}", *problems]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--fields", default=FIELDS, help=f"a problem's fields to compare; by default {FIELDS}")
    parser.add_argument("--lines", type=int, default=8, help="how many differences to show of one log")
    options = parser.parse_args()

    def differences(log: Path) -> list[str]:
        old, new = (answer(binary, log, options.fields.split(",")) for binary in (options.old, options.new))
        return [line for line in difflib.ndiff(old, new) if line[0] in "+-"]

    logs = [log for folder in options.folders for log in inputs(folder)]
    with ThreadPoolExecutor(2) as pool:
        moved = [(log, lines) for log, lines in zip(logs, pool.map(differences, logs), strict=True) if lines]
    for log, lines in moved:
        print(log, *lines[: options.lines], sep="\n  ")
    print(f"{len(moved)} of {len(logs)} moved")


if __name__ == "__main__":
    main()
