"""Where the checkout, its builds and the caches are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
DEV_BUILD = BUILD / "dev"
RELEASE_PROGRAMS = BUILD / "bin"
DEV_PROGRAMS = DEV_BUILD / "bin"
PACKAGE_LISTS = ROOT / "tools" / "packages"


def cache() -> Path:
    """Returns the folder for what outlives a checkout. It is safe to delete."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hawser"
