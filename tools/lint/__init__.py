"""./dev lint"""

from collections.abc import Callable
from pathlib import Path

from tools import debian, paths
from tools.lint import linters, protocol
from tools.lint.tidy import clang_tidy
from tools.shell import DevError, output


def _files(selection: list[Path]) -> list[Path]:
    """Returns the files under `selection` that git does not ignore, relative to the checkout."""
    for path in selection:
        if not path.exists():
            raise DevError(f"{path} does not exist")
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    names = output([*command, *(path.resolve() for path in selection)]).split("\0")
    return sorted({Path(name) for name in names if (paths.ROOT / name).is_file()})


def lint(selection: list[Path], *, fix: bool, tidy: bool) -> None:
    """Runs every linter on the selected files, or on all, and fails if any finds fault."""
    debian.install("build", "lint")
    files = _files(selection)
    checks: dict[str, Callable[[list[Path], bool], bool]] = {
        "clang-format": linters.clang_format,
        "buf": linters.buf,
        "buf breaking": protocol.breaking,
        "sdk/python/generate.py": protocol.python_copy,
        "ruff": linters.ruff,
        "mypy": linters.mypy,
        "shellcheck": linters.shellcheck,
        "gofmt": linters.gofmt,
    }
    failed = [name for name, check in checks.items() if not check(files, fix)]
    if not linters.go_vet(linters.modules_to_vet(files, selection)):
        failed.append("go vet")
    if tidy and not clang_tidy(files):
        failed.append("clang-tidy")
    if failed:
        raise DevError(f"faults were found by {', '.join(failed)}")
