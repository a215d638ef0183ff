"""Makes a Debian package of what `cmake --install` installs."""

import os
import re
import tempfile
from pathlib import Path

from tools import debian
from tools.shell import announce, output

_DESCRIPTION = """Kubernetes cloud-controller-manager with a plugin for each cloud
 The host program runs the controllers for Nodes, Services, routes and volumes.
 Each cloud is a separate program, which it calls over a Unix socket.
 .
 This package also holds hawserctl, hawser-conformance and the C++ SDK, which
 needs the suggested packages."""


# What a plugin's project needs in order to use the SDK.
_SDK_PACKAGES = re.compile(r".*-dev|cmake|protobuf-compiler.*")
_NOT_FOR_THE_SDK = {"libboost-dev", "libgmock-dev", "libgtest-dev"}


def _suggestions() -> str:
    needed = filter(_SDK_PACKAGES.fullmatch, debian.read_list("build"))
    return ", ".join(name for name in needed if name not in _NOT_FOR_THE_SDK)


def _version(build_folder: Path) -> str:
    cache = (build_folder / "CMakeCache.txt").read_text()
    versions: list[str] = re.findall(r"^CMAKE_PROJECT_VERSION:\w+=(.*)$", cache, re.MULTILINE)
    return versions[0]


def _dependencies(work: Path, programs: list[Path]) -> str:
    # dpkg-shlibdeps insists on a source package around it.
    (work / "debian").mkdir()
    (work / "debian" / "control").touch()
    variable = output(["dpkg-shlibdeps", "-O", *programs], cwd=work)
    return f"ca-certificates, {variable.strip().removeprefix('shlibs:Depends=')}"


def make_deb(build_folder: Path, destination: Path) -> Path:
    """Packages a finished build, and returns the package's path."""
    debian.install("package")
    announce("Making the Debian package")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        root = work / "root"
        install = ["cmake", "--install", str(build_folder), "--prefix", "/usr", "--strip"]
        output(install, env={**os.environ, "DESTDIR": str(root)})
        programs = sorted(path for path in (root / "usr/bin").iterdir() if not path.is_symlink())
        size = sum(file.lstat().st_size for file in root.rglob("*"))
        fields = {
            "Package": "hawser",
            "Version": _version(build_folder),
            "Architecture": output(["dpkg", "--print-architecture"]).strip(),
            "Maintainer": "The Hawser authors",
            "Installed-Size": str(size // 1024),
            "Depends": _dependencies(work, programs),
            "Suggests": _suggestions(),
            "Section": "admin",
            "Priority": "optional",
            "Description": _DESCRIPTION,
        }
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN" / "control").write_text("".join(f"{k}: {v}\n" for k, v in fields.items()))
        output(["chmod", "-R", "u+rwX,go=rX", root])  # Whatever the umask was.
        destination.mkdir(parents=True, exist_ok=True)
        package = destination / f"hawser_{fields['Version']}_{fields['Architecture']}.deb"
        output(["dpkg-deb", "--root-owner-group", "-Zzstd", "--build", root, package])
    return package
