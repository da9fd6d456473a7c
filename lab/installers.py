"""The commands that install a lab's tools."""

import sys
from pathlib import Path


def commands(packages: dict[str, list[str]], tools: Path) -> list[list[str | Path]]:
    return [
        ["apt-get", "install", "--yes", "--no-install-recommends", *packages["apt"]],
        ["micromamba", "create", "--yes", "--prefix", tools / "conda", "--channel", "conda-forge", *packages["conda"]],
        [sys.executable, "-m", "venv", tools / "python"],
        [tools / "python/bin/pip", "install", *packages["pypi"]],
        ["npm", "install", "--ignore-scripts", "--prefix", tools / "npm", *packages["npm"]],
    ]
