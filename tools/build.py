"""Builds with CMake's presets, one build at a time."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from tools import debian, paths
from tools.shell import announce, locked, output, run


def lock() -> AbstractContextManager[None]:
    """Is held by whatever keeps the compiler busy or changes a build folder."""
    return locked(paths.BUILD / ".lock")


def environment() -> dict[str, str]:
    return {
        "CCACHE_DIR": str(paths.cache() / "ccache"),
        "CCACHE_BASEDIR": str(paths.ROOT),
        "CCACHE_SLOPPINESS": "pch_defines,time_macros,include_file_mtime,include_file_ctime",
        **os.environ,
    }


def cores() -> int:
    return len(os.sched_getaffinity(0))


def drop_stale_headers(folder: Path, packages: set[str]) -> None:
    """Removes the precompiled headers if a package that they may hold has changed.

    dpkg gives a file the date of its packaging, so ninja misses an upgrade and Clang then refuses
    the precompiled header. Our objects depend on that header, and are rebuilt with it.
    """
    record = folder / "header-packages.txt"
    if not record.exists() or not packages.issuperset(record.read_text().split()):
        for header in folder.glob("**/cmake_pch.hxx.[gp]ch"):
            header.unlink()
    record.write_text("\n".join(sorted(packages)))


def configure(preset: str) -> None:
    """Makes the preset's build folder, or brings it up to date. The caller holds the lock."""
    folder = paths.BUILD / preset
    if (folder / "build.ninja").exists():
        output(["ninja", "-C", folder, "build.ninja"], env=environment())
    else:
        output(["cmake", "--preset", preset], env=environment())
    drop_stale_headers(folder, debian.header_packages())


def build(preset: str, *targets: str) -> None:
    """Builds the targets, or everything."""
    debian.install("build")
    announce(f"Building {', '.join(targets) or 'everything'} ({preset})")
    with lock():
        configure(preset)
        run(["ninja", "-C", paths.BUILD / preset, f"-j{cores()}", *targets], env=environment())
