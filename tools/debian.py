"""Installs the Debian packages that are listed in tools/packages/."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tools import paths
from tools.shell import DevError, announce, output, run


def read_list(name: str) -> list[str]:
    lines = (paths.PACKAGE_LISTS / f"{name}.txt").read_text().splitlines()
    return [word for line in lines for word in line.partition("#")[0].split()]


def missing(packages: list[str]) -> list[str]:
    query = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\\n", *packages]
    lines = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
    return [package for package in packages if f"{package} installed" not in lines]


def header_packages() -> set[str]:
    """Each installed -dev package with its version. There are none without dpkg."""
    if not shutil.which("dpkg-query"):
        return set()
    query = ["dpkg-query", "--show", "--showformat=${Package}=${Version}\\n", "*-dev"]
    words = subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()
    return {word for word in words if not word.endswith("=")}


def apt_get(*args: str) -> None:
    """Runs apt-get as root."""
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if sudo and not shutil.which("sudo"):
        raise DevError(f"sudo is not installed; as root, run: apt-get {' '.join(args)}")
    wait = "-oDPkg::Lock::Timeout=600"
    run([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qqy", wait, *args])


def install(*lists: str) -> None:
    """Installs what is lacking of the named lists. Without dpkg, that is left to the user."""
    if not shutil.which("dpkg-query"):
        return
    wanted = missing(sorted({package for name in lists for package in read_list(name)}))
    if wanted:
        announce(f"Installing {' '.join(wanted)}")
        apt_get("update")
        apt_get("install", "--no-install-recommends", *wanted)


def unpack(package: str, folder: Path) -> None:
    """Puts a package's files in `folder`, and runs none of its scripts."""
    announce(f"Unpacking {package} into {folder}")
    with tempfile.TemporaryDirectory() as downloads:
        download = ["apt-get", "download", package]
        try:
            output(download, cwd=Path(downloads))
        except DevError:
            apt_get("update")  # The lists may be missing or stale.
            output(download, cwd=Path(downloads))
        (archive,) = Path(downloads).glob("*.deb")
        output(["dpkg-deb", "--extract", archive, folder])
