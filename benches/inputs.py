"""The benchmark's input: real logs where the shared corpus is present, and made-up ones where it is not."""

import itertools
import json
import random
import subprocess
import sys
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

STAMP = "2025-02-19T21:52:53.1234567Z "
CAUSE = "src/ring.c:41:9: error: 'capacity' undeclared (first use in this function)"
FLAKY_TEST = "lock"
TEMPLATES = (
    "   Compiling {a}-{b} v0.{n}.1",
    "tests/test_{a}.py::test_{b}_reports_an_error PASSED [ {n}%]",
    "\x1b[32m✓\x1b[0m {a} keeps its {b} ({n} ms)",
    "Get:{n} http://mirror.example/pool/main lib{a}-{b} amd64 [{n} kB]",
    "src/{a}/{b}.c:{n}:5: warning: unused variable '{b}' [-Wunused-variable]",
    "[{n}/99] Building C object src/CMakeFiles/{a}.dir/{b}.c.o",
    "  inflating: build/{a}/include/{b}/{a}_{n}.h",
)
NAMES = [first + second for first in ("ring", "jar", "shelf", "lid", "crate") for second in ("", "map", "list", "pool")]


def job_log(size: int, cause: str = CAUSE) -> str:
    """One failed step of about `size` bytes."""
    chance = random.Random(size)
    lines, length = ["##[group]Run ./ci.sh", "##[endgroup]"], 0
    while length < size:
        a, b = chance.sample(NAMES, 2)
        lines.append(chance.choice(TEMPLATES).format(a=a, b=b, n=chance.randrange(100)))
        length += len(STAMP) + len(lines[-1]) + 1
    lines += [cause, "##[error]Process completed with exit code 1."]
    return "".join(f"{STAMP}{line}\n" for line in lines)


def failed_tests_log(tests: int) -> str:
    """A run of pytest in which every test fails."""
    lines = ["##[group]Run pytest", "##[endgroup]", "===== test session starts =====", "===== FAILURES ====="]
    for n in range(tests):
        lines += [f"_____ test_row_{n} _____", "", f"    def test_row_{n}():", f">       assert rows() == {n}"]
        lines += [f"E       assert -1 == {n}", "", f"tests/test_rows.py:{n + 1}: AssertionError"]
    lines.append("===== short test summary info =====")
    lines += [f"FAILED tests/test_rows.py::test_row_{n} - assert -1 == {n}" for n in range(tests)]
    lines += [f"===== {tests} failed in 9.00s =====", "##[error]Process completed with exit code 1."]
    return "".join(f"{STAMP}{line}\n" for line in lines)


def write_long(path: Path, megabytes: int, shared: Path | None) -> Path:
    if shared:
        command = [sys.executable, str(shared / "eval/long_log.py"), str(path), str(megabytes)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return path
    lines = job_log(1_000_000).splitlines(keepends=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines([*lines[:2], *["".join(lines[2:-2])] * megabytes, *lines[-2:]])
    return path


def median_log(folder: Path, shared: Path | None) -> Path:
    if shared:
        root = shared / "corpus/actions"
        rows = map(json.loads, (root / "labels.jsonl").read_text().splitlines())
        failed = [root / row["file"] for row in rows if row["format"] == "gha-raw" and not row.get("passed")]
        return Path(sorted(failed, key=lambda path: path.stat().st_size)[len(failed) // 2])
    (folder / "median.log").write_text(job_log(67_000), encoding="utf-8")
    return folder / "median.log"


def write_archive(path: Path, jobs: int) -> Path:
    """A run's zip of failed jobs, with one cause for every ten."""
    template = job_log(67_000, "CAUSE")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for job in range(jobs):
            name = "".join(chr(ord("a") + int(digit)) for digit in f"{job // 10:03}")
            cause = f"src/{name}.c:41:9: error: 'size_{name}' undeclared (first use in this function)"
            archive.writestr(f"{job}_build ({name}, 3.{job % 10}).txt", template.replace("CAUSE", cause))
    return path


def failed_tests(names: list[str]) -> str:
    lines = [f"FAILED tests/test_{name}.py::test_{name} - KeyError: 'size'" for name in names]
    lines = ["##[group]Run pytest", "##[endgroup]", "=== short test summary info ===", *lines]
    lines += [f"=== {len(names)} failed, 9000 passed in 61.20s ===", "##[error]Process completed with exit code 1."]
    return "".join(f"{STAMP}{line}\n" for line in lines)


def branch(attempts: list[list[list[dict[str, str]]]]) -> dict[str, object]:
    """A scenario for the stand-in, from the jobs of each attempt of each run. There is a run every half hour."""

    def with_log(job: dict[str, str]) -> dict[str, object]:
        """A passing job without a log would be a gap."""
        return {**job} if "log_file" in job else {**job, "log": ["9000 passed in 61.20s"]}

    def run(number: int, jobs: list[list[dict[str, str]]]) -> dict[str, object]:
        created = datetime(2025, 3, 1) + timedelta(minutes=30 * number)
        where = {"head_branch": "main", "head_sha": f"{number:07x}".ljust(40, "c")}
        return {
            "id": number,
            "created_at": f"{created.isoformat()}Z",
            "attempts": [{"jobs": [with_log(job) for job in it]} for it in jobs],
        } | where

    runs = [run(number, jobs) for number, jobs in enumerate(attempts, 1)]
    return {"repo": "acme/widgets", "now": "2025-04-01T00:00:00Z", "runs": runs}


def failed_job(folder: Path, name: str, tests: list[str]) -> dict[str, str]:
    log = folder / f"{tests[0]}-{len(tests)}.log"
    log.write_text(failed_tests(tests), encoding="utf-8")
    return {"name": name, "conclusion": "failure", "log_file": log.name}


def red_branch(folder: Path, runs: int) -> dict[str, object]:
    """Each run has 100 jobs and 1,000 failed tests. In every seventh, one more test fails, and nobody re-runs it."""
    names = ["".join(letters) for letters in itertools.product("abcdefghij", repeat=3)]
    red = [failed_job(folder, f"unit ({shard})", [f"unit_{it}" for it in names[shard::4]]) for shard in range(4)]
    passed = [{"name": f"test (shard {job // 5}, 3.{job % 5})"} for job in range(95)]
    flaky = failed_job(folder, "database", [FLAKY_TEST])
    return branch([[[*red, *passed, flaky if run % 7 == 3 else {"name": "database"}]] for run in range(runs)])


def usual_month(folder: Path, runs: int) -> dict[str, object]:
    """Of every 20 runs of 10 jobs, two are red with two failed jobs each, and one has a flake that is re-run."""
    passed = [{"name": f"test ({leg})"} for leg in range(10)]
    flaky = failed_job(folder, "test (0)", [FLAKY_TEST])
    broken = [failed_job(folder, f"test ({leg})", ["parser"]) for leg in range(2)]
    kinds = {3: [[flaky, *passed[1:]], passed[:1]], 10: [[*broken, *passed[2:]]], 11: [[*broken, *passed[2:]]]}
    return branch([kinds.get(run % 20, [passed]) for run in range(runs)])
