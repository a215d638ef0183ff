"""Finds Go, and builds, tests and generates the Go modules."""

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tools import paths, programs
from tools.shell import DevError, announce, attempt, locked, output, run

SDK = paths.ROOT / "sdk" / "go"
BRIDGE = SDK / "bridge"
GENERATED = SDK / "pb"
UPSTREAM = paths.ROOT / "test" / "upstream"

# The modules that `./dev test` builds and tests, each with the name of its example.
EXAMPLES = {SDK: "hawser-example-go", BRIDGE: "hawser-example-bridge"}

USUAL_PLACE = "/usr/local/go/bin/go"

_PLUGINS = (
    "google.golang.org/protobuf/cmd/protoc-gen-go",
    "google.golang.org/grpc/cmd/protoc-gen-go-grpc",
)
_LEAST_VERSION = (1, 26)
# Compiling is the dear part of these tests. Go's cache serves only builds with the same flags.
_UNOPTIMISED = "'-gcflags=all=-N -l -dwarf=false'"


def _is_recent(program: str | Path) -> bool:
    env = {**os.environ, "GOTOOLCHAIN": "local"}
    command = [str(program), "version"]
    said = subprocess.run(command, env=env, capture_output=True, text=True, check=False).stdout
    match = re.search(r"\bgo(\d+)\.(\d+)", said)
    return match is not None and (int(match[1]), int(match[2])) >= _LEAST_VERSION


@functools.cache
def go() -> Path:
    """Returns the `go` on PATH if it is recent enough, or else one that it installs."""
    for candidate in (shutil.which("go"), shutil.which(USUAL_PLACE)):
        if candidate and _is_recent(candidate):
            return Path(candidate).absolute()
    return programs.install(programs.GO)["go"]


def gofmt() -> Path:
    return Path(output([go(), "env", "GOROOT"], env=environment()).strip()) / "bin" / "gofmt"


def environment(*, optimised: bool = False) -> dict[str, str]:
    """Returns the variables for every `go` command."""
    flags = ["-trimpath", "-buildvcs=false", *([] if optimised else [_UNOPTIMISED])]
    inherited = {name: value for name, value in os.environ.items() if name != "GOROOT"}
    settings = {"CGO_ENABLED": "0", "GOTOOLCHAIN": "local", "GOWORK": "off"}
    return {**inherited, **settings, "GOFLAGS": " ".join(flags)}


def build(package: Path, program: Path, *, optimised: bool = False) -> Path:
    """Builds the main package in a folder, unless `program` is up to date. Returns `program`."""
    command: list[str | Path] = [go(), "build", "-ldflags=-s -w", "-o", program, "."]
    with locked(paths.BUILD / ".go.lock"):
        run(command, env=environment(optimised=optimised), cwd=package)
    return program


def build_examples() -> None:
    announce("Building the Go SDK, the bridge and their examples")
    for module, name in EXAMPLES.items():
        build(module / "example", paths.DEV_PROGRAMS / name)


def upstream_modules() -> list[str]:
    return sorted(file.parent.name for file in UPSTREAM.glob("*/go.mod"))


def upstream_program(module: str, *, optimised: bool = False) -> Path:
    """Returns where `build_upstream` leaves the program of test/upstream/MODULE."""
    return paths.DEV_PROGRAMS / f"hawser-upstream-{module}{'-optimised' if optimised else ''}"


def build_upstream(module: str, *, optimised: bool = False) -> Path:
    announce(f"Building test/upstream/{module}")
    program = upstream_program(module, optimised=optimised)
    return build(UPSTREAM / module, program, optimised=optimised)


def test() -> bool:
    announce("Running the Go tests")
    # `./dev lint` runs vet.
    command: list[str | Path] = [go(), "test", "-vet=off", "./..."]
    results = [attempt(command, env=environment(), cwd=module) for module in EXAMPLES]
    return all(results)


def generated_code() -> dict[str, str]:
    """Returns what sdk/go/pb must hold, by file name."""
    protos = paths.ROOT / "proto"
    files = sorted(str(file.relative_to(protos)) for file in protos.rglob("*.proto"))
    options = ",".join(["module=hawser/sdk/go/pb", *(f"M{f}=hawser/sdk/go/pb" for f in files)])
    # `go tool` would ignore our flags, and so compile the standard library again.
    plugins = [{"local": [str(go()), "run", name], "out": ".", "opt": options} for name in _PLUGINS]
    template = "--template=" + json.dumps({"version": "v2", "plugins": plugins})
    buf = programs.find(programs.BUF)["buf"]
    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [buf, "generate", template, f"--output={folder}", protos]
        output(command, env=environment(), cwd=SDK)
        code = {file.name: file.read_text() for file in Path(folder).iterdir()}
    if not code:
        raise DevError("buf generated no Go code")
    return code


def generate() -> None:
    code = generated_code()
    for stale in GENERATED.glob("*.pb.go"):
        stale.unlink()
    for name, text in code.items():
        (GENERATED / name).write_text(text)
