"""What the host makes of each kind of answer about a load balancer."""

import grpc
import pytest

from e2e.scripted import answer, done, failed, in_turn, pending
from e2e.steps import (
    OWNER,
    finalizers,
    join,
    serve,
    touch,
    wait_for_backends,
    wait_for_condition,
    wait_for_event,
    wait_for_ingress,
    wait_for_warning,
    wait_until_gone,
    warnings,
)
from harness import CLEANUP_FINALIZER, condition, consistently, eventually, ingress, service
from harness.stubs import pb

READY = "hawser/LoadBalancerReady"
OWN_FINALIZER = "sim.example.com/resources"


def test_a_failure_is_shown_keeps_the_old_status_and_is_retried(kube, sim, start_host):
    join(kube, sim, "n1")
    host = start_host(sim)
    before = ingress(serve(kube, "web"))
    sim.on_ensure["web"] = answer(failed("subnet s-1 is full"), "192.0.2.1")

    touch(kube, "services", "web")

    event = wait_for_event(kube, "web", "SyncLoadBalancerFailed", "subnet s-1 is full")
    assert event["type"] == "Warning"
    assert event["message"].startswith(
        "Error syncing load balancer: failed to ensure load balancer"
    )
    assert "s-1 is full" in wait_for_condition(kube, "services", "web", READY, "False")["message"]
    assert "subnet s-1 is full" in host.wait_for_log("Error syncing load balancer:")
    assert ingress(kube.get("services", "web")) == before

    sim.on_ensure.clear()
    wait_for_condition(kube, "services", "web", READY, "True")


def test_a_failed_update_of_backends_brings_a_full_ensure(kube, sim, start_host):
    join(kube, sim, "n1")
    start_host(sim)
    serve(kube, "web")
    sim.on_ensure["web"] = in_turn(answer(failed("the pool is locked")))

    join(kube, sim, "n2")

    wait_for_backends(sim, "web", ["n1", "n2"])
    message = wait_for_event(kube, "web", "UpdateLoadBalancerFailed")["message"]
    assert message.startswith("Error updating load balancer with new hosts [n1 n2]")
    assert "the pool is locked" in message
    assert [call.only_backends_changed for call in sim.ensures("web")] == [False, True, False]


def test_pending_throttled_and_implemented_elsewhere(kube, sim, start_host):
    join(kube, sim, "n1")
    sim.on_ensure["pending"] = answer(pending("waiting for an address"))
    sim.on_ensure["early"] = answer(pending(retry_ms=3_600_000), "192.0.2.1")
    sim.on_ensure["throttled"] = in_turn(answer(failed("slow down", "THROTTLED", 1000)))
    sim.on_ensure["elsewhere"] = answer(pb.Result(outcome="OUTCOME_IMPLEMENTED_ELSEWHERE"), "::1")
    for name in sim.on_ensure:
        kube.create(service(name))
    theirs = {"status": {"loadBalancer": {"ingress": [{"hostname": "theirs.example.com"}]}}}
    kube.patch("services", "elsewhere", theirs, subresource="status")
    start_host(sim)

    state = wait_for_condition(kube, "services", "pending", READY, "False")
    assert "waiting for an address" in state["message"]
    wait_for_event(kube, "pending", None, "waiting for an address")
    assert wait_for_ingress(kube, "early") == "192.0.2.1"
    wait_for_ingress(kube, "throttled")
    first, second = sim.ensures("throttled")
    assert second.at - first.at >= 0.99
    eventually(lambda: len(sim.ensures("pending")) >= 4)

    del sim.on_ensure["pending"]
    wait_for_event(kube, "pending", "EnsuredLoadBalancer")
    assert [warnings(kube, name) for name in ("pending", "early", "elsewhere")] == [[]] * 3
    assert len(sim.ensures("early")) == len(sim.ensures("elsewhere")) == 1
    assert ingress(kube.get("services", "elsewhere")) == ["theirs.example.com"]
    assert finalizers(kube, "elsewhere") == [CLEANUP_FINALIZER]
    assert kube.events("elsewhere", "EnsuredLoadBalancer") == []


def test_ingress_passes_through_in_order(kube, sim, start_host):
    ports = [{"port": 80, "protocol": "TCP", "error": "example.com/NoCertificate"}]
    entries = [
        {"hostname": "lb.example.com", "ports": ports},
        {"ip": "2001:db8::1", "ip_mode": "Proxy"},
        {"ip": "192.0.2.1"},
    ]
    want = [entries[0], {"ip": "2001:db8::1", "ipMode": "Proxy"}, entries[2] | {"ipMode": "VIP"}]
    sim.on_ensure["web"] = pb.EnsureLoadBalancersResponse(result=done(), ingress=entries)
    start_host(sim)

    assert serve(kube, "web")["status"]["loadBalancer"]["ingress"] == want

    sim.on_ensure["web"] = pb.EnsureLoadBalancersResponse(result=done(), ingress=entries[:0:-1])
    touch(kube, "services", "web")
    eventually(
        lambda: kube.get("services", "web")["status"]["loadBalancer"]["ingress"] == want[:0:-1]
    )


def test_nonsense_about_a_load_balancer_is_never_written(cluster, kube, sim, start_host):
    def with_ingress(*entries):
        return pb.EnsureLoadBalancersResponse(result=done(), ingress=entries)

    def with_update(**update):
        return answer(done(update=update), "192.0.2.1")

    sim.on_ensure = {
        "no-ingress": with_ingress(),
        "empty-entry": with_ingress({}),
        "not-an-ip": with_ingress({"ip": "lb.example.com"}),
        "ip-as-hostname": with_ingress({"hostname": "192.0.2.1"}),
        "bad-hostname": with_ingress({"hostname": "Not A Name"}),
        "bad-mode": with_ingress({"ip": "192.0.2.1", "ip_mode": "Tunnel"}),
        "mode-without-ip": with_ingress({"hostname": "lb.example.com", "ip_mode": "VIP"}),
        "no-outcome": answer(pb.Result(), "192.0.2.1"),
        "future-outcome": answer(pb.Result(outcome=99), "192.0.2.1"),
        "reserved-key": with_update(set_annotations={OWNER: "other", "example.com/a": "b"}),
        "bad-label": with_update(set_labels={"a": "has spaces", "b": "fine"}),
        "undeclared-finalizer": with_update(add_finalizers=[OWN_FINALIZER]),
        "hosts-finalizer": with_update(remove_finalizers=[CLEANUP_FINALIZER]),
    }
    join(kube, sim, "n1")
    for name in sim.on_ensure:
        kube.create(service(name))
    start_host(sim)

    serve(kube, "sound")

    for name in sim.on_ensure:
        wait_for_warning(kube, name)
        item = kube.get("services", name)
        metadata = item["metadata"]
        assert (metadata["annotations"], metadata.get("labels")) == ({OWNER: "sim"}, None), name
        assert metadata["finalizers"] == [CLEANUP_FINALIZER], name
        if not sim.on_ensure[name].result.HasField("update"):
            assert (ingress(item), kube.events(name, "EnsuredLoadBalancer")) == ([], []), name
    assert [w for w in cluster.writes("services") if w["responseStatus"]["code"] == 422] == []


@pytest.mark.parametrize(
    ("script", "text"),
    [
        (
            lambda _, call: call.abort(grpc.StatusCode.PERMISSION_DENIED, "key expired"),
            "key expired",
        ),
        (pb.EnsureLoadBalancersResponse(service_uid="stranger", result=done()), ""),
    ],
    ids=["a bare status", "a stream that leaves the Service out"],
)
def test_a_call_that_fails_whole(kube, sim, start_host, script, text):
    sim.on_call["EnsureLoadBalancers"] = script
    start_host(sim)
    kube.create(service("web"))

    wait_for_event(kube, "web", "SyncLoadBalancerFailed", text)

    sim.on_call.clear()
    touch(kube, "services", "web")
    wait_for_ingress(kube, "web")


def test_events_and_updates_come_with_any_result(kube, sim, start_host):
    def attached():
        return condition(kube.get("services", "web"), "example.com/Attached")

    events = [
        {"warning": True, "reason": "OldAnnotation", "message": "use the new one"},
        {"reason": "Long", "message": "x" + "é" * 2000},
    ]
    update = {
        "set_annotations": {"example.com/id": 'lb "1"'},
        "set_labels": {"example.com/tier": "gold"},
        "set_conditions": [{"type": "example.com/Attached", "status": 2, "reason": "NoPort"}],
    }
    sim.on_ensure["web"] = answer(failed("no port", "INVALID_INPUT", events=events, update=update))
    join(kube, sim, "n1")
    start_host(sim)
    kube.create(service("web", annotations={"example.com/old": "x"}, labels={"mine": "x"}))

    assert wait_for_event(kube, "web", "OldAnnotation", "use the new one")["type"] == "Warning"
    assert 1000 < len(wait_for_event(kube, "web", "Long")["message"].encode()) <= 1024
    assert eventually(attached)["status"] == "False"
    metadata = kube.get("services", "web")["metadata"]
    assert metadata["annotations"]["example.com/id"] == 'lb "1"'
    assert metadata["labels"] == {"mine": "x", "example.com/tier": "gold"}

    update = {
        "remove_annotations": ["example.com/old", "example.com/never-there"],
        "remove_labels": ["example.com/tier"],
        "remove_conditions": ["example.com/Attached"],
    }
    sim.on_ensure["web"] = answer(done(update=update), "192.0.2.1")
    touch(kube, "services", "web")
    wait_for_ingress(kube, "web")
    eventually(lambda: attached() is None)
    metadata = kube.get("services", "web")["metadata"]
    assert "example.com/old" not in metadata["annotations"]
    assert metadata["labels"] == {"mine": "x"}


@pytest.mark.parametrize("replaces", [False, True], ids=["beside the usual one", "in its place"])
def test_a_plugins_own_finalizer(kube, scripted, start_host, replaces):
    def add_it_first(item, _):
        if OWN_FINALIZER in item.finalizers:
            return None
        return answer(pending(retry_ms=10, update={"add_finalizers": [OWN_FINALIZER]}))

    plugin = scripted(finalizers=[OWN_FINALIZER], replaces_generic_finalizer=replaces)
    plugin.on_ensure["web"] = add_it_first
    join(kube, plugin, "n1")
    inherited = service("inherited", type="ClusterIP")
    inherited["metadata"]["finalizers"] = [OWN_FINALIZER]
    kube.create(inherited)
    start_host(plugin)

    serve(kube, "web")

    want = {OWN_FINALIZER} if replaces else {OWN_FINALIZER, CLEANUP_FINALIZER}
    assert set(finalizers(kube, "web")) == want
    eventually(lambda: finalizers(kube, "inherited") == [])
    assert plugin.deletes("inherited")
    kube.delete("services", "web")
    wait_until_gone(kube, "services", "web")
    assert (plugin.load_balancers, warnings(kube)) == ({}, [])


def test_a_plugins_own_update_does_not_bring_another_ensure(kube, sim, start_host):
    def stamp(*_):
        update = {"set_annotations": {"example.com/syncs": str(len(sim.ensures("web")))}}
        return answer(done(update=update), "192.0.2.1")

    sim.on_ensure["web"] = stamp
    start_host(sim)

    serve(kube, "web")

    serve(kube, "canary")
    consistently(lambda: len(sim.ensures("web")) <= 2, duration=0.5)
