"""Runs clang-tidy on the units whose inputs have not been found clean before."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import build, debian, paths
from tools.lint.units import Fingerprints, Unit, read_units
from tools.shell import announce, locked, output

_PROGRAM = "clang-tidy-19"
# Third-party and generated headers are system headers, so the filter lets only ours through.
_OPTIONS = ("--quiet", "--header-filter=.*")
# The analyzer's paths multiply in test bodies, and running a test finds the same faults.
_TEST_OPTIONS = ("--checks=-clang-analyzer-*,-performance-*",)
_COMPILER_OPTIONS = ("-w", "-Xclang", "-analyzer-config", "-Xclang", "mode=shallow,max-nodes=2000")
_PLUGIN_SOURCE = Path(__file__).with_name("skip_system_headers.cc")


class Tidy:
    """Checks units of the tree at `root` against its .clang-tidy."""

    def __init__(self, root: Path, results: Path) -> None:
        self._root = root
        self._results = results
        self._config = root / ".clang-tidy"
        settings = [self._config.read_text(), *_OPTIONS, *_TEST_OPTIONS, *_COMPILER_OPTIONS]
        self._salt = "\n".join([*settings, _PLUGIN_SOURCE.read_text(), _installed_versions()])

    def unchecked(self, units: list[Unit]) -> list[Unit]:
        fingerprints = Fingerprints(self._root)
        return [u for u in units if not (self._results / fingerprints.of(u, self._salt)).exists()]

    def check(self, unit: Unit) -> str:
        """Returns the findings, or nothing if the unit is clean."""
        before = Fingerprints(self._root).of(unit, self._salt)
        is_test = unit.folder.is_relative_to(self._root / "test")
        options = [f"--config-file={self._config}", *_OPTIONS, *(_TEST_OPTIONS if is_test else ())]
        with tempfile.TemporaryDirectory() as folder:
            # This name makes the analyzer look into the included sources.
            main = Path(folder) / "UnifiedSource.cc"
            main.write_text(unit.text())
            command = [_PROGRAM, f"--load={_plugin()}", *options, str(main)]
            command += ["--", *unit.flags, *_COMPILER_OPTIONS]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            return self._readable(done.stdout or done.stderr or f"exit status {done.returncode}")
        if Fingerprints(self._root).of(unit, self._salt) == before:
            self._results.mkdir(parents=True, exist_ok=True)
            (self._results / before).touch()
        return ""

    def _readable(self, findings: str) -> str:
        """Names each file by its place in the tree, not by the link it was reached through."""

        def real(match: re.Match[str]) -> str:
            return os.path.relpath(os.path.realpath(match[0]), self._root)

        return re.sub(rf"^{re.escape(str(self._root))}/[^:\n]+", real, findings, flags=re.MULTILINE)


def _plugin() -> Path:
    """Returns the plugin that speeds clang-tidy up, compiled for the installed version."""
    identity = _PLUGIN_SOURCE.read_text() + output([_PROGRAM, "--version"]).partition("Host")[0]
    digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
    library = paths.cache() / "clang-tidy" / f"plugin-{digest}.so"
    with locked(library.with_suffix(".lock")):
        if not library.exists():
            headers = output(["llvm-config-19", "--includedir"]).strip()
            flags = ["-std=c++17", "-shared", "-fPIC", "-DNDEBUG", "-isystem", headers]
            output(["clang++-19", *flags, _PLUGIN_SOURCE, "-o", library])
    return library


def _installed_versions() -> str:
    """Stands for clang-tidy itself and for the third-party headers."""
    if shutil.which("dpkg-query"):
        return output(["dpkg-query", "--show", _PROGRAM, *debian.read_list("build")])
    return output([_PROGRAM, "--version"])


def _prepare() -> list[Unit]:
    """Brings the list of sources and the generated headers up to date."""
    with build.lock():
        build.configure("dev")
        ninja = ["ninja", "-C", str(paths.DEV_BUILD)]
        targets = output([*ninja, "-t", "targets", "all"])
        headers = re.findall(r"^(generated/\S+\.h):", targets, re.MULTILINE)
        if headers:
            output([*ninja, *headers], env=build.environment())
        return read_units(paths.DEV_BUILD)


def _select(units: list[Unit], files: list[Path]) -> list[Unit]:
    """Returns the units of the files' folders, and one more for each header that those lack."""
    fingerprints = Fingerprints(paths.ROOT)
    folders = {file.parent for file in files}
    selected = [unit for unit in units if unit.folder in folders]
    uncovered = set(files).difference(*map(fingerprints.inputs, selected))
    for unit in units:
        if uncovered and uncovered & (inputs := fingerprints.inputs(unit)):
            selected.append(unit)
            uncovered -= inputs
    return selected


def clang_tidy(files: list[Path]) -> bool:
    files = [paths.ROOT / file for file in files if file.suffix in (".cc", ".h")]
    if not files:
        return True
    tidy = Tidy(paths.ROOT, paths.cache() / "clang-tidy")
    units = _select(_prepare(), files)
    unchecked = tidy.unchecked(units)
    announce(f"clang-tidy: {len(unchecked)} units, and {len(units) - len(unchecked)} unchanged")

    def check(unit: Unit) -> bool:
        started = time.monotonic()
        findings = tidy.check(unit)
        what = f"{unit.folder.relative_to(paths.ROOT)} ({len(unit.sources)} files)"
        print(f"{time.monotonic() - started:5.0f} s  {what}\n{findings}", end="", flush=True)
        return not findings

    with locked(paths.BUILD / ".tidy.lock"), ThreadPoolExecutor(build.cores()) as pool:
        return all(list(pool.map(check, unchecked)))
