"""The shutdown taint, and each rule for deleting a Node."""

import datetime
import time

import grpc
import pytest

from e2e.scripted import WRITES, Hold, address, failed, in_turn, pending
from e2e.steps import (
    PROVIDED_IP,
    annotate,
    finalizers,
    initialized_node,
    join,
    names,
    orphan,
    rules_without,
    serve,
    wait_for_addresses,
    wait_for_event,
    wait_for_ingress,
    wait_for_routes,
    wait_until_gone,
    wait_until_initialized,
)
from harness import (
    CLEANUP_FINALIZER,
    SHUTDOWN_TAINT,
    consistently,
    eventually,
    has_taint,
    instance,
    node,
    rule,
    service,
)
from harness.stubs import pb

TERMINATED = pb.INSTANCE_STATE_TERMINATED
LONG_GRACE = "--node-not-found-grace=24h"


def outlive_grace(kube, sim):
    """Waits until a Node younger than all others is deleted. The plugin needs a witness."""
    orphan(kube, sim, "canary")
    wait_until_gone(kube, "nodes", "canary")


def test_a_machine_is_stopped_started_and_terminated(kube, rig, start_local):
    inventory = rig.inventory([instance("n1"), instance("n2")])
    start_local(inventory, LONG_GRACE)
    other = {"key": "example.com/other", "effect": "NoExecute"}
    joining = node("n1")
    joining["spec"]["taints"].append(other)
    uid = kube.create(joining)["metadata"]["uid"]
    kube.create(node("n2"))
    wait_until_initialized(kube, "n1")

    inventory.update("n1", state="stopped")
    kube.set_ready("n1", "Unknown")
    eventually(lambda: has_taint(kube.get("nodes", "n1"), SHUTDOWN_TAINT))
    shutdown = {"key": SHUTDOWN_TAINT, "effect": "NoSchedule"}
    assert kube.get("nodes", "n1")["spec"]["taints"] == [other, shutdown]

    inventory.update("n1", state="running")
    kube.set_ready("n1", "True")
    eventually(lambda: kube.get("nodes", "n1")["spec"]["taints"] == [other])

    inventory.update("n1", state="terminated")
    kube.set_ready("n1", "Unknown")
    wait_until_gone(kube, "nodes", "n1")
    event = wait_for_event(kube, "n1", "DeletingNode")
    assert event["message"] == "Deleting node n1 because it does not exist in the cloud provider"
    assert event["source"]["component"] == "cloud-node-lifecycle-controller"
    assert (event["type"], event["involvedObject"]["uid"]) == ("Normal", uid)
    assert names(kube, "nodes") == {"n2"}


def test_the_shutdown_taint_follows_readiness(kube, sim, start_host):
    join(kube, sim, "witness", "still-ready")
    join(kube, sim, "silent", ready="Unknown")
    sim.add("still-ready", "silent", state=pb.INSTANCE_STATE_STOPPED)
    start_host(sim)
    eventually(lambda: has_taint(kube.get("nodes", "silent"), SHUTDOWN_TAINT))
    outlive_grace(kube, sim)

    sim.add("silent")
    sim.wait_for_checks("silent", count=2)

    tainted = {n["metadata"]["name"] for n in kube.list("nodes") if has_taint(n, SHUTDOWN_TAINT)}
    assert tainted == {"silent"}


def test_terminated_deletes_at_once_unless_ready_or_without_a_provider_id(kube, sim, start_host):
    join(kube, sim, "running", "ready")
    kube.create(node("no-id", tainted=False, ready="Unknown"))
    kube.create(node("no-id-tainted", ready="Unknown"))
    doomed = {"unknown": "Unknown", "false": "False", "absent": None}
    for name, ready in doomed.items():
        join(kube, sim, name, ready=ready, region="no-witness")
    sim.add("ready", "no-id", "no-id-tainted", *doomed, state=TERMINATED)
    start_host(sim, LONG_GRACE)

    wait_until_gone(kube, "nodes", *doomed)

    sim.add("canary", state=TERMINATED)
    outlive_grace(kube, sim)
    assert names(kube, "nodes") == {"running", "ready", "no-id", "no-id-tainted"}


def test_not_found_needs_a_silent_kubelet_and_a_witness_in_the_region(kube, sim, start_host):
    join(kube, sim, "witness")
    join(kube, sim, "stopped-witness", ready="Unknown", region="east")
    sim.add("stopped-witness", state=pb.INSTANCE_STATE_STOPPED)
    orphan(kube, sim, "ready", ready="True")
    orphan(kube, sim, "reports-false", ready="False")
    orphan(kube, sim, "alone-1", "alone-2", region="west")
    kube.create(node("no-id", tainted=False, ready="Unknown"))
    kube.create(node("no-id-tainted", ready=None))
    kept = names(kube, "nodes")
    orphan(kube, sim, "unknown")
    orphan(kube, sim, "absent", ready=None)
    orphan(kube, sim, "in-east", region="east")
    start_host(sim)

    wait_until_gone(kube, "nodes", "unknown", "absent", "in-east")

    outlive_grace(kube, sim)
    assert names(kube, "nodes") == kept
    assert wait_for_event(kube, "alone-1", "NodeDeletionBlocked")["type"] == "Warning"

    join(kube, sim, "west-witness", region="west")
    wait_until_gone(kube, "nodes", "alone-1", "alone-2")


def test_not_found_spares_a_node_younger_than_the_grace(kube, sim, start_host):
    join(kube, sim, "witness")
    start_host(sim, "--node-not-found-grace=3s")
    orphan(kube, sim, "young")
    created = kube.get("nodes", "young")["metadata"]["creationTimestamp"]

    wait_until_gone(kube, "nodes", "young")

    assert time.time() >= datetime.datetime.fromisoformat(created).timestamp() + 3


def test_with_no_witness_an_instance_once_found_must_be_missed_for_the_grace(kube, sim, start_host):
    join(kube, sim, "last", ready="Unknown")
    orphan(kube, sim, "never-found", region="west")
    start_host(sim, "--node-not-found-grace=3s")
    wait_for_event(kube, "never-found", "NodeDeletionBlocked")
    sim.wait_for_checks("last", count=2)

    # One miss, however long the next check takes to come.
    sim.on_instance["last"] = in_turn(pb.Instance(state=pb.INSTANCE_STATE_NOT_FOUND))
    sim.wait_for_checks("last", count=3)
    lost_at = time.time()
    # The host counts from when it asked, so the check that is under way must still find it.
    sim.wait_for_checks("last", count=2)
    del sim.instances["last"]
    wait_until_gone(kube, "nodes", "last")

    assert time.time() - lost_at >= 3
    assert names(kube, "nodes") == {"never-found"}


def test_what_an_earlier_run_of_the_plugin_found_does_not_count(kube, sim, start_host):
    join(kube, sim, "last", ready="Unknown")
    start_host(sim)
    sim.wait_for_checks("last", count=2)

    sim.stop()
    sim.instances.clear()
    sim.start()

    wait_for_event(kube, "last", "NodeDeletionBlocked")
    consistently(lambda: kube.find("nodes", "last"), duration=2)
    sim.wait_for_checks("last", count=1)
    assert kube.find("nodes", "last")


def test_no_error_or_odd_answer_means_gone(kube, sim, start_host):
    answers = {
        "failed": pb.Instance(result=failed("not found")),
        "failed-and-terminated": pb.Instance(state=TERMINATED, result=failed("oops", "DENIED")),
        "pending-and-not-found": pb.Instance(state=pb.INSTANCE_STATE_NOT_FOUND, result=pending()),
        "failed-and-stopped": pb.Instance(state=pb.INSTANCE_STATE_STOPPED, result=failed("oops")),
        "no-state": pb.Instance(),
        "future-state": pb.Instance(state=99),
        "not-managed": pb.Instance(state=pb.INSTANCE_STATE_NOT_MANAGED),
    }
    join(kube, sim, "witness")
    orphan(kube, sim, *answers)
    sim.on_instance.update(answers)
    host = start_host(sim)
    outlive_grace(kube, sim)

    def refuse(_, call):
        call.abort(grpc.StatusCode.NOT_FOUND, "no such machine")

    sim.on_call["GetInstances"] = refuse
    host.wait_for_log("no such machine")
    sim.add("victim", state=TERMINATED)
    orphan(kube, sim, "victim")
    sim.wait_for_checks("victim", count=2)
    sim.on_call["GetInstances"] = pb.GetInstancesResponse()
    sim.wait_for_checks("victim", count=2)

    assert names(kube, "nodes") == {"witness", "victim", *answers}
    assert wait_for_event(kube, "victim", "FailedToCheckInstance", "is kept")["count"] == 1
    assert not any(has_taint(item, SHUTDOWN_TAINT) for item in kube.list("nodes"))


def test_a_witness_that_could_not_be_read_is_none(kube, sim, start_host):
    join(kube, sim, "elsewhere", region="east")
    join(kube, sim, "witness")
    start_host(sim)
    outlive_grace(kube, sim)

    sim.on_instance["witness"] = pb.Instance(result=failed("the region is down"))
    orphan(kube, sim, "n1")

    wait_for_event(kube, "n1", "NodeDeletionBlocked")
    sim.wait_for_checks("n1", count=2)
    assert kube.find("nodes", "n1")


@pytest.mark.parametrize("meanwhile", ["became ready", "was made again"])
def test_a_stale_answer_deletes_nothing(kube, sim, start_host, meanwhile):
    join(kube, sim, "witness")
    join(kube, sim, "n1", ready="Unknown")
    start_host(sim, LONG_GRACE)
    sim.wait_for_checks("n1", count=1)
    hold = Hold()

    def terminated_but_late(item, call):
        hold(item, call)
        return pb.Instance(state=TERMINATED)

    sim.on_instance["n1"] = terminated_but_late
    hold.wait_for_call()
    # Several periods, so that every kind of check of the Node is among the calls that are held.
    consistently(lambda: kube.find("nodes", "n1"), duration=0.5)
    sim.on_instance.clear()
    if meanwhile == "became ready":
        kube.set_ready("n1", "True")
    else:
        kube.delete("nodes", "n1")
        join(kube, sim, "n1", ready="Unknown")
    hold.release()

    sim.add("canary", state=TERMINATED)
    outlive_grace(kube, sim)
    assert kube.find("nodes", "n1")


def test_an_answer_overtaken_by_a_later_one_deletes_nothing(kube, sim, start_host):
    join(kube, sim, "witness")
    join(kube, sim, "n1", ready="Unknown")
    start_host(sim)
    outlive_grace(kube, sim)
    hold = Hold()

    def missing_but_late(request, call):
        if request.purpose != pb.PURPOSE_CHECK or request.nodes[0].name != "n1":
            return None
        del sim.on_call["GetInstances"]
        hold(request, call)
        states = {"n1": pb.INSTANCE_STATE_NOT_FOUND, "witness": pb.INSTANCE_STATE_RUNNING}
        instances = [{"node_name": name, "state": state} for name, state in states.items()]
        return pb.GetInstancesResponse(instances=instances)

    sim.on_call["GetInstances"] = missing_but_late
    hold.wait_for_call()
    sim.add("n1", addresses=[address("10.9.9.9")])
    annotate(kube, "nodes", "n1", {PROVIDED_IP: "10.9.9.9"})
    wait_for_addresses(kube, "n1", [("InternalIP", "10.9.9.9")])
    hold.release()

    outlive_grace(kube, sim)
    assert kube.find("nodes", "n1")


def test_a_plugin_that_was_never_described_may_yet_find_the_node(kube, scripted, start_host):
    sim, late = scripted(), scripted("late", start=False)
    join(kube, sim, "witness")
    orphan(kube, sim, "not-found", "terminated")
    sim.add("terminated", state=TERMINATED)
    start_host(sim, late)

    wait_until_gone(kube, "nodes", "terminated")
    consistently(lambda: kube.find("nodes", "not-found"), duration=2)

    late.start()
    wait_until_gone(kube, "nodes", "not-found")


def test_a_refused_delete_is_reported_and_tried_again(cluster, kube, sim, start_host):
    identity = cluster.identity("no-delete", rules_without("nodes", "delete"))
    join(kube, sim, "witness")
    orphan(kube, sim, "n1")
    start_host(sim, identity=identity)

    event = wait_for_event(kube, "n1", "DeletingNodeFailed", "Failed deleting node n1: ")
    assert event["type"] == "Warning"

    cluster.grant(identity.user, [rule("nodes", "delete")])
    wait_until_gone(kube, "nodes", "n1")


def test_a_plugin_that_starts_blind_deletes_and_writes_nothing(kube, sim, start_host):
    orphan(kube, sim, "ready-1", ready="True", pod_cidrs=["10.244.1.0/24"])
    orphan(kube, sim, "silent")
    sim.routes["10.244.9.0/24"] = pb.Route(destination_cidr="10.244.9.0/24", blackhole=True)
    leaving = service("leaving")
    leaving["metadata"]["finalizers"] = [CLEANUP_FINALIZER]
    kube.create(leaving)
    kube.delete("services", "leaving")
    kube.create(service("new"))
    host = start_host(sim, serve=True)

    assert wait_for_event(kube, "ready-1", "PluginBlind", "sim")["type"] == "Warning"
    assert host.metrics().total("hawser_plugin_blind", plugin="sim") == 1
    consistently(lambda: kube.find("nodes", "silent"), duration=2)
    assert sim.calls(*WRITES) == []
    assert finalizers(kube, "leaving") == [CLEANUP_FINALIZER]

    sim.add("ready-1")
    wait_until_gone(kube, "nodes", "silent")
    wait_until_gone(kube, "services", "leaving")
    wait_for_ingress(kube, "new")
    wait_for_routes(sim, {"10.244.1.0/24": "ready-1"})
    assert host.metrics().total("hawser_plugin_blind", plugin="sim") == 0


@pytest.mark.parametrize("how", ["while it runs", "by a restart"])
def test_a_plugin_that_goes_blind_deletes_and_writes_nothing(kube, sim, start_host, how):
    join(kube, sim, "ready-1")
    join(kube, sim, "silent", ready="Unknown")
    start_host(sim)
    serve(kube, "web")
    sim.wait_for_checks("silent", count=2)

    if how == "by a restart":
        sim.stop()
        sim.instances.clear()
        sim.history.clear()
        kube.delete("services", "web")
        sim.start()
        wait_for_event(kube, "ready-1", "PluginBlind")
    else:
        sim.instances.clear()
        wait_for_event(kube, "ready-1", "PluginBlind")
        sim.history.clear()
        kube.delete("services", "web")

    consistently(lambda: kube.find("nodes", "silent"), duration=2)
    assert sim.calls(*WRITES) == []
    assert finalizers(kube, "web") == [CLEANUP_FINALIZER]


def test_an_inventory_of_another_site_deletes_nothing(kube, rig, start_local):
    kube.create(initialized_node("n1", "local://i-n1"))
    kube.create(initialized_node("n2", "local://i-n2", ready="Unknown"))

    start_local(rig.inventory([instance("someone-elses")]))

    wait_for_event(kube, "n1", "PluginBlind", "local")
    consistently(lambda: names(kube, "nodes") == {"n1", "n2"}, duration=2)


@pytest.mark.full
def test_a_real_scale_down_has_no_brake(kube, sim, start_host):
    many = [f"n{index}" for index in range(1000)]
    join(kube, sim, "witness")
    orphan(kube, sim, *many)

    start_host(sim)

    eventually(lambda: names(kube, "nodes") == {"witness"}, timeout=180)


@pytest.mark.parametrize("opted_in", [True, False])
def test_the_out_of_service_taint_is_opt_in_and_follows_the_shutdown_taint(
    kube, sim, start_host, opted_in
):
    def taints(name):
        return kube.get("nodes", name)["spec"].get("taints", [])

    shutdown = {"key": SHUTDOWN_TAINT, "effect": "NoSchedule"}
    out = {"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}
    join(kube, sim, "stopped", "silent", ready="Unknown")
    join(kube, sim, "recovered")
    kube.create(initialized_node("foreign", "metal://1"))
    by_hand = [{**out, "value": "nodeshutdown"}]
    for name in ("recovered", "foreign"):
        kube.patch("nodes", name, {"spec": {"taints": by_hand}})
    sim.instances["stopped"].state = pb.INSTANCE_STATE_STOPPED

    start_host(sim, f"--taint-out-of-service={opted_in}")

    assert eventually(lambda: taints("stopped")) == ([shutdown, out] if opted_in else [shutdown])
    if opted_in:
        wait_for_event(kube, "stopped", "NodeOutOfService", "instance is stopped")
    sim.wait_for_checks("silent")
    assert taints("silent") == []

    kube.set_ready("stopped", "True")
    eventually(lambda: taints("stopped") == [])
    eventually(lambda: taints("recovered") == ([] if opted_in else by_hand))
    assert taints("foreign") == by_hand
