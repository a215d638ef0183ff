"""./dev fuzz"""

import argparse
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tools import build, debian, paths
from tools.shell import DevError, announce

_SOURCES = paths.ROOT / "test" / "fuzz"
_PROGRAM = paths.BUILD / "asan" / "bin" / "hawser-fuzz"
_OUTPUT = paths.BUILD / "fuzz"
_LOG_LINES = 60


def _targets() -> list[str]:
    return sorted(folder.name for folder in (_SOURCES / "seeds").iterdir())


def _figures(log: str) -> str:
    runs = re.findall(r"stat::number_of_executed_units: (\d+)", log)
    edges = re.findall(r" cov: (\d+)", log)
    return f"{int(runs[-1]):,} inputs, {int(edges[-1]):,} edges"


def _run(target: str, seconds: int) -> bool:
    """Returns whether nothing was found. The corpus is kept for the next run."""
    folder = _OUTPUT / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    command = [
        str(_PROGRAM),
        f"--target={target}",
        f"-max_total_time={seconds}",
        "-timeout=30",
        "-print_final_stats=1",
        "-print_funcs=0",
        # Leaks are looked for once, at exit. After each input, that takes most of the time.
        "-detect_leaks=0",
        f"-dict={_SOURCES / 'dictionaries' / target}.txt",
        f"-artifact_prefix={folder}/found-",
        str(folder / "corpus"),
        str(_SOURCES / "seeds" / target),
    ]
    env = {**os.environ, "ASAN_OPTIONS": "log_path=stderr", "UBSAN_OPTIONS": "log_path=stderr"}
    with (folder / "log").open("wb") as file:
        code = subprocess.run(command, env=env, stdout=file, stderr=file, check=False).returncode
    log = (folder / "log").read_text(errors="replace")
    if code == 0:
        print(f"{target}: nothing found in {_figures(log)}", flush=True)
    else:
        heading = f"{target}: failed; the whole log is {folder / 'log'}"
        print(heading, *log.splitlines()[-_LOG_LINES:], sep="\n", flush=True)
    return code == 0


def fuzz(args: list[str]) -> None:
    known = _targets()
    parser = argparse.ArgumentParser(
        prog="./dev fuzz", description="Runs libFuzzer on our parsers; see test/fuzz/README.md."
    )
    parser.add_argument("--seconds", type=int, default=300, help="for each target (default 300)")
    parser.add_argument("--no-build", action="store_true", help="use the program as it is")
    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help=f"{', '.join(known)} (default: all)"
    )
    options = parser.parse_intermixed_args(args)
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    for target in options.targets:
        if target not in known:
            parser.error(f"there is no target {target!r}; there are {', '.join(known)}")
    chosen = list(dict.fromkeys(options.targets)) or known

    if not options.no_build:
        debian.install("sanitizers")
        build.build("asan", _PROGRAM.name)
    if not _PROGRAM.exists():
        raise DevError(f"{_PROGRAM} has not been built")
    announce(f"Fuzzing {', '.join(chosen)} for {options.seconds} s each")
    pool = ThreadPoolExecutor(build.cores())
    try:
        clean = list(pool.map(lambda target: _run(target, options.seconds), chosen))
    finally:
        pool.shutdown(cancel_futures=True)
    if failed := [target for target, passed in zip(chosen, clean, strict=True) if not passed]:
        raise DevError(f"fuzzing failed: {', '.join(failed)}")
