"""Groups C++ sources into the units that clang-tidy reads.

Most of clang-tidy's time goes into third-party headers, so a folder's sources are read together.
"""

import functools
import hashlib
import itertools
import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Bounds clang-tidy's memory, and how much one edit makes it read again.
MAX_UNIT_BYTES = 256 * 1024

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """Sources of one folder that are compiled with the same flags."""

    sources: tuple[Path, ...]
    flags: tuple[str, ...]

    @property
    def folder(self) -> Path:
        return self.sources[0].parent

    def text(self) -> str:
        return "".join(f'#include "{source}"\n' for source in self.sources)


def _flags(command: str) -> tuple[str, ...]:
    """Keeps what decides how the code is parsed.

    Warnings are the build's business. A precompiled header would make clang-tidy visit libraries
    that the unit does not use.
    """
    words = iter(shlex.split(command)[1:])
    kept = []
    for word in words:
        if word == "-isystem":
            kept.append(word + next(words))
        elif word.startswith(("-I", "-D", "-U", "-std=", "-pthread")):
            kept.append(word)
    return tuple(kept)


def _split(sources: list[Path]) -> Iterator[tuple[Path, ...]]:
    """Cuts the sources into as few runs as the bound allows, of about equal size."""
    sizes = [source.stat().st_size for source in sources]
    total = sum(sizes) + 1
    count = -(-total // MAX_UNIT_BYTES)
    starts = itertools.accumulate([0, *sizes])
    runs = defaultdict(list)
    for source, start in zip(sources, starts, strict=False):
        runs[start * count // total].append(source)
    return map(tuple, runs.values())


def read_units(build_folder: Path) -> list[Unit]:
    """Returns the units of all sources that the build compiles but does not generate."""
    groups = defaultdict(list)
    for entry in json.loads((build_folder / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if not source.is_relative_to(build_folder) and source.exists():
            groups[source.parent, _flags(entry["command"])].append(source)
    return [
        Unit(run, flags)
        for (_, flags), sources in sorted(groups.items())
        for run in _split(sorted(sources))
    ]


class Fingerprints:
    """Digests of all that a unit reads from under `root`, wherever `root` is.

    Each file is read once, so make a new one to see later changes.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._read = functools.cache(self._read_file)

    def inputs(self, unit: Unit) -> set[Path]:
        """Follows every #include, even one that a condition leaves out."""
        folders = [Path(m[1]) for f in unit.flags if (m := re.match(r"-(?:I|isystem)(.+)", f))]
        folders = [folder for folder in folders if folder.is_relative_to(self._root)]
        seen = set(unit.sources)
        queue = list(seen)
        while queue:
            file = queue.pop()
            for name in self._read(file)[1]:
                candidates = (folder / name for folder in (file.parent, *folders))
                found = next((path.resolve() for path in candidates if path.is_file()), None)
                if found and found not in seen:
                    seen.add(found)
                    queue.append(found)
        return seen

    def of(self, unit: Unit, salt: str) -> str:
        files = [f"{file} {self._read(file)[0]}" for file in sorted(self.inputs(unit))]
        text = "\n".join([salt, unit.text(), *unit.flags, *files])
        return hashlib.sha256(text.replace(f"{self._root}/", "").encode()).hexdigest()

    @staticmethod
    def _read_file(file: Path) -> tuple[str, list[str]]:
        content = file.read_bytes()
        names = [name.decode() for name in _INCLUDE.findall(content)]
        return hashlib.sha256(content).hexdigest(), names
