"""The Python environment of the tests, the linters, the demo and the benchmark."""

import hashlib
import os
import sys
from pathlib import Path

from tools import paths
from tools.shell import announce, locked, run

REQUIREMENTS = paths.PACKAGE_LISTS / "requirements.txt"


def python(*only: str) -> Path:
    """Returns the environment's interpreter, with the pinned packages installed.

    With `only`, those packages and what they depend on are enough.
    """
    folder = paths.cache() / "venv"
    interpreter = folder / "bin" / "python"
    pins = hashlib.sha256(REQUIREMENTS.read_bytes()).hexdigest()
    stamp = folder / "installed.txt"
    everything, part = f"{pins} *", f"{pins} {' '.join(only)}"
    with locked(paths.cache() / "venv.lock"):
        if not interpreter.exists() or not (folder / "bin" / "pip").exists():
            run([sys.executable, "-m", "venv", "--clear", folder])
        installed = stamp.read_text().splitlines() if stamp.exists() else []
        if everything not in installed and part not in installed:
            announce("Installing Python packages")
            what = ["--constraint", str(REQUIREMENTS), *only] if only else ["-r", str(REQUIREMENTS)]
            run([interpreter, "-m", "pip", "install", "-q", "--disable-pip-version-check", *what])
            current = [line for line in installed if line.startswith(pins)]
            stamp.write_text("\n".join([*current, part if only else everything]))
    return interpreter


def environment() -> dict[str, str]:
    """Returns the variables under which `tools` and the packages in test/ can be imported."""
    return {**os.environ, "PYTHONPATH": f"{paths.ROOT}{os.pathsep}{paths.ROOT / 'test'}"}
