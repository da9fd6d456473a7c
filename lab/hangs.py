"""hangs.py [NAME...]: runs the projects of hangs.toml with real test runners, and writes fixtures/hangs/.

Each is stopped as GitHub stops a job: a line without its newline arrives only then. Time is stretched to ten minutes.
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LIMIT = 600
START = datetime.fromisoformat("2025-03-01T23:55:00")


def record(case: dict[str, Any], folder: Path) -> tuple[list[tuple[float, str]], int | None]:
    """The lines with their times, and the exit code. A run is stopped once it is quiet, or has printed enough."""
    lines: list[tuple[float, str]] = []
    began = time.monotonic()
    child = subprocess.Popen(
        ["bash", "-c", case["run"]],
        cwd=folder,
        env={**os.environ, "CI": "true", "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )

    def read() -> None:
        for line in child.stdout or []:
            lines.append((time.monotonic() - began, line.decode(errors="replace").removesuffix("\n")))

    reader = threading.Thread(target=read)
    reader.start()
    while child.poll() is None and len(lines) < case.get("lines", 300):
        if time.monotonic() - began - (lines[-1][0] if lines else 20) > case.get("quiet", 20):
            break
        time.sleep(0.05)
    code = child.poll()
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    ended = time.monotonic() - began
    reader.join()
    return [(min(at / ended, 1) * LIMIT, text) for at, text in lines], code


def write(name: str, case: dict[str, Any], files: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory(dir=os.environ.get("HANGS_FOLDER")) as folder:
        for path, text in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(text)
        subprocess.run(["bash", "-ec", case.get("build", "")], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        output, code = record(case, Path(folder))
    ending = "The operation was canceled." if code is None else f"Process completed with exit code {code}."
    opening = ["Current runner version: '2.331.0'", f"##[group]Run {case['run']}", case["run"]]
    lines = [(0.0, text) for text in [*opening, "shell: /usr/bin/bash -e {0}", "##[endgroup]"]]
    lines += [*output, (LIMIT, f"##[error]{ending}"), (LIMIT, "Cleaning up orphan processes")]
    log = "".join(f"{START + timedelta(seconds=at):%Y-%m-%dT%H:%M:%S.%f}0Z {text}\n" for at, text in lines)
    log = log.replace(folder, "/home/runner/work/shop/shop").replace(str(Path(folder).parent), "/opt/tools")
    (ROOT / f"fixtures/hangs/{name}.log").write_text(log.replace(sys.base_prefix, "/opt/hostedtoolcache/Python"))


if __name__ == "__main__":
    lab = tomllib.loads((ROOT / "lab/hangs.toml").read_text())
    for wanted in sys.argv[1:] or lab["case"]:
        write(wanted, lab["case"][wanted], lab["project"][lab["case"][wanted]["project"]])
