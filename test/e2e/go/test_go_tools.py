"""Finding Go, its generated code, and the guards around upstream's providers."""

import hashlib
import io
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from tools import golang, paths, programs, venv
from upstream import loopback
from upstream.peer import differences
from upstream.providers import Provider

OURS = "http://127.0.0.1:9"
OTHER = "https://cloud.invalid"


def test_the_generated_code_follows_the_protocol():
    committed = {file.name: file.read_text() for file in golang.GENERATED.glob("*.pb.go")}
    generated = golang.generated_code()
    stale = [name for name in committed | generated if committed.get(name) != generated.get(name)]
    assert stale == [], "run ./dev generate"


def test_the_sdk_needs_no_kubernetes_module():
    assert "k8s.io" not in (golang.SDK / "go.sum").read_text()


def test_the_manuals_code_is_the_tested_code():
    for page, folder in [("go-sdk.md", golang.SDK / "example"), ("bridge.md", golang.UPSTREAM)]:
        sources = "".join(file.read_text() for file in folder.rglob("*.go"))
        blocks = re.findall(r"```go\n(.*?)```", (paths.ROOT / "docs" / page).read_text(), re.DOTALL)
        assert blocks
        assert [block for block in blocks if block not in sources] == []


def test_each_deliberate_difference_is_in_the_manual():
    rows = re.findall(r"^\| \*\*(.+?)\*\*", differences.MANUAL.read_text(), re.MULTILINE)
    assert sorted(rows) == sorted(differences.PATTERNS)


@pytest.mark.parametrize(("version", "installs"), [("1.19.8", True), ("1.30rc1", False)])
def test_go_is_installed_only_if_the_one_at_hand_is_too_old(rig, monkeypatch, version, installs):
    at_hand = rig.write("path/go", f"#!/bin/sh\necho go version go{version} linux/amd64\n")
    at_hand.chmod(0o755)
    for name in ("tar", "gzip"):
        (at_hand.parent / name).symlink_to(shutil.which(name))
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name in ("go/bin/go", "go/src/fmt/print.go"):
            tar.addfile(tarfile.TarInfo(name))
    release = f"mirror/go{programs.GO_VERSION}.linux-{programs.go_architecture()}.tar.gz"
    rig.write(release, archive.getvalue())
    rig.write(f"{release}.sha256", hashlib.sha256(archive.getvalue()).hexdigest())
    monkeypatch.setenv("HAWSER_GO_MIRROR", (rig.folder / "mirror").as_uri())
    monkeypatch.setenv("XDG_CACHE_HOME", str(rig.folder / "cache"))
    monkeypatch.setenv("PATH", str(at_hand.parent))
    monkeypatch.setattr(golang, "USUAL_PLACE", str(rig.folder / "absent"))

    found = golang.go.__wrapped__()
    assert (found != at_hand) == installs
    assert (found.resolve().parent.parent / "src/fmt/print.go").exists() == installs


def test_no_sample_of_long_tests_holds_one_of_upstreams():
    def collected(*args):
        command = [sys.executable, "-m", "pytest", "-q", "--collect-only", "test/upstream/peer"]
        options = {"cwd": paths.ROOT, "env": venv.environment(), "text": True}
        done = subprocess.run([*command, *args], capture_output=True, check=False, **options)
        return done.stdout.count("::test_")

    assert collected("--full", "--full-sample=seed") == 0
    assert collected("--upstream") > 0


@pytest.mark.parametrize(
    ("env", "text"),
    [
        ({"api_url": OURS}, ""),
        ({"api_url": "127.0.0.2:80"}, ""),
        ({}, f"[Global]\napi_url = {OURS}\n"),
        ({}, f'{{"a": 1, "api_url": "{OURS}"}}'),
        ({}, "--api_url=http://[::1]:80/v1"),
    ],
)
def test_endpoints_on_loopback_pass(env, text):
    assert loopback.check_endpoints(["api_url"], env, text) is None


@pytest.mark.parametrize(
    ("env", "text", "message"),
    [
        ({}, "", "api_url is not set"),
        ({}, f"# api_url = {OURS}\nother_api_url = {OURS}", "api_url is not set"),
        ({"api_url": ""}, "", "not on loopback"),
        ({}, f"api_url =\nnext = {OURS}", "not on loopback"),
        ({"api_url": "http://127.0.0.1.invalid"}, "", "not on loopback"),
        ({"api_url": OURS}, f"api_url: {OTHER}", "not on loopback"),
        ({"api_url": OURS, "UNDECLARED": OTHER}, "", f"{OTHER} is not on loopback"),
    ],
)
def test_a_provider_is_not_started_unless_every_endpoint_is_on_loopback(rig, env, text, message):
    with pytest.raises(loopback.NotLoopbackError, match=message):
        Provider("absent", endpoints=["api_url"]).start(rig, text, env=env)
    assert rig.processes == []
