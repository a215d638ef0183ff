"""./dev test"""

import os
import subprocess

from tools import build, debian, paths, programs, venv
from tools.shell import DevError, announce, attempt


def run_unit(args: list[str]) -> bool:
    announce("Running the GoogleTest suites")
    options = ["--output-on-failure", "--no-tests=error", f"-j{build.cores()}"]
    return attempt(["ctest", "--test-dir", paths.DEV_BUILD, *options, *args])


def run_pytest(args: list[str]) -> bool:
    python = venv.python()
    for bundle in (programs.CONTROL_PLANE, programs.HELM, programs.PROMETHEUS):
        programs.find(bundle)
    announce("Running the pytest suites")
    return attempt([python, "-m", "pytest", *args], env=venv.environment())


def _commit() -> str:
    head = ["git", "-C", str(paths.ROOT), "rev-parse", "HEAD"]
    done = subprocess.run(head, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else "unknown"


def test(suite: str | None, args: list[str], *, skip_build: bool) -> None:
    """Runs "unit", "e2e", "full" or, with no suite, all that is not marked as long."""
    debian.install("build", "test")
    if not skip_build:
        build.build("dev")
    if suite == "unit":
        passed = run_unit(args)
    elif suite == "e2e":
        passed = run_pytest(args)
    else:
        # The tests mostly wait, so there can be more workers than cores.
        options = [f"--numprocesses={min(build.cores() + 1, 8)}", "--dist=worksteal"]
        if suite == "full":
            options.append("--full")
        elif os.environ.get("CI"):
            options.append(f"--full-sample={_commit()}")
        passed = all([run_unit([]), run_pytest([*options, *args])])
    if not passed:
        raise DevError("tests failed")
