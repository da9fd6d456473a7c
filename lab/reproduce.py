#!/usr/bin/env python3
"""Runs the commands that ci-triage prints against real runners and formatters. See docs/reproduce.md."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import installers

LAB = Path(__file__).resolve().parent
TABLE = tomllib.loads((LAB / "projects.toml").read_text())
RECORDINGS = LAB.parent / "fixtures/commands"
COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


@dataclass
class Project:
    step: str
    files: dict[str, str] = field(default_factory=dict)
    like: str | None = None
    setup: str = ""
    marks: list[str] = field(default_factory=lambda: ["fault-a", "fault-b"])
    fixes: bool = False
    unfixable: int = 0

    def all_files(self) -> dict[str, str]:
        return (Project(**TABLE["project"][self.like]).all_files() if self.like else {}) | self.files


class Checkout:
    """A project's files, under a path like a runner's."""

    def __init__(self, project: Project, scratch: Path, tools: Path) -> None:
        self.scratch, self.tools, self.root = scratch, tools, scratch / "work/shop/shop"
        for name, text in project.all_files().items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        if any(name.endswith(("js", "package.json")) for name in project.all_files()):
            (self.root / "node_modules").symlink_to(tools / "npm/node_modules")

    def run(self, script: str) -> tuple[int, str]:
        path = [self.tools / "python/bin", self.tools / "conda/bin", self.tools / "npm/node_modules/.bin"]
        variables = {name: value.format(tools=self.tools) for name, value in TABLE["variables"].items()}
        done = subprocess.run(
            ["bash", "-e", "-c", script],
            cwd=self.root,
            env=os.environ | variables | {"PATH": os.pathsep.join([*map(str, path), os.environ["PATH"]])},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
            check=False,
        )
        return done.returncode, COLOUR.sub("", done.stdout)

    def log(self, step: str) -> str:
        status, output = self.run(step)
        output = output.replace(str(self.scratch), "/home/runner").replace(str(self.tools), "/opt/hostedtoolcache")
        output = output.replace(str(Path.home()), "/home/runner")
        opening = f"##[group]Run {step.splitlines()[0]}\n{step.strip()}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n"
        return f"{opening}{output.rstrip()}\n##[error]Process completed with exit code {status}.\n"


def install(tools: Path) -> None:
    commands = installers.commands(TABLE["packages"], tools)
    for command in commands:
        subprocess.run(command, check=True)


def commands_for(log: str, key: str, binary: Path) -> list[str | None]:
    stamped = "".join(f"2026-03-02T09:00:00.1000000Z {line}\n" for line in log.splitlines())
    offline = os.environ | {"GITHUB_API_URL": "http://127.0.0.1:9"}
    report = subprocess.run(
        [binary, "-", "--format", "json"], input=stamped, env=offline, capture_output=True, text=True, check=False
    )
    return [problem[key] for problem in json.loads(report.stdout)["problems"]]


def faults_of_tests(project: Project, checkout: Checkout, commands: list[str | None]) -> list[str]:
    """Each command must fail with one test's mark and no other's, and each test must have its command."""
    faults, shown = [], []
    for command in commands:
        status, output = checkout.run(command or "echo no command")
        marks = [mark for mark in project.marks if mark in output]
        shown += marks
        if status == 0 or len(marks) != 1:
            faults.append(f"{command} exits {status} and shows {marks}:\n{output[-1500:]}")
    return faults or ([] if sorted(shown) == sorted(project.marks) else [f"the commands show {shown}"])


def faults_of_fixes(project: Project, checkout: Checkout, commands: list[str | None], binary: Path) -> list[str]:
    """After the commands, just the problems that had none must be left."""
    if commands.count(None) != project.unfixable or not any(commands):
        return [f"the commands are {commands}"]
    for command in set(filter(None, commands)):
        checkout.run(command)
    if not project.unfixable:
        status, output = checkout.run(project.step)
        return [f"the step still fails after {commands}:\n{output[-1500:]}"] if status else []
    left = commands_for(checkout.log(project.step), "fix_command", binary)
    return [] if left == [None] * project.unfixable else [f"{commands} leave {left}"]


def check(name: str, tools: Path, binary: Path) -> bool:
    project = Project(**TABLE["project"][name])
    key = "fix_command" if project.fixes else "reproduce"
    with tempfile.TemporaryDirectory() as scratch:
        checkout = Checkout(project, Path(scratch), tools)
        status, output = checkout.run(project.setup)
        log = checkout.log(project.step)
        commands = commands_for(log, key, binary)
        if status:
            faults = [f"its setup failed:\n{output}"]
        elif project.fixes:
            faults = faults_of_fixes(project, checkout, commands, binary)
        else:
            faults = faults_of_tests(project, checkout, commands)
    print("FAIL" if faults else "ok  ", name, *faults, *([log[-3000:]] if faults else []), flush=True)
    if not faults:
        (RECORDINGS / f"{name}.log").write_text(log)
        (RECORDINGS / f"{name}.json").write_text(json.dumps({key: commands}, indent=2, ensure_ascii=False) + "\n")
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", help="names from projects.toml (default: all)")
    parser.add_argument("--install", action="store_true", help="install the tools first")
    parser.add_argument("--tools", type=Path, default=LAB.parent / "target/runners", help="where they are installed")
    parser.add_argument("--binary", type=Path, default=LAB.parent / "target/debug/ci-triage")
    arguments = parser.parse_args()
    if unknown := set(arguments.projects) - set(TABLE["project"]):
        parser.error(f"projects.toml has no {', '.join(sorted(unknown))}")
    tools = arguments.tools.resolve()
    RECORDINGS.mkdir(exist_ok=True)
    if arguments.install:
        install(tools)
    results = [check(name, tools, arguments.binary.resolve()) for name in arguments.projects or TABLE["project"]]
    print(f"{sum(results)} of {len(results)} projects")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
