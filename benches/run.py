#!/usr/bin/env python3
"""Measure ci-triage beside ripgrep on the same files. Needs rg, hyperfine and GNU time; `gh` is used if present.

cargo build --release && benches/run.py target/release/ci-triage
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import inputs

RIPGREP = ["rg", "-aci", "error|fail|fatal|exception|panic"]
NO_API = "http://127.0.0.1:9"
# The usual 5,000 requests an hour fill only half of the larger store.
AMPLE_QUOTA = 100_000
STAND_IN_RUN = ["13400000030", "--repo", "pytorch/data"]


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    mebibytes: float
    output: str


class Bench:
    def __init__(self, binary: Path, folder: Path, shared: Path | None) -> None:
        self.binary, self.folder, self.shared = str(binary.resolve()), folder, shared
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GITHUB_API_URL": NO_API, "GH_TOKEN": "bench"}

    def use(self, command: list[str], **env: str) -> Usage:
        record = self.folder / "usage"
        timed = ["time", "--output", str(record), "--format", "%e %U %S %M", *command]
        done = subprocess.run(timed, env=self.env | env, cwd=self.folder, check=True, capture_output=True, text=True)
        seconds, user, system, kibibytes = map(float, record.read_text().split())
        return Usage(seconds, user + system, kibibytes / 1024, done.stdout)

    def beside_ripgrep(self, label: str, log: Path, runs: int) -> None:
        record = self.folder / "times.json"
        commands = [shlex.join([*program, str(log)]) for program in (RIPGREP, [self.binary])]
        options = ["--shell=none", "--warmup=3", f"--runs={runs}", f"--export-json={record}"]
        subprocess.run(["hyperfine", *options, *commands], env=self.env, check=True, capture_output=True)
        theirs, ours = (result["median"] for result in json.loads(record.read_text())["results"])
        print(f"{label}: {ours / theirs:.1f} times ripgrep ({ours * 1000:.0f} ms against {theirs * 1000:.0f} ms)")

    def long_logs(self) -> None:
        short, long = (inputs.write_long(self.folder / f"{size}.log", size, self.shared) for size in (50, 500))
        self.beside_ripgrep("50 MB log", short, 20)
        base = self.long_log([self.binary, str(short)])
        usages = {
            "a file": self.long_log([self.binary, str(long)]),
            "a pipe": self.long_log(["sh", "-c", 'cat "$1" | "$0" -', self.binary, str(long)]),
        }
        job = {"name": "build", "conclusion": "failure", "log_file": long.name}
        scenario = {"repo": "acme/widgets", "runs": [{"id": 1, "attempts": [{"jobs": [job]}]}]}
        if self.shared:
            with self.stand_in(scenario) as url:
                command = [self.binary, "1", "--repo", "acme/widgets", "--no-history"]
                usages["the API"] = self.long_log(command, GITHUB_API_URL=url)
        for source, usage in usages.items():
            ratio = usage.seconds / base.seconds
            print(f"500 MB log from {source}: {usage.mebibytes:.0f} MiB, {ratio:.1f} times the time of 50 MB")

    def long_log(self, command: list[str], **env: str) -> Usage:
        usage = self.use(command, COLUMNS="200", **env)
        if not any(line.lstrip().startswith(">") and inputs.CAUSE in line for line in usage.output.splitlines()):
            raise SystemExit(f"The cause was not found:\n{usage.output}")
        return usage

    def many_failed_tests(self) -> None:
        seconds = 0.0
        for tests in (10_000, 100_000):
            log = self.folder / f"{tests}-tests.log"
            log.write_text(inputs.failed_tests_log(tests))
            usage = self.use([self.binary, str(log)])
            growth = f", {usage.seconds / seconds:.1f} times the time of a tenth" if seconds else ""
            seconds = usage.seconds
            print(f"{tests} failed tests: {seconds:.2f} s, {usage.mebibytes:.0f} MiB{growth}")

    def archives(self) -> None:
        seconds = 0.0
        for jobs in (300, 3000):
            archive = inputs.write_archive(self.folder / f"{jobs}.zip", jobs)
            usage = self.use([self.binary, "--format", "json", str(archive)])
            clusters = len(json.loads(usage.output)["clusters"])
            if clusters != jobs // 10:
                raise SystemExit(f"{jobs} jobs gave {clusters} clusters")
            growth = f", {usage.seconds / seconds:.1f} times the time of 300" if seconds else ""
            seconds, cores = usage.seconds, usage.cpu_seconds / usage.seconds
            print(f"{jobs} failed jobs: {seconds:.2f} s, {cores:.1f} cores, {usage.mebibytes:.0f} MiB{growth}")

    def slow_api(self, shared: Path) -> None:
        scenario = json.loads((shared / "github/validate-binaries.json").read_text()) | {"latency_ms": 100}
        with self.stand_in(scenario) as url:
            ours = self.use([self.binary, *STAND_IN_RUN, "--no-history"], GITHUB_API_URL=url).seconds
            requests = api_requests(url)
            print(f"43-job run at 100 ms: {requests} API requests, {ours:.2f} s")
            if shutil.which("gh"):
                proxied = {"GH_HOST": "github.localhost", "HTTP_PROXY": url, "HTTPS_PROXY": url}
                quiet = {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"}
                theirs = self.use(["gh", "run", "view", *STAND_IN_RUN], **proxied, **quiet).seconds
                print(f"  {ours / theirs:.2f} of the time of `gh run view`, with its {api_requests(url) - requests}")

    def warm_store(self, sizes: tuple[int, int] = (100, 1000)) -> None:
        """Times count our own processor time only: the stand-in is far slower than we are."""
        commands = {"digest": ["digest"], "flaky": ["flaky"], "history": ["history", f"test_{inputs.FLAKY_TEST}"]}
        of_a_tenth: dict[str, float] = {}
        for runs in sizes:
            options = ["--repo", "acme/widgets", "--db", f"{runs}.db", "--format", "json"]
            print(f"A warm store of {runs * 100} jobs and {runs * 1000} failed tests:")
            with self.stand_in(inputs.red_branch(self.folder, runs) | {"quota": AMPLE_QUOTA}) as url:
                cold = self.use([self.binary, "digest", *options], GITHUB_API_URL=url)
                print(f"  to fill it, the first digest takes {cold.mebibytes:.0f} MiB")
                for _filling_then_warm in range(2):
                    usages = {
                        name: self.use([self.binary, *words, *options], GITHUB_API_URL=url)
                        for name, words in commands.items()
                    }
            for name, usage in usages.items():
                if f"test_{inputs.FLAKY_TEST}" not in usage.output:
                    raise SystemExit(f"`{name}` did not find the flaky test:\n{usage.output}")
                if gaps := json.loads(usage.output)["gaps"]:
                    raise SystemExit(f"The store was not warm for `{name}`: {gaps}")
                seconds = usage.cpu_seconds
                growth = f", {seconds / of_a_tenth[name]:.1f} times that of a tenth" if name in of_a_tenth else ""
                share = seconds / usages["digest"].cpu_seconds
                print(f"  {name}: {seconds:.2f} s, {usage.mebibytes:.0f} MiB, {share:.2f} of the digest's time{growth}")
                of_a_tenth[name] = seconds

    def quota(self) -> None:
        with self.stand_in(inputs.usual_month(self.folder, 1000) | {"quota": 1000}) as url:
            for command in ("digest", "flaky"):
                options = ["--repo", "acme/widgets", "--db", "month.db", "--format", "json"]
                before = api_requests(url)
                gaps = json.loads(self.use([self.binary, command, *options], GITHUB_API_URL=url).output)["gaps"]
                print(f"A month of 1,000 runs, {command}: {api_requests(url) - before} API requests, {len(gaps)} gaps")

    @contextmanager
    def stand_in(self, scenario: object) -> Iterator[str]:
        path = self.folder / "scenario.json"
        path.write_text(json.dumps(scenario))
        command = [sys.executable, "-u", f"{self.shared}/github/fake_github.py", str(path)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield next(iter(server.stdout or [])).strip()
            finally:
                server.terminate()


def api_requests(url: str) -> int:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/_fake/state") as state:
        return sum(request["host"] == "api" for request in json.load(state)["journal"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the corpus and the stand-in for GitHub")
    options = parser.parse_args()
    shared = options.shared.resolve() if (options.shared / "corpus").is_dir() else None
    print("Input:", "the shared corpus" if shared else "made up, and the API is not measured")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.binary, Path(folder), shared)
        bench.beside_ripgrep("Median log", inputs.median_log(bench.folder, shared), 200)
        bench.long_logs()
        bench.many_failed_tests()
        bench.archives()
        if shared:
            bench.slow_api(shared)
            bench.warm_store()
            bench.quota()


if __name__ == "__main__":
    main()
