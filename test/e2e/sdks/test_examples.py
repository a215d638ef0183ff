"""The example plugins pass the conformance suite, and serve the real host."""

import contextlib
import sqlite3
import sys

import yaml

from conformance.run import conform
from e2e.sdks.support import ENVIRONMENT, EXAMPLES, command, start
from harness import (
    CLEANUP_FINALIZER,
    condition,
    eventually,
    has_taint,
    ingress,
    node,
    program,
    service,
)
from tools import paths

CPP_EXAMPLE = paths.ROOT / "sdk/cpp/example"


def records(database):
    """Returns all that the lab's cloud holds."""
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return {
            table: connection.execute(f"SELECT * FROM {table}").fetchall()
            for table in ("load_balancers", "routes")
        }


def test_cpp_example_conforms(rig):
    socket, fixture = rig.socket_path(), yaml.safe_load((CPP_EXAMPLE / "fixture.yaml").read_text())
    config = f"--cloud-config={CPP_EXAMPLE}/machines.yaml"
    line = [program("hawser-example"), f"--socket={socket}", config]
    assert conform(rig, fixture, socket, command=line).named("passed")


def test_nodes_only_example_conforms(rig):
    plugin = start(rig, EXAMPLES / "rack.py", f"--cloud-config={EXAMPLES}/rack.toml")
    fixture = yaml.safe_load((EXAMPLES / "rack-fixture.yaml").read_text())
    assert conform(rig, fixture, plugin.socket).named("passed")


def test_full_example_conforms(rig):
    database, away = rig.folder / "lab.db", rig.folder / "away.db"
    socket, fixture = rig.socket_path(), yaml.safe_load((EXAMPLES / "lab-fixture.yaml").read_text())
    report = conform(
        rig,
        fixture,
        socket,
        command=command(EXAMPLES / "lab.py", socket, f"--cloud-config={EXAMPLES}/lab.toml"),
        env=ENVIRONMENT,
        resources=lambda: records(away if away.exists() else database),
        outage=lambda on: database.rename(away) if on else away.rename(database),
    )
    assert report.named("passed")


def test_nodes_only_example_is_the_hosts_child(kube, rig):
    launcher = f'#!/bin/sh\nexec "{sys.executable}" "{EXAMPLES}/rack.py" "$@"\n'
    rig.write("hawser-rack", launcher).chmod(0o755)
    host = rig.host(
        "--cloud-provider=rack",
        f"--cloud-config={EXAMPLES}/rack.toml",
        "--logging-format=json",
        "--v=4",
        env={**ENVIRONMENT, "PATH": str(rig.folder)},
    )
    kube.create(node("node-2"))
    eventually(lambda: not has_taint(kube.get("nodes", "node-2")))
    joined = kube.get("nodes", "node-2")
    assert joined["spec"]["providerID"] == "rack://node-2"
    assert joined["metadata"]["labels"]["topology.kubernetes.io/zone"] == "row-b"
    assert {"type": "InternalIP", "address": "10.0.0.2"} in joined["status"]["addresses"]
    assert host.stop() == 0


def test_full_example_serves_nodes_services_and_routes(kube, rig):
    def cloud():
        return records(rig.folder / "lab.db")

    plugin = start(rig, EXAMPLES / "lab.py", f"--cloud-config={EXAMPLES}/lab.toml")
    routes = ("--allocate-node-cidrs", "--configure-cloud-routes", "--cluster-cidr=10.244.0.0/16")
    rig.host("--cloud-provider=lab", plugin.flag, *routes)
    kube.create(node("node-1", pod_cidrs=["10.244.1.0/24"]))
    eventually(
        lambda: (
            (condition(kube.get("nodes", "node-1"), "NetworkUnavailable") or {})["status"]
            == "False"
        )
    )
    assert cloud()["routes"] == [("10.244.1.0/24", "kubernetes", "m-1")]

    kube.create(service("web"))
    assert eventually(lambda: ingress(kube.get("services", "web"))) == ["198.51.100.1"]
    assert CLEANUP_FINALIZER in kube.get("services", "web")["metadata"]["finalizers"]
    assert "requestID=" in plugin.wait_for_log('service="default/web" action="create"')

    plugin.start()
    kube.create(node("node-2", pod_cidrs=["10.244.2.0/24"]))
    eventually(lambda: '"backends": "m-1 m-2"' in cloud()["load_balancers"][0][2])

    kube.delete("services", "web")
    kube.delete("nodes", "node-1")
    left = {"load_balancers": [], "routes": [("10.244.2.0/24", "kubernetes", "m-2")]}
    eventually(lambda: cloud() == left)
