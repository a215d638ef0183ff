"""The quick linters. Each picks its own files, and returns whether they are clean."""

import re
from pathlib import Path

from tools import golang, paths, programs, venv
from tools.shell import announce, attempt, output


def _pick(linter: str, files: list[Path], *suffixes: str) -> list[Path]:
    picked = [file for file in files if file.suffix in suffixes]
    if picked:
        announce(f"{linter}: {len(picked)} files")
    return picked


def clang_format(files: list[Path], fix: bool) -> bool:
    files = _pick("clang-format", files, ".cc", ".h")
    mode = ["-i"] if fix else ["--dry-run", "--Werror"]
    return not files or attempt(["clang-format-19", *mode, *files])


def ruff(files: list[Path], fix: bool) -> bool:
    files = _pick("ruff", files, ".py")
    if not files:
        return True
    program = venv.python().with_name("ruff")
    if fix:
        attempt([program, "check", "--silent", "--fix-only", *files])
    formatted = attempt([program, "format", "--quiet", *([] if fix else ["--diff"]), *files])
    return attempt([program, "check", "--quiet", "--output-format=concise", *files]) and formatted


def _is_test(file: Path) -> bool:
    return (
        file.name.startswith("test_")
        or file.name == "conftest.py"
        or file.is_relative_to("test/e2e")
    )


def mypy(files: list[Path], _fix: bool) -> bool:
    files = _pick("mypy", [file for file in files if not _is_test(file)], ".py")
    # Named on the command line, a module would hide its stub from the files that import it.
    files = [file for file in files if not (paths.ROOT / file).with_suffix(".pyi").exists()]
    return not files or attempt([venv.python(), "-m", "mypy", "--no-error-summary", *files])


def _is_shell_script(file: Path) -> bool:
    with (paths.ROOT / file).open("rb") as stream:
        return file.suffix == ".sh" or bool(re.match(rb"#!.*\b(ba)?sh\b", stream.readline(200)))


def shellcheck(files: list[Path], _fix: bool) -> bool:
    files = _pick("shellcheck", list(filter(_is_shell_script, files)), "", ".sh")
    return not files or attempt(["shellcheck", *files])


def _modules(files: list[Path], marker: str) -> list[Path]:
    """Returns the nearest folder above each file that holds `marker`."""
    nearest = (
        next((folder for folder in file.parents if (paths.ROOT / folder / marker).exists()), None)
        for file in files
    )
    return sorted({folder for folder in nearest if folder is not None})


def buf(files: list[Path], fix: bool) -> bool:
    modules = _modules(_pick("buf", files, ".proto"), "buf.yaml")
    if not modules:
        return True
    program = programs.find(programs.BUF)["buf"]
    mode = ["--write"] if fix else ["--diff", "--exit-code"]
    commands = [["format", *mode], ["lint"]]
    results = [attempt([program, *command, module]) for module in modules for command in commands]
    return all(results)


def gofmt(files: list[Path], fix: bool) -> bool:
    files = _pick("gofmt", files, ".go")
    if not files:
        return True
    if fix:
        return attempt([golang.gofmt(), "-w", *files])
    # Only recent versions also say so in their exit code.
    unformatted = output([golang.gofmt(), "-l", *files]).splitlines()
    if unformatted:
        attempt([golang.gofmt(), "-d", *unformatted])
    return not unformatted


def modules_to_vet(files: list[Path], selection: list[Path]) -> list[Path]:
    """Those in test/upstream take minutes to compile, so they wait until a path there is named."""
    named = any(path.resolve().is_relative_to(golang.UPSTREAM) for path in selection)
    sources = [file for file in files if file.suffix == ".go" or file.name == "go.mod"]
    modules = [paths.ROOT / module for module in _modules(sources, "go.mod")]
    return [module for module in modules if named or not module.is_relative_to(golang.UPSTREAM)]


def go_vet(modules: list[Path]) -> bool:
    if modules:
        announce(f"go vet: {len(modules)} modules")
    results = [
        attempt([golang.go(), "vet", "./..."], env=golang.environment(), cwd=module)
        for module in modules
    ]
    return all(results)
