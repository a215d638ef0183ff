"""Keeps the plugin protocol compatible with all that was ever committed of it.

The baseline is an image in the tree, so the check needs no tag, remote or history. It must equal
proto/: were it allowed to lag, a field could be added and later removed unnoticed.
"""

import subprocess
from pathlib import Path

from tools import paths, programs, venv
from tools.shell import DevError, announce, attempt, run

MODULE = Path("proto")
BASELINE = Path("tools/lint/released_protocol.txtpb")
PYTHON_SDK = Path("sdk/python")

_BUF_FOUND_FAULTS = 100


def _breaks(buf: Path, new: Path, old: Path, *options: str) -> str:
    """Returns what `new` breaks of `old`, or nothing."""
    command = [str(buf), "breaking", str(new), f"--against={old}", "--exclude-imports", *options]
    done = subprocess.run(command, cwd=paths.ROOT, capture_output=True, text=True, check=False)
    if done.returncode not in (0, _BUF_FOUND_FAULTS):
        raise DevError(f"buf cannot compare {new} with {old}: {done.stderr.strip()}")
    return (done.stdout + done.stderr or "a fault\n") if done.returncode else ""


def is_compatible(module: Path, baseline: Path, fix: bool) -> bool:
    """With `fix`, moves the baseline forward over additions. It never moves over a break."""
    buf = programs.find(programs.BUF)["buf"]
    if not (paths.ROOT / baseline).exists():
        raise DevError(f"{baseline} is missing; restore it from git")
    if broken := _breaks(buf, module, baseline):
        print(f"{broken}{module} may only be added to: plugins in use depend on it.")
        return False
    # Going back would lose exactly what was added. Unlike bytes, this holds for any buf's image.
    if not _breaks(buf, baseline, module, f"--config={module}/buf.yaml"):
        return True
    if fix:
        run([buf, "build", module, "--exclude-source-info", "--output", baseline])
    else:
        print(f"{module} has additions that {baseline} lacks. Run ./dev lint --fix {module}")
    return fix


def breaking(files: list[Path], fix: bool) -> bool:
    if not any(file == BASELINE or file.is_relative_to(MODULE) for file in files):
        return True
    announce("buf breaking")
    return is_compatible(MODULE, BASELINE, fix)


def python_copy(files: list[Path], fix: bool) -> bool:
    """The Python SDK's generated files match proto/."""
    if not any(file.is_relative_to(MODULE) or file.is_relative_to(PYTHON_SDK) for file in files):
        return True
    announce("The Python SDK's copy of the protocol")
    return attempt([venv.python(), PYTHON_SDK / "generate.py", *([] if fix else ["--check"])])
