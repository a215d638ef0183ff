"""Builds with CMake's presets, one build at a time."""

import os
from contextlib import AbstractContextManager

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


def configure(preset: str) -> None:
    """Makes the preset's build folder, or brings it up to date. The caller holds the lock."""
    folder = paths.BUILD / preset
    if (folder / "build.ninja").exists():
        output(["ninja", "-C", folder, "build.ninja"], env=environment())
    else:
        output(["cmake", "--preset", preset], env=environment())


def build(preset: str, *targets: str) -> None:
    """Builds the targets, or everything."""
    debian.install("build")
    announce(f"Building {', '.join(targets) or 'everything'} ({preset})")
    with lock():
        configure(preset)
        run(["ninja", "-C", paths.BUILD / preset, f"-j{cores()}", *targets], env=environment())
