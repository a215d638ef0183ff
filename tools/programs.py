"""Finds or installs the third-party programs that cannot simply be installed with apt."""

import hashlib
import os
import platform
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from tools import debian, paths
from tools.shell import DevError, announce, locked, output

KUBERNETES_VERSION = "1.34.3"
ETCD_VERSION = "3.4.16"
BUF_VERSION = "1.66.0"
HELM_VERSION = "3.19.0"
GO_VERSION = "1.26.3"


@dataclass(frozen=True)
class Download:
    """One file of an official release."""

    program: str
    url: str
    checksums_url: str
    member: str | None = None  # The program's path inside the file, if that is an archive.
    whole: bool = False  # The program needs the rest of the archive.


@dataclass(frozen=True)
class Bundle:
    """Programs that are taken from one place, so that their versions fit together."""

    name: str
    programs: tuple[str, ...]
    conda_packages: tuple[str, ...] = ()
    downloads: Callable[[], list[Download]] = list
    # A server's package is only unpacked, since installing it would enable its service.
    debian_package: str | None = None
    folder_variable: str | None = None


def _base(variable: str, default: str) -> str:
    return (os.environ.get(variable) or default).rstrip("/")


def go_architecture() -> str:
    machine = platform.machine()
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


def _control_plane_downloads() -> list[Download]:
    arch = go_architecture()
    kubernetes = _base("HAWSER_KUBERNETES_MIRROR", "https://dl.k8s.io/release")
    kubernetes += f"/v{KUBERNETES_VERSION}/bin/linux/{arch}"
    etcd = _base("HAWSER_ETCD_MIRROR", "https://github.com/etcd-io/etcd/releases/download")
    etcd += f"/v{ETCD_VERSION}"
    folder = f"etcd-v{ETCD_VERSION}-linux-{arch}"
    return [
        Download("etcd", f"{etcd}/{folder}.tar.gz", f"{etcd}/SHA256SUMS", f"{folder}/etcd"),
        *(
            Download(name, f"{kubernetes}/{name}", f"{kubernetes}/{name}.sha256")
            for name in ("kube-apiserver", "kubectl")
        ),
    ]


def _buf_downloads() -> list[Download]:
    base = _base("HAWSER_BUF_MIRROR", "https://github.com/bufbuild/buf/releases/download")
    base += f"/v{BUF_VERSION}"
    return [Download("buf", f"{base}/buf-Linux-{platform.machine()}", f"{base}/sha256.txt")]


def _helm_downloads() -> list[Download]:
    system = f"linux-{go_architecture()}"
    base = _base("HAWSER_HELM_MIRROR", "https://get.helm.sh")
    url = f"{base}/helm-v{HELM_VERSION}-{system}.tar.gz"
    return [Download("helm", url, f"{url}.sha256sum", f"{system}/helm")]


def _go_downloads() -> list[Download]:
    base = _base("HAWSER_GO_MIRROR", "https://dl.google.com/go")
    url = f"{base}/go{GO_VERSION}.linux-{go_architecture()}.tar.gz"
    return [Download("go", url, f"{url}.sha256", "go/bin/go", whole=True)]


CONTROL_PLANE = Bundle(
    f"kubernetes-{KUBERNETES_VERSION}-etcd-{ETCD_VERSION}",
    ("etcd", "kube-apiserver", "kubectl"),
    (
        f"kubernetes-server={KUBERNETES_VERSION}",
        f"kubernetes-client={KUBERNETES_VERSION}",
        f"etcd={ETCD_VERSION}",
    ),
    _control_plane_downloads,
    folder_variable="KUBEBUILDER_ASSETS",
)
BUF = Bundle(f"buf-{BUF_VERSION}", ("buf",), (f"buf={BUF_VERSION}",), _buf_downloads)
HELM = Bundle(
    f"helm-{HELM_VERSION}", ("helm",), (f"kubernetes-helm={HELM_VERSION}",), _helm_downloads
)
GO = Bundle(f"go-{GO_VERSION}", ("go",), (f"go-nocgo={GO_VERSION}",), _go_downloads)
PROMETHEUS = Bundle("prometheus", ("prometheus", "promtool"), debian_package="prometheus")


def find(bundle: Bundle) -> dict[str, Path]:
    """Returns the path of each of the bundle's programs, installing them if need be."""
    if bundle.folder_variable and (given := os.environ.get(bundle.folder_variable)):
        found = _look_in(bundle, given)
        if lacking := [name for name in bundle.programs if name not in found]:
            raise DevError(f"{bundle.folder_variable}={given} has no {', '.join(lacking)}")
        return found
    found = _look_in(bundle, os.environ.get("PATH", ""))
    if len(found) == len(bundle.programs):
        return found
    return install(bundle)


def install(bundle: Bundle) -> dict[str, Path]:
    """Like `find`, but takes no program from PATH."""
    prefix = paths.cache() / "programs" / bundle.name
    with locked(prefix.parent / f"{bundle.name}.lock"):
        if not (prefix / "complete").exists():
            _install(bundle, prefix)
            (prefix / "complete").touch()
    return {name: prefix / "bin" / name for name in bundle.programs}


def _look_in(bundle: Bundle, search_path: str) -> dict[str, Path]:
    found = {name: shutil.which(name, path=search_path) for name in bundle.programs}
    return {name: Path(path).absolute() for name, path in found.items() if path}


def _install(bundle: Bundle, prefix: Path) -> None:
    shutil.rmtree(prefix, ignore_errors=True)
    if bundle.debian_package:
        debian.unpack(bundle.debian_package, prefix)
        (prefix / "bin").symlink_to("usr/bin")
        return
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda:
        announce(f"Installing {', '.join(bundle.programs)} from conda-forge")
        channel = ["--override-channels", "--channel", "conda-forge"]
        output([conda, "create", "--yes", "--prefix", prefix, *channel, *bundle.conda_packages])
        return
    (prefix / "bin").mkdir(parents=True)
    for download in bundle.downloads():
        announce(f"Downloading {download.url}")
        _fetch(download, prefix / "bin" / download.program)


def _fetch(download: Download, target: Path) -> None:
    try:
        expected = _published_checksum(download)
        with tempfile.TemporaryFile(dir=target.parent) as file:
            with urllib.request.urlopen(download.url, timeout=60) as reply:
                shutil.copyfileobj(reply, file)
            file.seek(0)
            actual = hashlib.file_digest(file, "sha256").hexdigest()
            if actual != expected:
                raise DevError(f"{download.url} has the SHA-256 {actual}, not {expected}")
            file.seek(0)
            if download.whole:
                unpacked = target.parent.parent
                os.lseek(file.fileno(), 0, os.SEEK_SET)  # seek() may only move in its buffer.
                subprocess.run(["tar", "-xzC", unpacked], stdin=file, check=True)
                target.symlink_to((unpacked / str(download.member)).resolve(strict=True))
                return
            source: IO[bytes] | None = file
            if download.member is not None:
                source = tarfile.TarFile.open(fileobj=file).extractfile(download.member)
            if source is None:
                raise DevError(f"{download.member} in {download.url} is not a file")
            with target.open("wb") as out:
                shutil.copyfileobj(source, out)
    except (OSError, KeyError, tarfile.TarError, subprocess.CalledProcessError) as error:
        raise DevError(f"cannot download {download.url}: {error}") from error
    target.chmod(0o755)


def _published_checksum(download: Download) -> str:
    """Reads either a bare checksum or the output of sha256sum."""
    with urllib.request.urlopen(download.checksums_url, timeout=60) as reply:
        text: str = reply.read(1 << 20).decode(errors="replace")
    name = download.url.rpartition("/")[2]
    rows = [line.split() for line in text.splitlines() if line.strip()]
    for row in rows:
        if (len(rows), len(row)) == (1, 1) or row[-1].lstrip("*") == name:
            return row[0].lower()
    raise DevError(f"{download.checksums_url} has no checksum for {name}")
