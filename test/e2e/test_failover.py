"""Restarts of the host and of the API server, and two replicas on one Lease."""

import signal
import time
from datetime import UTC, datetime

import grpc
import pytest

from e2e.leases import ENDLESS_LEASE, LEASE, SHORT_LEASE, lease
from e2e.relay import Relay
from e2e.scripted import WRITES, Hold
from e2e.steps import (
    initialized_node,
    join,
    lists,
    orphan,
    serve,
    versions,
    wait_for_condition,
    wait_for_event,
    wait_for_ingress,
    wait_for_routes,
    wait_until_gone,
    wait_until_initialized,
)
from harness import (
    SHUTDOWN_TAINT,
    consistently,
    eventually,
    free_port,
    has_taint,
    instance,
    node,
    service,
)
from harness.stubs import channel, pb, rpc

ACQUIRED = f"successfully acquired lease kube-system/{LEASE}"


def wait_until_warm(cluster, hosts):
    """Waits until this many hosts have listed Nodes and Services, and watch them."""

    def watches(resource):
        return sum(
            (event["verb"], event["stage"]) == ("watch", "ResponseStarted")
            and event["objectRef"]["resource"] == resource
            for event in cluster.audit_events()
        )

    eventually(lambda: min(watches("nodes"), watches("services")) >= hosts)


@pytest.fixture
def sidecars(scripted):
    """Two runs of one plugin, in front of one cloud."""
    first, second = scripted(), scripted()
    second.instances, second.routes = first.instances, first.routes
    second.load_balancers = first.load_balancers
    return first, second


def test_a_restart_on_a_converged_cluster_writes_nothing(cluster, kube, rig, start_local):
    inventory = rig.inventory(
        [instance("dual", "127.0.0.2", "fd00::1"), instance("stopped", state="stopped")]
    )
    host = start_local(inventory, "--node-status-update-frequency=100ms")
    kube.create(node("dual", pod_cidrs=["10.244.1.0/24", "fd00:244:0:1::/64"]))
    kube.create(node("stopped", ready="Unknown"))
    wait_for_condition(kube, "nodes", "dual", "NetworkUnavailable", "False")
    eventually(lambda: has_taint(kube.get("nodes", "stopped"), SHUTDOWN_TAINT))
    wait_until_initialized(kube, "dual")
    wait_until_initialized(kube, "stopped")
    serve(kube, "web", ports=[free_port()])
    wait_for_condition(kube, "services", "web", "hawser/LoadBalancerReady", "True")
    assert host.stop() == 0
    before = versions(kube, "nodes"), versions(kube, "services"), inventory.state_file.read_text()
    ensured = sum(event["count"] for event in kube.events("web", "EnsuredLoadBalancer"))
    restarted_at = datetime.now(UTC)

    host.start()

    eventually(lambda: sum(e["count"] for e in kube.events("web", "EnsuredLoadBalancer")) > ensured)
    kube.create(initialized_node("canary", "local://i-canary", ready="Unknown"))
    wait_until_gone(kube, "nodes", "canary")
    written = {
        write["objectRef"]["name"]
        for write in cluster.writes("nodes", "services")
        if datetime.fromisoformat(write["requestReceivedTimestamp"]) > restarted_at
    }
    assert written <= {"canary"}
    after = versions(kube, "nodes"), versions(kube, "services"), inventory.state_file.read_text()
    assert after == before


def test_the_host_rides_out_a_restart_of_the_api_server(cluster, kube, sim, start_host):
    join(kube, sim, "witness")
    host = start_host(sim, *ENDLESS_LEASE)
    serve(kube, "leaving")
    hold = sim.on_ensure["under-way"] = Hold()
    kube.create(service("under-way"))
    hold.wait_for_call()
    holder = lease(kube)["holderIdentity"]

    cluster.stop_apiserver()
    hold.release()
    standby = start_host(sim, *ENDLESS_LEASE)
    cluster.start_apiserver()

    sim.add("n1")
    kube.create(node("n1"))
    kube.delete("services", "leaving")
    wait_until_initialized(kube, "n1")
    wait_for_ingress(kube, "under-way")
    wait_until_gone(kube, "services", "leaving")
    assert [lb.name for lb in sim.load_balancers.values()] == ["under-way"]
    assert (sim.deletes("under-way"), lease(kube)["holderIdentity"]) == ([], holder)

    # A host that started with no API server to talk to has caught up as well.
    assert host.stop() == 0
    standby.wait_until_leading()
    serve(kube, "later")


def test_sigterm_hands_over_at_once_to_a_warm_standby(cluster, kube, sidecars, start_host):
    first, second = sidecars
    join(kube, first, "witness", pod_cidrs=["10.244.1.0/24"])
    leader = start_host(first, *ENDLESS_LEASE)
    leader.wait_for_log(ACQUIRED)
    standby = start_host(second, *ENDLESS_LEASE)
    wait_until_warm(cluster, hosts=2)
    before = lease(kube)
    wait_for_event(kube, LEASE, "LeaderElection", f"{before['holderIdentity']} became leader")
    hold = first.on_ensure["web"] = Hold()
    first.add("n1")
    kube.create(node("n1"))
    kube.create(service("web"))
    wait_until_initialized(kube, "n1")
    hold.wait_for_call()
    assert (second.calls(*WRITES), second.lookups("n1", pb.PURPOSE_INITIALIZE)) == ([], [])
    assert (second.may_write_until, standby.lines(ACQUIRED)) == (0, [])

    listed = lists(cluster)

    assert leader.stop() == 0

    wait_for_ingress(kube, "web")
    after = lease(kube)
    assert after["holderIdentity"] not in ("", before["holderIdentity"])
    assert after["leaseTransitions"] == before["leaseTransitions"] + 1
    assert standby.lines(ACQUIRED)
    eventually(lambda: hold.abandoned)
    assert lists(cluster) == listed

    assert standby.stop() == 0
    released = lease(kube)
    assert (released.get("holderIdentity", ""), released["leaseDurationSeconds"]) == ("", 1)
    assert released["leaseTransitions"] == after["leaseTransitions"]


def test_a_standby_that_exits_leaves_the_lease_alone(cluster, kube, sidecars, start_host):
    start_host(sidecars[0], *ENDLESS_LEASE).wait_until_leading()
    holder = lease(kube)["holderIdentity"]
    standby = start_host(sidecars[1], *ENDLESS_LEASE)
    wait_until_warm(cluster, hosts=2)

    assert standby.stop() == 0

    assert (lease(kube)["holderIdentity"], lease(kube)["leaseTransitions"]) == (holder, 0)


def test_after_sigkill_the_standby_waits_out_the_lease(cluster, kube, sidecars, start_host):
    first, second = sidecars
    join(kube, first, "witness")
    leader = start_host(first, *SHORT_LEASE)
    leader.wait_until_leading()
    start_host(second, *SHORT_LEASE)
    wait_until_warm(cluster, hosts=2)
    serve(kube, "leaving")
    hold = first.on_ensure["web"] = Hold()
    kube.create(service("web"))
    hold.wait_for_call()

    leader.kill()

    first.add("n1")
    kube.create(node("n1"))
    orphan(kube, first, "gone")
    kube.delete("services", "leaving")
    wait_until_initialized(kube, "n1")
    wait_for_ingress(kube, "web")
    wait_until_gone(kube, "nodes", "gone")
    wait_until_gone(kube, "services", "leaving")
    assert (hold.abandoned, lease(kube)["leaseTransitions"]) == (1, 1)
    assert second.calls(*WRITES)[0].at > first.may_write_until
    assert [lb.name for lb in second.load_balancers.values()] == ["web"]


def test_a_frozen_leaders_plugin_stops_writing(cluster, kube, rig, start_host):
    def may_write(plugin):
        request = pb.DeleteLoadBalancerRequest(cluster_name="kubernetes", service={"uid": "none"})
        with channel(plugin.socket) as connection:
            try:
                reply = rpc.CloudProviderStub(connection).DeleteLoadBalancer(request, timeout=30)
            except grpc.RpcError as error:
                assert error.code() == grpc.StatusCode.FAILED_PRECONDITION
                return False
        return reply.result.outcome == pb.OUTCOME_DONE

    inventory = rig.inventory([instance("n1")])
    first, second = (rig.plugin("local", inventory.path) for _ in range(2))
    leader = start_host("--cloud-provider=local", first.flag, *SHORT_LEASE)
    eventually(lambda: may_write(first))
    standby = start_host("--cloud-provider=local", second.flag, *SHORT_LEASE)
    wait_until_warm(cluster, hosts=2)
    assert not may_write(second)

    leader.signal(signal.SIGSTOP)
    kube.create(node("n1"))
    kube.create(service("web", ports=[free_port()]))

    standby.wait_until_leading()
    assert not may_write(first)
    wait_until_initialized(kube, "n1")
    wait_for_ingress(kube, "web")
    holder = lease(kube)["holderIdentity"]

    leader.signal(signal.SIGCONT)
    assert leader.wait() == 1
    assert leader.lines("leaderelection lost")
    # As it thaws it may begin on what it sees, but can write nothing.
    assert not leader.lines("Successfully initialized")
    assert not leader.lines("Ensured load balancer")
    assert not first.lines("Changed a cloud resource")
    assert (may_write(first), lease(kube)["holderIdentity"]) == (False, holder)


@pytest.mark.full
def test_a_thawed_leader_sends_no_write_to_an_unfenced_plugin(kube, scripted, start_host):
    plugin = scripted(capabilities={"load_balancers": True})
    leader = start_host(plugin, "--drift-check-period=1s", *SHORT_LEASE)
    serve(kube, "web")
    wait_for_event(kube, "web", "EnsuredLoadBalancer")

    leader.signal(signal.SIGSTOP)
    start_host(scripted(), *SHORT_LEASE).wait_until_leading()
    plugin.history.clear()
    leader.signal(signal.SIGCONT)

    assert leader.wait() == 1
    assert plugin.calls(*WRITES) == []


@pytest.mark.full
def test_a_standby_that_was_cut_off_catches_up_before_it_acts(cluster, kube, sidecars, start_host):
    first, second = sidecars
    join(kube, first, "n1", pod_cidrs=["10.244.1.0/24"])
    leader = start_host(first, *ENDLESS_LEASE)
    serve(kube, "web")
    with Relay(cluster.port) as relay:
        standby = start_host(second, f"--master={relay.url}", *ENDLESS_LEASE)
        wait_until_warm(cluster, hosts=2)

        relay.cut = True
        join(kube, first, "n2", pod_cidrs=["10.244.2.0/24"])
        wait_for_routes(first, {"10.244.1.0/24": "n1", "10.244.2.0/24": "n2"})
        # Long enough for the watches to back off further than the polls of the Lease do.
        consistently(lambda: standby.running, duration=8)
        assert leader.stop() == 0
        relay.cut = False

        serve(kube, "later")
    assert second.calls("ChangeRoutes") == []
    assert {tuple(call.backends) for call in second.ensures("web")} == {("n1", "n2")}


def test_a_leader_stops_as_soon_as_it_sees_another_holder(kube, sim, start_host):
    host = start_host(sim, *ENDLESS_LEASE)
    hold = sim.on_ensure["web"] = Hold()
    kube.create(service("web"))
    hold.wait_for_call()

    kube.patch("leases", LEASE, {"spec": {"holderIdentity": "another"}}, "kube-system")

    assert host.wait() == 1
    assert host.lines("leaderelection lost")
    eventually(lambda: hold.abandoned)
    assert lease(kube)["holderIdentity"] == "another"


@pytest.mark.full
def test_a_leader_that_cannot_renew_exits_before_its_lease_ends(cluster, kube, sim, start_host):
    host = start_host(sim, *SHORT_LEASE)
    serve(kube, "web")

    cluster.apiserver.signal(signal.SIGSTOP)
    frozen_at = time.time()
    try:
        assert host.wait() == 1
    finally:
        cluster.apiserver.signal(signal.SIGCONT)

    assert host.lines("leaderelection lost")
    assert sim.may_write_until < frozen_at + 6


def test_without_an_election_no_lease_is_touched(cluster, kube, sim, start_host):
    host = start_host(sim, "--leader-elect=false")

    serve(kube, "web")

    assert host.stop() == 0
    resources = {event.get("objectRef", {}).get("resource") for event in cluster.audit_events()}
    assert "services" in resources and "leases" not in resources
