"""Where the control plane's programs come from. Downloads go to a mirror on loopback."""

import functools
import hashlib
import http.server
import io
import tarfile
import threading

import pytest

from tools import programs
from tools.shell import DevError

NAMES = programs.CONTROL_PLANE.programs
ARCH = programs.go_architecture()
ETCD = f"etcd-v{programs.ETCD_VERSION}-linux-{ARCH}"
KUBERNETES_FOLDER = f"kubernetes/v{programs.KUBERNETES_VERSION}/bin/linux/{ARCH}"
ETCD_FOLDER = f"etcd/v{programs.ETCD_VERSION}"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def archive(name, content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def mirror(rig, monkeypatch):
    """A machine with no programs and no conda, and the folder that its mirror serves."""
    for name in ("kube-apiserver", "kubectl"):
        rig.write(f"mirror/{KUBERNETES_FOLDER}/{name}", name)
        rig.write(f"mirror/{KUBERNETES_FOLDER}/{name}.sha256", sha256(name.encode()))
    etcd = archive(f"{ETCD}/etcd", b"etcd")
    rig.write(f"mirror/{ETCD_FOLDER}/{ETCD}.tar.gz", etcd)
    sums = f"{sha256(b'other')}  other.zip\n{sha256(etcd)}  {ETCD}.tar.gz\n"
    rig.write(f"mirror/{ETCD_FOLDER}/SHA256SUMS", sums)

    folder = rig.folder / "mirror"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HAWSER_KUBERNETES_MIRROR", f"{url}/kubernetes")
        monkeypatch.setenv("HAWSER_ETCD_MIRROR", f"{url}/etcd/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(rig.folder / "cache"))
        monkeypatch.setenv("PATH", str(rig.folder / "path"))
        monkeypatch.delenv("KUBEBUILDER_ASSETS", raising=False)
        yield folder
        server.shutdown()


def install(rig, folder, names):
    for name in names:
        rig.write(f"{folder}/{name}", folder).chmod(0o755)


def found():
    return [path.read_text() for path in programs.find(programs.CONTROL_PLANE).values()]


def test_releases_are_downloaded_once(mirror):
    assert found() == list(NAMES)
    assert all(p.stat().st_mode & 0o100 for p in programs.find(programs.CONTROL_PLANE).values())
    mirror.rename(mirror.with_name("gone"))
    assert found() == list(NAMES)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        (f"{KUBERNETES_FOLDER}/kubectl", b"changed", "kubectl has the SHA-256"),
        (f"{ETCD_FOLDER}/{ETCD}.tar.gz", archive(f"{ETCD}/etcd", b"x"), "has the SHA-256"),
        (f"{ETCD_FOLDER}/SHA256SUMS", b"abc  other.zip\n", "has no checksum for etcd"),
        (f"{KUBERNETES_FOLDER}/kubectl.sha256", b"", "has no checksum for kubectl"),
        (f"{KUBERNETES_FOLDER}/kubectl.sha256", None, "cannot download .*404"),
    ],
    ids=["program", "archive", "unlisted", "empty-checksum", "no-checksum"],
)
def test_unverified_download_is_refused_and_not_remembered(mirror, file, content, message):
    good = (mirror / file).read_bytes()
    (mirror / file).unlink()
    if content is not None:
        (mirror / file).write_bytes(content)
    with pytest.raises(DevError, match=message):
        found()
    (mirror / file).write_bytes(good)
    assert found() == list(NAMES)


def test_assets_folder_comes_before_path(rig, monkeypatch):
    install(rig, "path", NAMES)
    assert set(found()) == {"path"}
    install(rig, "assets", NAMES)
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(rig.folder / "assets"))
    assert set(found()) == {"assets"}


def test_incomplete_assets_folder_is_an_error(rig, monkeypatch):
    install(rig, "assets", ["etcd", "kubectl"])
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(rig.folder / "assets"))
    with pytest.raises(DevError, match="has no kube-apiserver"):
        found()


def test_a_lone_kubectl_on_path_is_not_mixed_in(rig):
    install(rig, "path", ["kubectl"])
    assert found() == list(NAMES)
