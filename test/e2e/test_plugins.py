"""Plugins that are absent, hang or die, and the supervised child."""

import os
import shutil
import signal
import time

import grpc
import pytest

from e2e.scripted import Hold
from e2e.steps import (
    finalizers,
    initialized_node,
    is_alive,
    join,
    names,
    orphan,
    serve,
    wait_for_event,
    wait_for_ingress,
    wait_for_routes,
    wait_for_warning,
    wait_until_gone,
    wait_until_initialized,
    warnings,
)
from harness import (
    CLEANUP_FINALIZER,
    consistently,
    eventually,
    free_port,
    has_taint,
    http_get,
    instance,
    node,
    program,
    service,
)

POD_CIDR = "10.244.1.0/24"


def only_child(host):
    (pid,) = eventually(host.children, "the host to start its plugin")
    return pid


def test_a_plugin_that_is_absent_at_start(kube, rig, start_host):
    socket = rig.socket_path()
    kube.create(node("n1"))
    kube.create(initialized_node("silent", "local://i-silent", ready="Unknown"))
    kube.create(service("web", ports=[free_port()]))
    host = start_host("--cloud-provider=local", f"--plugin=local={socket}")

    host.wait_until_leading()
    wait_for_event(kube, "n1", "FailedToInitialize", "local")
    wait_for_warning(kube, "web", "local")
    assert host.lines(str(socket))
    assert (host.children(), names(kube, "nodes")) == ([], {"n1", "silent"})

    rig.plugin("local", rig.inventory([instance("n1"), instance("silent")]).path, socket=socket)
    wait_until_initialized(kube, "n1")
    wait_for_ingress(kube, "web")


def test_an_absent_plugin_delays_only_what_might_be_its_own(kube, scripted, start_host):
    sim, absent = scripted(), scripted("absent", start=False)
    sim.add("n1")
    start_host(sim, absent)

    kube.create(node("n1", provider_id="sim://i-n1", pod_cidrs=[POD_CIDR]))

    wait_until_initialized(kube, "n1")
    serve(kube, "web")
    wait_for_routes(sim, {POD_CIDR: "n1"})


def test_calls_that_hang_are_given_up_and_repeated(kube, sim, start_host):
    join(kube, sim, "witness")
    start_host(sim, "--plugin-call-timeout=2s")
    serve(kube, "leaving")
    sim.add("joining")
    holds = [Hold() for _ in range(4)]
    sim.on_instance["joining"], sim.on_ensure["web"] = holds[:2]
    sim.on_delete["leaving"], sim.on_create_route[POD_CIDR] = holds[2:]

    join(kube, sim, "routed", pod_cidrs=[POD_CIDR])
    kube.create(service("web"))
    kube.delete("services", "leaving")
    kube.create(node("joining"))

    eventually(lambda: all(hold.abandoned for hold in holds))
    wait_for_event(kube, "joining", "FailedToInitialize")
    wait_for_event(kube, "web", "SyncLoadBalancerFailed")
    assert finalizers(kube, "leaving") == [CLEANUP_FINALIZER]

    for hold in holds:
        hold.release()
    wait_until_initialized(kube, "joining")
    wait_for_ingress(kube, "web")
    wait_until_gone(kube, "services", "leaving")
    wait_for_routes(sim, {POD_CIDR: "routed"})


def test_a_hanging_lookup_delays_no_other_node(kube, sim, start_host):
    sim.add("stuck", "next")
    hold = sim.on_instance["stuck"] = Hold()
    start_host(sim, "--plugin-call-timeout=1h")
    kube.create(node("stuck"))
    hold.wait_for_call()

    kube.create(node("next"))

    wait_until_initialized(kube, "next")


def test_calls_cut_off_by_a_plugins_death_are_repeated(kube, sim, start_host):
    join(kube, sim, "witness")
    host = start_host(sim)
    serve(kube, "leaving")
    sim.add("joining")
    hold = Hold()
    sim.on_ensure["web"] = sim.on_delete["leaving"] = sim.on_create_route[POD_CIDR] = hold
    join(kube, sim, "routed", pod_cidrs=[POD_CIDR])
    kube.create(service("web"))
    kube.delete("services", "leaving")
    hold.wait_for_call(3)
    sim.on_instance["joining"] = sim.on_instance["silent"] = hold
    kube.create(node("joining"))
    hold.wait_for_call(4)
    join(kube, sim, "silent", ready="Unknown")
    hold.wait_for_call(5)

    sim.stop()

    consistently(lambda: kube.find("nodes", "silent") and kube.find("services", "leaving"))
    hold.release()
    sim.start()
    wait_until_initialized(kube, "joining")
    assert wait_for_ingress(kube, "web") == next(
        lb.ip for lb in sim.load_balancers.values() if lb.name == "web"
    )
    wait_until_gone(kube, "services", "leaving")
    wait_for_routes(sim, {POD_CIDR: "routed"})
    assert host.running and kube.find("nodes", "silent")


def test_a_quick_restart_of_the_plugin_raises_no_warning(kube, sim, start_host):
    sim.add("n1")
    join(kube, sim, "witness")
    host = start_host(sim)
    serve(kube, "before")

    stopped_at = time.monotonic()
    sim.stop()
    host.wait_for_log("Plugin is down")
    kube.create(node("n1"))
    kube.create(service("web"))
    sim.start()
    host.wait_for_log("Plugin is up", count=2)
    was_quick = time.monotonic() - stopped_at < 2.5

    wait_for_event(kube, "n1", "Synced")
    wait_for_event(kube, "web", "EnsuredLoadBalancer")
    assert warnings(kube, "n1") + warnings(kube, "web") == [] or not was_quick


def test_a_sidecar_killed_during_a_call_leaves_a_stale_socket(kube, rig, start_host):
    inventory = rig.inventory([instance("n1")], latency="2s")
    plugin = rig.plugin("local", inventory.path)
    host = start_host("--cloud-provider=local", plugin.flag)
    kube.create(service("web", ports=[free_port()]))
    host.wait_for_log("Ensuring load balancer for service default/web")
    wait_for_event(kube, "web", "EnsuringLoadBalancer")

    plugin.kill()

    assert plugin.socket.exists()
    inventory.settings["latency"] = "0s"
    inventory.save()
    kube.create(node("n1"))
    plugin.start()
    wait_for_ingress(kube, "web")
    wait_until_initialized(kube, "n1")


def test_a_frozen_plugin_counts_as_down_and_deletes_nothing(kube, rig, start_host):
    inventory = rig.inventory([instance("n1"), instance("n2")])
    plugin = rig.plugin("local", inventory.path)
    host = start_host("--cloud-provider=local", plugin.flag, "--plugin-call-timeout=1h")
    kube.create(node("n1"))
    wait_until_initialized(kube, "n1")

    plugin.signal(signal.SIGSTOP)
    kube.set_ready("n1", "Unknown")
    host.wait_for_log("Plugin is down")
    kube.create(node("n2"))

    wait_for_event(kube, "n2", "FailedToInitialize", "local")
    assert host.running and kube.find("nodes", "n1")
    plugin.signal(signal.SIGCONT)
    wait_until_initialized(kube, "n2")
    assert kube.find("nodes", "n1")


def test_a_plugin_that_refuses_to_be_described_is_asked_again(kube, sim, start_host):
    def refuse(_, call):
        call.abort(grpc.StatusCode.FAILED_PRECONDITION, "this host is too old")

    sim.on_call["Describe"] = refuse
    sim.add("n1")
    kube.create(node("n1"))
    host = start_host(sim, "--cluster-name=prod")

    host.wait_for_log("this host is too old")
    assert {call.method for call in sim.history} == {"Describe"}
    assert sim.history[0].request.cluster_name == "prod"

    sim.on_call.clear()
    wait_until_initialized(kube, "n1")


def test_a_plugin_gets_only_the_calls_that_it_declares(kube, scripted, start_host):
    plugin = scripted(capabilities={"instances": True})
    plugin.add("n1")
    kube.create(service("web"))
    kube.create(node("n1", pod_cidrs=[POD_CIDR]))
    orphan(kube, plugin, "canary")
    start_host(plugin)

    wait_until_gone(kube, "nodes", "canary")
    assert {call.method for call in plugin.history} == {"Describe", "GetInstances"}
    assert finalizers(kube, "web") == []

    plugin.stop()
    plugin.description.capabilities.load_balancers = True
    plugin.description.capabilities.routes = True
    plugin.start()
    wait_for_ingress(kube, "web")
    wait_for_routes(plugin, {POD_CIDR: "n1"})


def test_controllers_can_be_turned_off(kube, sim, start_host):
    join(kube, sim, "witness", pod_cidrs=[POD_CIDR])
    sim.add("joining")
    kube.create(node("joining"))
    kube.create(service("web"))
    orphan(kube, sim, "canary")
    start_host(sim, "--controllers=-cloud-node,*,-service-lb-controller,service")

    wait_until_gone(kube, "nodes", "canary")

    wait_for_routes(sim, {POD_CIDR: "witness"})
    assert has_taint(kube.get("nodes", "joining"))
    assert (finalizers(kube, "web"), sim.ensures("web")) == ([], [])


def test_a_killed_child_is_started_again_and_traffic_resumes(kube, rig, start_local):
    inventory = rig.inventory([instance("n1"), instance("n2")])
    host = start_local(inventory)
    kube.create(node("n1"))
    wait_until_initialized(kube, "n1")
    port = free_port()
    node_port = serve(kube, "web", ports=[port])["spec"]["ports"][0]["nodePort"]
    rig.backend(inventory.address("n1"), node_port, "n1")
    url = f"http://{wait_for_ingress(kube, 'web')}:{port}/"
    first = only_child(host)

    os.kill(first, signal.SIGKILL)

    eventually(lambda: only_child(host) != first)
    assert eventually(lambda: http_get(url)) == "n1"
    kube.create(node("n2"))
    wait_until_initialized(kube, "n2")
    assert host.running and len(host.children()) == 1


@pytest.mark.parametrize(
    ("number", "code"),
    [(signal.SIGTERM, 0), (signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)],
    ids=["SIGTERM", "SIGINT", "SIGKILL"],
)
def test_the_child_dies_with_the_host(kube, rig, start_local, number, code):
    host = start_local(rig.inventory([instance("n1")]))
    kube.create(node("n1"))
    wait_until_initialized(kube, "n1")
    child = only_child(host)

    host.signal(number)

    assert host.wait() == code
    eventually(lambda: not is_alive(child))


def test_a_frozen_child_does_not_hold_up_the_hosts_exit(kube, rig, start_local):
    host = start_local(rig.inventory([instance("n1")]))
    kube.create(node("n1"))
    wait_until_initialized(kube, "n1")
    child = only_child(host)

    os.kill(child, signal.SIGSTOP)

    assert host.stop() == 0
    eventually(lambda: not is_alive(child))


def test_a_child_is_found_on_the_path_and_gets_its_arguments(kube, rig, start_host):
    script = f'#!/bin/sh\nprintf "%s\\n" "$@" > args\nexec "{program("hawser-local")}" "$@"\n'
    wrapper = rig.write("bin/hawser-wrapped", script)
    wrapper.chmod(0o755)
    config = rig.folder / "a name; with $odd 'text'.yaml"
    shutil.copy(rig.inventory([instance("n1")]).path, config)
    start_host(
        "--cloud-provider=wrapped",
        f"--cloud-config={config}",
        "--plugin-arg=--v=2",
        env={"PATH": str(wrapper.parent)},
    )
    kube.create(node("n1"))

    wait_until_initialized(kube, "n1")

    assert {f"--cloud-config={config}", "--v=2"} < set(
        (rig.folder / "args").read_text().splitlines()
    )
