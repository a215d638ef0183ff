"""./dev test asan, ./dev test tsan"""

import os
import shutil
from pathlib import Path

from tools import build, debian, golang, paths, testing
from tools.shell import DevError, announce, attempt

PRESETS = ("asan", "tsan")
_SUITES = ("unit", "e2e")
# They test the tools, the package and the installed SDK, and run no sanitized program.
_LEFT_OUT = ("test/dev", "test/e2e/outside", "test/e2e/deploy/test_package.py")
# For each preset, the faults of test/sanitizers/planted and what their reports say.
_PLANTED = {
    "asan": {
        "use-after-free": "heap-use-after-free",
        "leak": "detected memory leaks",
        "overflow": "signed integer overflow",
    },
    "tsan": {"race": "data race"},
}


def check_reports(folder: Path) -> None:
    """Prints the reports in `folder`, and fails if there are any."""
    reports = sorted(folder.iterdir())
    for report in reports:
        announce(report.name)
        print(report.read_text(errors="replace"), flush=True)
    if reports:
        raise DevError(f"the sanitizers reported on {len(reports)} process(es); see {folder}")


def _check_planted_faults(preset: str, folder: Path) -> None:
    """Fails unless each leaves its report in `folder`, which is empty before and after."""
    announce("Checking that planted faults are reported")
    for fault, words in _PLANTED[preset].items():
        attempt([paths.BUILD / preset / "bin" / "hawser-planted-fault", fault])
        reports = list(folder.iterdir())
        if not any(words in report.read_text(errors="replace") for report in reports):
            raise DevError(f"the planted {fault} left no report of {words!r} in {folder}")
        for report in reports:
            report.unlink()


def _run_pytest(preset: str, args: list[str], *, skip_build: bool) -> bool:
    programs = paths.BUILD / preset / "bin"
    if not skip_build:
        for module, name in golang.EXAMPLES.items():
            golang.build(module / "example", programs / name)
    os.environ["HAWSER_BIN_DIR"] = str(programs)
    options = [f"--numprocesses={build.cores()}", "--dist=worksteal", "-m", "not unsanitized"]
    ignored = [f"--ignore={path}" for path in _LEFT_OUT]
    return testing.run_pytest([*options, *ignored, *args])


def test(preset: str, args: list[str], *, skip_build: bool) -> None:
    """Runs both suites or, after `unit` or `e2e`, one. The rest goes to ctest or to pytest."""
    suite = args.pop(0) if args and args[0] in _SUITES else None
    debian.install("build", "test", "sanitizers")
    if not skip_build:
        build.build(preset)
    # The programs know this folder; see test/sanitizers/options.cc.
    reports = paths.BUILD / preset / "reports"
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir(parents=True)
    _check_planted_faults(preset, reports)
    passed = True
    if suite != "e2e":
        passed &= testing.run_unit(args if suite else [], paths.BUILD / preset)
    if suite != "unit":
        passed &= _run_pytest(preset, args, skip_build=skip_build)
    check_reports(reports)
    if not passed:
        raise DevError("tests failed")
