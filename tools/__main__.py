"""Builds, tests and shows Hawser. Each command installs what it lacks.

./dev demo [--keep]          run the main job against a real API server, step by step
./dev test [--no-build]      the GoogleTest, Go and pytest suites
./dev test full              the same, with the long tests
./dev test unit [ARG...]     only GoogleTest; the arguments go to ctest
./dev test e2e [ARG...]      only pytest; the arguments go to it
./dev test go                only the Go tests
./dev test faults [ARG...]   30 minutes of real faults; see ./dev test faults --help
./dev test upstream [MODULE...] [ARG...]
                             compare with upstream's Go code; see test/upstream/README.md
./dev test asan|tsan [unit|e2e] [ARG...]
                             GoogleTest and pytest, under the sanitizers
./dev fuzz [TARGET...]       libFuzzer on our parsers; see ./dev fuzz --help
./dev lint [PATH...]         every formatter and linter; --fix applies what they can,
                             --no-tidy leaves out clang-tidy
./dev build [TARGET...]      optimised programs, in build/bin
./dev bench [ARG...]         the benchmark; see ./dev bench --help
./dev generate               bring the SDKs' generated code in line with proto/
./dev package                a Debian package, in build/packages
./dev manifests              render deploy/manifests from the chart
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from tools import (
    build,
    fuzz,
    golang,
    lint,
    manifests,
    package,
    paths,
    programs,
    sanitizers,
    testing,
    venv,
)
from tools.lint import protocol
from tools.shell import DevError


def _take(args: list[str], switch: str) -> bool:
    """Removes a switch from `args`, and returns whether it was there."""
    present = switch in args
    args[:] = [arg for arg in args if arg != switch]
    return present


def _become(module: str, args: list[str], *packages: str) -> None:
    """Hands this process to a module that runs on the test harness, and needs these besides."""
    python = venv.python("cryptography", "PyYAML", *packages)
    programs.find(programs.CONTROL_PLANE)
    os.execve(python, [str(python), "-P", "-m", module, *args], venv.environment())


def _demo(args: list[str]) -> None:
    if not _take(args, "--no-build") and "--help" not in args:
        build.build("dev", "hawser", "hawser-local", "hawserctl")
    _become("demo", args)


def _bench(args: list[str]) -> None:
    if "HAWSER_BIN_DIR" not in os.environ and "--help" not in args:
        build.build("release", "hawser", "hawser-local")
        os.environ["HAWSER_BIN_DIR"] = str(paths.RELEASE_PROGRAMS)
    _become("bench", args)


def _faults(args: list[str], *, skip_build: bool) -> None:
    if not skip_build and "HAWSER_BIN_DIR" not in os.environ and "--help" not in args:
        build.build("dev", "hawser", "hawser-tencent")
    models = (f"tencentcloud-sdk-python-{product}" for product in ("clb", "cvm", "tke"))
    _become("faults", args, *models)


def _test(args: list[str]) -> None:
    skip_build = _take(args, "--no-build")
    if args[:1] == ["faults"]:
        _faults(args[1:], skip_build=skip_build)
        return
    if args and args[0] in sanitizers.PRESETS:
        sanitizers.test(args[0], args[1:], skip_build=skip_build)
        return
    suite = args.pop(0) if args and args[0] in testing.SUITES else None
    testing.test(suite, args, skip_build=skip_build)


def _lint(args: list[str]) -> None:
    fix, no_tidy = _take(args, "--fix"), _take(args, "--no-tidy")
    lint.lint([Path(arg) for arg in args], fix=fix, tidy=not no_tidy)


def _build(args: list[str]) -> None:
    build.build("release", *args)


def _refuse(args: list[str]) -> None:
    if args:
        raise DevError(f"unexpected argument {args[0]!r}; see ./dev --help")


def _generate(args: list[str]) -> None:
    _refuse(args)
    golang.generate()
    if not protocol.breaking([protocol.BASELINE], True):
        raise DevError("the change to proto/ would break existing plugins")
    if not protocol.python_copy([protocol.MODULE], True):
        raise DevError("cannot generate the Python SDK's copy of the protocol")


def _package(args: list[str]) -> None:
    _refuse(args)
    build.build("release")
    print(package.make_deb(paths.BUILD / "release", paths.BUILD / "packages"))


def _manifests(args: list[str]) -> None:
    _refuse(args)
    for path, text in manifests.render_all().items():
        path.write_text(text)


COMMANDS: dict[str, Callable[[list[str]], None]] = {
    "bench": _bench,
    "build": _build,
    "demo": _demo,
    "fuzz": fuzz.fuzz,
    "generate": _generate,
    "lint": _lint,
    "manifests": _manifests,
    "package": _package,
    "test": _test,
}


def main(argv: list[str]) -> int:
    if argv[:1] in (["-h"], ["--help"], ["help"]):
        print(__doc__)
        return 0
    if not argv or argv[0] not in COMMANDS:
        problem = f"dev: there is no command {argv[0]!r}\n\n" if argv else ""
        print(f"{problem}{__doc__}", file=sys.stderr)
        return 2
    try:
        COMMANDS[argv[0]](argv[1:])
    except DevError as error:
        print(f"dev: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
