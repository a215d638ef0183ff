"""./dev test"""

import itertools
import os
import subprocess
from pathlib import Path

from tools import build, debian, golang, paths, programs, venv
from tools.shell import DevError, announce, attempt

SUITES = ("unit", "go", "e2e", "full", "upstream")
# Leaves a command no network but a loopback of its own.
_WITHOUT_NETWORK = ("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent")


def run_unit(args: list[str], folder: Path = paths.DEV_BUILD) -> bool:
    announce("Running the GoogleTest suites")
    options = ["--output-on-failure", "--no-tests=error", f"-j{build.cores()}"]
    return attempt(["ctest", "--test-dir", folder, *options, *args])


def run_pytest(args: list[str]) -> bool:
    python = venv.python()
    for bundle in (programs.CONTROL_PLANE, programs.HELM, programs.PROMETHEUS):
        programs.find(bundle)
    announce("Running the pytest suites")
    sandbox = _WITHOUT_NETWORK if "--upstream" in args else ()
    return attempt([*sandbox, python, "-m", "pytest", *args], env=venv.environment())


def run_upstream(args: list[str], *, skip_build: bool) -> bool:
    """Leading arguments may name the modules to build and test. The rest go to pytest."""
    known = golang.upstream_modules()
    named = list(itertools.takewhile(known.__contains__, args))
    if not skip_build:
        for module in named or known:
            golang.build_upstream(module)
    folders = [str(golang.UPSTREAM / module) for module in named]
    return run_pytest(["--upstream", *folders, *args[len(named) :]])


def _commit() -> str:
    head = ["git", "-C", str(paths.ROOT), "rev-parse", "HEAD"]
    done = subprocess.run(head, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else "unknown"


def test(suite: str | None, args: list[str], *, skip_build: bool) -> None:
    """Runs one of SUITES or, with no suite, all that is not marked as long."""
    debian.install("build", "test")
    if not skip_build and suite != "go":
        build.build("dev")
        if suite != "unit":
            golang.build_examples()
    if suite == "unit":
        passed = run_unit(args)
    elif suite == "go":
        passed = golang.test()
    elif suite == "upstream":
        passed = run_upstream(args, skip_build=skip_build)
    elif suite == "e2e":
        passed = run_pytest(args)
    else:
        # The tests mostly wait, so there can be more workers than cores.
        options = [f"--numprocesses={min(build.cores() + 1, 8)}", "--dist=worksteal"]
        if suite == "full":
            options.append("--full")
        elif os.environ.get("CI"):
            options.append(f"--full-sample={_commit()}")
        passed = all([run_unit([]), golang.test(), run_pytest([*options, *args])])
    if not passed:
        raise DevError("tests failed")
