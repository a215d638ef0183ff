"""Runs hawser-conformance on a plugin, and fails the test with its explanation.

    plugin = rig.plugin("local", inventory.path)
    conform(rig, {"instances": [...], "absentProviderID": "local://i-9#####"}, plugin.socket)

docs/conformance.md describes the fixture and the flags.
"""

import json
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from socketserver import StreamRequestHandler, UnixStreamServer
from threading import Thread
from typing import Any

from harness import Process, Rig, program

# A simulator has no bill, and need not be given the time that a cloud asks for.
QUICK = ("--yes", "--max-retry-after=20ms", "--retry-timeout=5s", "--pending-timeout=1m")
_TIMEOUT = 480
# Sends a word to a socket and prints the reply, which starts with "+" unless the function raised.
_CALLER = """
import _socket, sys
s = _socket.socket(_socket.AF_UNIX)
s.connect(sys.argv[1])
s.sendall(sys.argv[2].encode() + b"\\n")
reply = b"".join(iter(lambda: s.recv(65536), b""))
sys.stdout.buffer.write(reply[1:])
sys.exit(reply[:1] != b"+")
"""


@dataclass(frozen=True)
class Report:
    code: int
    output: str
    # The JSON report's cases, by name.
    cases: Mapping[str, Mapping[str, Any]]

    def named(self, *outcomes: str) -> set[str]:
        """The cases that ended as "passed", "failed", "warned", "blocked" or "skipped"."""
        return {name for name, case in self.cases.items() if case["outcome"] in outcomes}


@dataclass(frozen=True)
class Run:
    process: Process
    json_path: Path

    def wait(self) -> Report:
        code = self.process.wait(_TIMEOUT)
        cases = json.loads(self.json_path.read_text())["cases"] if self.json_path.exists() else []
        return Report(code, self.process.log, {case["name"]: case for case in cases})


def _as_lines(value: object, path: str = "") -> Iterator[str]:
    """One line for each leaf, so that a leak is reported by its name."""
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value) if each.compare}
    if isinstance(value, Mapping) and (value or not path):
        for key, item in value.items():
            yield from _as_lines(item, f"{path}/{key}")
    elif isinstance(value, list | set | frozenset):
        for item in value:
            yield from _as_lines(item, path)
    else:
        yield f"{path} {value}".strip()


@contextmanager
def _as_commands(path: Path, functions: Mapping[str, Callable[[], object]]) -> Iterator[object]:
    """Yields, for each function, a shell command that calls it in this process."""

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            if name := self.rfile.readline().decode().strip():
                self.wfile.write(("+" + "\n".join(_as_lines(functions[name]()))).encode())

    with UnixStreamServer(str(path), Handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        caller = [sys.executable, "-IS", "-c", _CALLER, str(path)]
        try:
            yield {name: shlex.join([*caller, name]) for name in functions}
        finally:
            server.shutdown()


@contextmanager
def started(
    rig: Rig,
    fixture: Mapping[str, Any],
    socket: Path,
    *flags: str,
    command: Sequence[str | Path] = (),
    env: Mapping[str, str] | None = None,
    resources: Callable[[], object] | None = None,
    outage: Callable[[bool], object] | None = None,
) -> Iterator[Run]:
    """Starts the harness with only these flags. The arguments are those of `conform`."""
    folder = Path(tempfile.mkdtemp(prefix="conformance-", dir=rig.folder))
    functions: dict[str, Callable[[], object]] = {}
    if resources:
        functions["listResources"] = resources
    if outage:
        functions |= {"beginOutage": lambda: outage(True), "endOutage": lambda: outage(False)}
    with ExitStack() as stack:
        if functions:
            commands = stack.enter_context(_as_commands(folder / "sock", functions))
            fixture = {**fixture, "commands": commands}
        (folder / "fixture.json").write_text(json.dumps(fixture, indent=2))
        report = folder / "report.json"
        words = [f"--socket={socket}", f"--fixture={folder}/fixture.json", f"--json={report}"]
        line = [program("hawser-conformance"), *words, *flags, "--", *command]
        yield Run(rig.spawn("hawser-conformance", line, env), report)


def conform(
    rig: Rig,
    fixture: Mapping[str, Any],
    socket: Path,
    *flags: str,
    command: Sequence[str | Path] = (),
    env: Mapping[str, str] | None = None,
    resources: Callable[[], object] | None = None,
    outage: Callable[[bool], object] | None = None,
    strict: bool = True,
) -> Report:
    """Asserts that the plugin on `socket` passes; with `strict`, that it takes the advice too.

    With `command`, the harness starts the plugin itself, in `env`, and adds the cases that restart
    it. `resources` returns all that the plugin can change in its cloud, in any nesting of mappings,
    dataclasses and lists. `outage(True)` makes that cloud's calls fail, until `outage(False)`.
    """
    flags = (*QUICK, f"--strict={strict}", *flags)
    with started(
        rig, fixture, socket, *flags, command=command, env=env, resources=resources, outage=outage
    ) as run:
        report = run.wait()
    if report.code != 0:
        lines = [line for line in report.output.splitlines() if " passed  " not in line]
        raise AssertionError("\n".join([f"hawser-conformance exited with {report.code}", *lines]))
    return report
