"""The harness keeps the promises that other tests lean on."""

import json
import signal
import sys
from pathlib import Path

import pytest

from e2e.steps import is_alive
from harness import ApiError, consistently, eventually, node, realistic_node, rule, service
from harness.process import ExitedError
from tools import venv


def test_wipe_leaves_only_what_was_there_at_first(cluster, kube):
    kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}})
    held = service("web", namespace="team")
    held["metadata"]["finalizers"] = ["example.com/hold"]
    kube.create(held)
    kube.create(node("node-1"))
    cluster.identity("reader", [rule("nodes", "get")]).kube.get("nodes", "node-1")
    eventually(cluster.audit_events)

    cluster.wipe()

    assert kube.list("nodes") == []
    assert [item["metadata"]["name"] for item in kube.list("services")] == ["kubernetes"]
    assert kube.find("namespaces", "team") is None
    assert cluster.audit_events() == []
    assert cluster.host.kube.list("nodes") == []


def test_host_role_lacks_what_existing_roles_lack(cluster):
    for request in (
        lambda kube: kube.get("services", "kubernetes"),
        lambda kube: kube.list("leases"),
        lambda kube: kube.list("secrets"),
    ):
        with pytest.raises(ApiError) as denied:
            request(cluster.host.kube)
        assert denied.value.status == 403


def test_writes_are_audited_by_user(cluster, kube):
    kube.create(node("node-1"))
    writer = cluster.service_account("writer", [rule("nodes", "patch")])
    writer.kube.patch("nodes", "node-1", {"metadata": {"labels": {"a": "b"}}})
    (write,) = eventually(lambda: cluster.writes("nodes"))
    assert (write["verb"], write["user"]["username"]) == ("patch", writer.user)


def test_realistic_node_is_about_ten_kilobytes(kube):
    stored = kube.create(realistic_node("node-1"))
    assert 9_500 < len(json.dumps(stored, separators=(",", ":"))) < 11_000


@pytest.mark.full
def test_apiserver_restarts_with_its_data(cluster, kube):
    kube.create(node("node-1"))
    cluster.stop_apiserver()
    with pytest.raises(ConnectionError):
        kube.list("nodes")
    cluster.start_apiserver()
    assert len(cluster.host.kube.list("nodes")) == 1


def test_nothing_outlives_a_killed_parent(rig):
    script = """
import time
from harness import Rig
rig = Rig(None)
child = rig.spawn("sleeper", ["sh", "-c", "sleep 600 & echo $!; wait"])
print("started", rig.folder, child.pid, child.wait_until(lambda: child.log, "its id"), flush=True)
time.sleep(600)
"""
    env = {"PYTHONPATH": venv.environment()["PYTHONPATH"]}
    parent = rig.spawn("parent", [sys.executable, "-c", script], env)
    _, folder, *pids = parent.wait_for_log("started").split()
    assert [is_alive(pid) for pid in pids] == [True, True]

    parent.signal(signal.SIGKILL)

    eventually(lambda: not any(map(is_alive, pids)) and not Path(folder).exists())


def test_waiting_for_a_dead_process_fails_at_once(rig):
    process = rig.spawn("brief", ["sh", "-c", "echo last words; exit 3"])
    with pytest.raises(ExitedError, match="exited with 3:\nlast words"):
        process.wait_for_log("never", timeout=500)


def test_waits_can_fail():
    with pytest.raises(AssertionError, match="still waiting"):
        eventually(lambda: {}["absent"], timeout=0.05)
    values = iter([True, False])
    with pytest.raises(AssertionError, match="stopped holding"):
        consistently(lambda: next(values), duration=30)


def test_stubs_cover_the_protocol():
    from harness.stubs import pb, rpc

    assert pb.DescribeRequest.DESCRIPTOR.full_name == "hawser.cloudprovider.v1.DescribeRequest"
    assert callable(rpc.CloudProviderServicer.GetInstances)
