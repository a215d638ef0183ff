"""No load balancer outlives its Service, and no Service goes before its load balancer."""

import contextlib

import pytest

from e2e.scripted import Hold, answer, failed, in_turn, pending
from e2e.steps import (
    OWNER,
    finalizers,
    is_listening,
    join,
    rules_without,
    serve,
    touch,
    wait_for_event,
    wait_for_ingress,
    wait_until_gone,
    warnings,
)
from harness import (
    CLEANUP_FINALIZER,
    ApiError,
    condition,
    eventually,
    free_port,
    ingress,
    instance,
    node,
    rule,
    service,
)
from harness.stubs import pb

THEIRS = "example.com/theirs"


def wait_until_released(kube, name):
    """Waits until nothing of the host's is left on a Service."""

    def released():
        item = kube.get("services", name)
        assert CLEANUP_FINALIZER not in item["metadata"].get("finalizers", [])
        assert OWNER not in item["metadata"].get("annotations", {})
        assert (ingress(item), condition(item, "hawser/LoadBalancerReady")) == ([], None)
        return True

    eventually(released, f"{name} to be released")


def test_a_type_change_and_a_deletion_while_the_host_was_down(kube, rig, start_local):
    inventory = rig.inventory([instance("n1")])
    host = start_local(inventory)
    kube.create(node("n1"))
    port = free_port()
    made = {name: serve(kube, name, ports=[port]) for name in ("retyped", "deleted", "kept")}
    assert host.stop() == 0

    kube.patch("services", "retyped", {"spec": {"type": "ClusterIP"}})
    kube.delete("services", "deleted")
    host.start()

    wait_until_gone(kube, "services", "deleted")
    wait_until_released(kube, "retyped")
    state = inventory.state_file.read_text()
    assert [name for name in made if made[name]["metadata"]["uid"] in state] == ["kept"]
    eventually(lambda: [n for n in made if is_listening(ingress(made[n])[0], port)] == ["kept"])
    assert ingress(kube.get("services", "kept")) == ingress(made["kept"])


def test_a_service_changes_type_and_back(kube, sim, start_host):
    join(kube, sim, "n1")
    start_host(sim)
    kube.create(service("never-served", type="NodePort"))
    serve(kube, "web")

    kube.patch("services", "web", {"spec": {"type": "NodePort"}})
    wait_until_released(kube, "web")
    assert sim.load_balancers == {}

    kube.patch("services", "web", {"spec": {"type": "LoadBalancer"}})
    wait_for_ingress(kube, "web")
    assert finalizers(kube, "web") == [CLEANUP_FINALIZER]
    assert (sim.ensures("never-served"), sim.deletes("never-served")) == ([], [])


def test_only_the_hosts_finalizer_is_removed(kube, sim, start_host):
    join(kube, sim, "n1")
    start_host(sim)
    serve(kube, "web")
    kube.patch(
        "services", "web", [{"op": "add", "path": "/metadata/finalizers/0", "value": THEIRS}]
    )

    kube.delete("services", "web")

    wait_until_released(kube, "web")
    touch(kube, "services", "web")
    serve(kube, "canary")
    assert finalizers(kube, "web") == [THEIRS]
    assert len(sim.ensures("web")) == 1


def test_a_service_deleted_after_its_finalizer_was_stripped_is_cleaned_up(kube, sim, start_host):
    join(kube, sim, "n1")
    start_host(sim)
    uid = serve(kube, "web")["metadata"]["uid"]
    sim.on_delete["web"] = failed("the cloud is busy", "THROTTLED", 100)
    kube.delete("services", "web")
    eventually(lambda: sim.deletes("web"))

    kube.patch("services", "web", {"metadata": {"finalizers": None}})
    wait_until_gone(kube, "services", "web")
    wait_for_event(kube, "web", "DeleteLoadBalancerFailed", "Error deleting load balancer: ")
    sim.on_delete.clear()

    eventually(lambda: uid not in sim.load_balancers)


@pytest.mark.parametrize("plugin_is", ["up", "down"])
def test_a_service_made_again_under_its_old_name(kube, sim, start_host, plugin_is):
    join(kube, sim, "n1")
    start_host(sim)
    old = serve(kube, "web")["metadata"]["uid"]
    hold = sim.on_delete["web"] = Hold()
    if plugin_is == "down":
        sim.stop()

    kube.delete("services", "web")
    kube.patch("services", "web", {"metadata": {"finalizers": None}})
    new = kube.create(service("web"))["metadata"]["uid"]
    hold.release()
    if plugin_is == "down":
        sim.start()

    ip = wait_for_ingress(kube, "web")
    eventually(lambda: list(sim.load_balancers) == [new])
    assert ip == sim.load_balancers[new].ip
    assert {call.request.service.uid for call in sim.deletes("web")} == {old}
    assert finalizers(kube, "web") == [CLEANUP_FINALIZER]


def test_an_answer_for_the_old_service_is_not_written_to_the_new_one(kube, sim, start_host):
    join(kube, sim, "n1")
    hold = sim.on_ensure["web"] = Hold()
    start_host(sim)
    kube.create(service("web"))
    hold.wait_for_call()

    kube.delete("services", "web")
    kube.patch("services", "web", {"metadata": {"finalizers": None}})
    new = kube.create(service("web"))["metadata"]["uid"]
    hold.release()

    assert wait_for_ingress(kube, "web") == sim.load_balancers[new].ip
    eventually(lambda: list(sim.load_balancers) == [new])


def test_a_delete_waits_for_the_ensure_in_flight(kube, sim, start_host):
    join(kube, sim, "n1")
    hold = sim.on_ensure["web"] = Hold()
    start_host(sim)
    kube.create(service("web"))
    hold.wait_for_call()

    kube.delete("services", "web")
    join(kube, sim, "n2")
    serve(kube, "canary")
    assert hold.abandoned or not sim.deletes("web")
    hold.release()

    wait_until_gone(kube, "services", "web")
    assert [lb.name for lb in sim.load_balancers.values()] == ["canary"]
    assert len(sim.ensures("web")) == 1


def test_the_finalizer_stays_until_the_delete_is_done(kube, sim, start_host):
    join(kube, sim, "n1")
    sim.on_ensure["half-built"] = answer(failed("no quota for a listener"))
    start_host(sim)
    for name in ("slow", "failing", "no-outcome", "elsewhere"):
        serve(kube, name)
    kube.create(service("half-built"))
    eventually(lambda: sim.ensures("half-built"))
    sim.on_delete["slow"] = in_turn(pending(), pending())
    sim.on_delete["failing"] = failed("deletion protection is on", "DENIED")
    sim.on_delete["no-outcome"] = pb.Result(message="half an answer")
    sim.on_delete["elsewhere"] = pb.Result(outcome=pb.OUTCOME_IMPLEMENTED_ELSEWHERE)

    for name in ("slow", "failing", "no-outcome", "elsewhere", "half-built"):
        kube.delete("services", name)

    wait_until_gone(kube, "services", "slow", "elsewhere", "half-built")
    assert (len(sim.deletes("slow")), len(sim.deletes("half-built"))) == (3, 1)
    message = wait_for_event(kube, "failing", "SyncLoadBalancerFailed")["message"]
    assert message.startswith("Error syncing load balancer: failed to delete load balancer: ")
    assert "deletion protection is on" in message
    wait_for_event(kube, "no-outcome", "SyncLoadBalancerFailed")
    assert finalizers(kube, "failing") == finalizers(kube, "no-outcome") == [CLEANUP_FINALIZER]
    assert warnings(kube, "slow") == []

    sim.on_delete.clear()
    with contextlib.suppress(ApiError):  # The host's own next try may come first.
        touch(kube, "services", "failing")
    wait_until_gone(kube, "services", "failing")


def test_a_terminating_service_is_never_ensured(kube, sim, start_host):
    join(kube, sim, "n1")
    leaving = service("leaving")
    leaving["metadata"]["finalizers"] = [THEIRS]
    kube.create(leaving)
    kube.delete("services", "leaving")
    start_host(sim)

    serve(kube, "canary")

    assert (sim.ensures("leaving"), warnings(kube, "leaving")) == ([], [])


def test_nothing_is_built_until_the_finalizer_can_be_added(cluster, kube, sim, start_host):
    identity = cluster.identity("no-status", rules_without("services/status", "patch"))
    join(kube, sim, "n1")
    start_host(sim, identity=identity)
    kube.create(service("web"))

    wait_for_event(kube, "web", "SyncLoadBalancerFailed", "finalizer")
    assert sim.ensures("web") == []

    cluster.grant(identity.user, [rule("services/status", "patch")])
    touch(kube, "services", "web")
    wait_for_ingress(kube, "web")


def test_a_cleanup_is_finished_after_the_service_moves_to_another_class(kube, sim, start_host):
    join(kube, sim, "n1")
    start_host(sim)
    serve(kube, "web")
    sim.on_delete["web"] = pending()
    kube.patch("services", "web", {"spec": {"type": "ClusterIP"}})
    eventually(lambda: sim.deletes("web"))

    spec = {"type": "LoadBalancer", "loadBalancerClass": "example.com/theirs"}
    kube.patch("services", "web", {"spec": spec})
    status = {"loadBalancer": {"ingress": [{"hostname": "theirs.example.com"}]}}
    kube.patch("services", "web", {"status": status}, subresource="status")
    serve(kube, "canary")
    sim.on_delete.clear()

    eventually(lambda: finalizers(kube, "web") == [])
    assert [lb.name for lb in sim.load_balancers.values()] == ["canary"]
    assert ingress(kube.get("services", "web")) == ["theirs.example.com"]
