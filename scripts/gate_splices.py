#!/usr/bin/env python3
"""How often does the gate open for a real error that shares a step with a proven flaky test?

    CI_TRIAGE=target/release/ci-triage scripts/gate_splices.py ../shared ../shared/corpus/actions --misses

Each host is a labelled log of failed tests, which is made flaky: it fails on the base and passes on a re-run. Pull
requests then have it with another project's error spliced in, as `eval/splice.py` does it. The config lets any work be
skipped, so that only the account of the log's lines can close the gate. A host counts only if it passes unspliced.
"""

import argparse
import importlib
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from types import ModuleType
from typing import Any

Lines = tuple[str, ...]

CONFIG = {"*": {".github/ci-triage.toml": "[gate]\nmay_skip = ['*']\n"}}


def opens(stage: ModuleType, url: str, run: int, home: str) -> bool:
    binary = Path(os.environ.get("CI_TRIAGE", "target/release/ci-triage")).resolve()
    env = {"HOME": home, "GITHUB_API_URL": url, "GITHUB_TOKEN": "stand-in-token-0123456789"}
    command = [str(binary), "gate", str(run), "--job-id", str(run), "--repo", stage.REPO, "--format", "json"]
    done = subprocess.run(command, cwd=home, env=env, capture_output=True, timeout=120, check=False)
    answer = json.loads(done.stdout)
    if done.returncode > 1 or answer["gaps"]:
        sys.exit(f"the gate could not read the run: {answer['gaps']}")
    return done.returncode == 0


def gates(splice: ModuleType, flake: Lines, green: Lines, heads: list[Lines]) -> list[bool]:
    """Whether the gate opens for each head, as a pull request whose run is in progress."""
    stage = splice.stage
    passed = stage.one_job(2, splice.write(stage.TMP / "2.log", green, splice.BASE_TIME), 9, "success")
    flaked = stage.one_job(1, splice.write(stage.TMP / "1.log", flake, splice.BASE_TIME), 8)
    flaked["attempts"].extend(passed["attempts"])
    runs, pulls = [flaked, passed], []
    for number, lines in enumerate(heads, 3):
        branch, sha = f"topic-{number}", f"{number:040}"
        log = splice.write(stage.TMP / f"{number}.log", lines, splice.PULL_TIME)
        run = stage.one_job(number, log, 10, event="pull_request", head_branch=branch, head_sha=sha)
        run["attempts"][0]["jobs"].append({"name": "gate", "id": number, "status": "in_progress"})
        runs.append(run)
        pulls.append({"number": number, "head_ref": branch, "head_sha": sha, "files": ["NOTICE"]})
    with stage.server(*runs, pulls=pulls, contents=CONFIG) as github, tempfile.TemporaryDirectory() as home:
        return [opens(stage, github.url, run["id"], home) for run in runs[2:]]


def has_only_tests(report: dict[str, Any]) -> bool:
    return bool(report["problems"]) and all(problem["test"] for problem in report["problems"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds eval/splice.py")
    parser.add_argument("folder", type=Path, help="a labelled set of Actions logs")
    parser.add_argument("--donors", type=int, default=3, help="how many errors go into each host, at three places each")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="name each wrong answer")
    parser.add_argument("--keep", type=Path, help="save each wrong answer's log in this folder")
    options = parser.parse_args()
    sys.path.append(str(options.shared / "eval"))
    splice = importlib.import_module("splice")
    chance, tally = random.Random(options.seed), splice.Tally(options.misses, options.keep)
    bugs = [log for log in splice.load(options.folder) if log.action == "fix" and log.cause_lines()]
    counts: Counter[str] = Counter()
    for host in (log for log in bugs if has_only_tests(splice.analyze(log.lines))):
        donors = list(dict.fromkeys(splice.pick_donor(host, bugs, chance) for _ in range(options.donors)))
        splices = [(donor, index) for donor in donors for index in (host.start, host.causes[0], host.end)]
        heads = [host.spliced(index, donor) for donor, index in splices]
        green = (*host.lines[: host.start], "Cleaning up orphan processes")
        control, *opened = gates(splice, host.lines, green, [splice.varied(host.lines, chance), *heads])
        counts.update(hosts=1, controls=control, splices=len(heads) * control, opened=sum(opened) * control)
        if not control:
            tally.miss(f"control.{host.name}", host.lines, "closed")
        for (donor, index), lines, is_open in zip(splices, heads, opened, strict=True):
            if is_open:
                tally.miss(f"{host.name}.{donor.name}.{index}", lines, donor.cause_lines()[0])
    print(f"rightly open for the flake alone: {counts['controls']} of {counts['hosts']}")
    share = counts["opened"] / max(counts["splices"], 1)
    print(f"WRONGLY open for an error beside it: {counts['opened']} of {counts['splices']} ({share:.1%})")


if __name__ == "__main__":
    main()
