#!/usr/bin/env python3
"""Records what real clients print when a server fails them. See docs/fault-lab.md."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import certificates
import installers
from trial import LAB, table


def install(tools: Path) -> None:
    commands: list[list[str | Path]] = [
        *installers.commands(table()["packages"], tools),
        ["ln", "--symbolic", "--force", shutil.which("rustup") or "rustup", tools / "rustup"],
    ]
    for command in commands:
        subprocess.run(command, check=True)


def record(name: str, tools: Path, certificate_folder: Path) -> int:
    trial = [sys.executable, "-B", str(LAB / "trial.py"), name, str(tools), str(certificate_folder)]
    return subprocess.run(["nice", "unshare", "--net", "--mount", *trial], check=False).returncode


def main() -> int:
    known = list(table()["client"])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", nargs="*", help="names from clients.toml (default: all)")
    parser.add_argument("--install", action="store_true", help="install the clients first")
    parser.add_argument("--tools", type=Path, default=LAB.parent / "target/lab", help="where the clients are installed")
    parser.add_argument("--jobs", type=int, default=12, help="how many clients run at once")
    arguments = parser.parse_args()
    if unknown := set(arguments.clients) - set(known):
        parser.error(f"clients.toml has no {', '.join(sorted(unknown))}")
    tools = arguments.tools.resolve()
    if arguments.install:
        install(tools)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        certificates.make(Path(folder))
        return int(any(list(pool.map(lambda name: record(name, tools, Path(folder)), arguments.clients or known))))


if __name__ == "__main__":
    sys.exit(main())
