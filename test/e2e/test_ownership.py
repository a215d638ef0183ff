"""Which plugin, if any, a Node or a Service belongs to."""

from e2e.scripted import answer, failed
from e2e.steps import (
    OWNER,
    PROVIDER,
    ZONE,
    annotate,
    finalizers,
    initialized_node,
    join,
    orphan,
    serve,
    touch,
    versions,
    wait_for_backends,
    wait_for_event,
    wait_for_routes,
    wait_for_warning,
    wait_until_gone,
    wait_until_initialized,
    warnings,
)
from harness import CLEANUP_FINALIZER, SHUTDOWN_TAINT, eventually, has_taint, ingress, node, service
from harness.stubs import pb


def cidr(index):
    return f"10.244.{index}.0/24"


def test_foreign_nodes_are_never_changed_deleted_routed_or_made_backends(kube, sim, start_host):
    beta = {"failure-domain.beta.kubernetes.io/zone": "theirs"}
    shut_down = initialized_node("other-cloud", "other://1", pod_cidrs=[cidr(1)], labels=beta)
    shut_down["spec"]["taints"] = [{"key": SHUTDOWN_TAINT, "effect": "NoSchedule"}]
    kube.create(shut_down)
    kube.create(initialized_node("other-silent", "other://2", ready="Unknown", pod_cidrs=[cidr(2)]))
    kube.create(node("other-tainted", provider_id="other://3"))
    kube.create(initialized_node("bare-id", "i-4", ready="Unknown"))
    kube.create(node("bare-metal", tainted=False, ready="Unknown", pod_cidrs=[cidr(5)]))
    orphan(kube, sim, "opted-out", labels={PROVIDER: "none"}, pod_cidrs=[cidr(6)])
    orphan(kube, sim, "not-managed", pod_cidrs=[cidr(7)])
    kube.create(node("not-managed-tainted"))
    sim.add("opted-out", state=pb.INSTANCE_STATE_TERMINATED)
    sim.add("not-managed", "not-managed-tainted", state=pb.INSTANCE_STATE_NOT_MANAGED)
    theirs = {cidr(1): "other-cloud", cidr(6): "opted-out"}
    for destination, target in theirs.items():
        sim.routes[destination] = pb.Route(destination_cidr=destination, node_name=target)
    before = versions(kube, "nodes")
    join(kube, sim, "ours", pod_cidrs=[cidr(9)])
    orphan(kube, sim, "canary")
    start_host(sim, "--node-status-update-frequency=200ms")

    wait_until_gone(kube, "nodes", "canary")
    serve(kube, "web")

    # The host may see the Service before it sees the canary go.
    wait_for_backends(sim, "web", ["ours"])
    assert {name for call in sim.ensures("web") for name in call.backends} <= {"ours", "canary"}
    wait_for_routes(sim, theirs | {cidr(9): "ours"})
    assert versions(kube, "nodes", *before) == before
    assert sim.lookups("other-cloud") == sim.lookups("opted-out") == []
    for name in ("other-tainted", "not-managed-tainted"):
        wait_for_event(kube, name, "FailedToInitialize")
    assert warnings(kube, "bare-metal") == warnings(kube, "other-silent") == []


def test_opting_a_node_out_lifts_only_its_taint(kube, sim, start_host):
    sim.add("n1")
    start_host(sim)
    before = kube.create(node("n1", labels={PROVIDER: "none"}))

    after = wait_until_initialized(kube, "n1")

    assert (after["spec"], after["status"]) == ({}, before["status"])
    assert after["metadata"]["labels"] == {PROVIDER: "none"}


def test_a_node_whose_label_names_no_plugin_is_left_alone_with_a_warning(kube, sim, start_host):
    join(kube, sim, "n1", labels={PROVIDER: "mars"})
    before = versions(kube, "nodes")
    start_host(sim)

    assert wait_for_event(kube, "n1", "UnknownProvider", "mars")["type"] == "Warning"
    assert (versions(kube, "nodes"), sim.lookups("n1")) == (before, [])


def test_an_untainted_node_gets_no_provider_id_or_labels(kube, sim, start_host):
    sim.add("untainted", "canary")
    kube.create(node("untainted", tainted=False))
    start_host(sim)

    serve(kube, "web")
    kube.create(node("canary"))
    wait_until_initialized(kube, "canary")

    item = kube.get("nodes", "untainted")
    assert "providerID" not in item["spec"]
    assert ZONE not in item["metadata"].get("labels", {})


def test_services_of_other_controllers_are_left_alone(kube, scripted, start_host):
    plugin = scripted(load_balancer_classes=["sim.example.com/fast"])
    join(kube, plugin, "n1")
    named = {PROVIDER: "sim"}
    kube.create(service("their-class", loadBalancerClass="example.com/theirs", annotations=named))
    kube.create(service("opted-out", annotations={PROVIDER: "none"}))
    kube.create(service("unattached", annotations={PROVIDER: "mars"}))
    kube.create(service("unattached-class", loadBalancerClass="hawser/mars"))
    before = versions(kube, "services", "their-class", "opted-out")
    start_host(plugin, "--extra-load-balancer-class=example.com/extra")

    ours = {"a": "hawser/sim", "b": "sim.example.com/fast", "c": "example.com/extra"}
    for name, load_balancer_class in ours.items():
        serve(kube, name, loadBalancerClass=load_balancer_class)

    for name in ("unattached", "unattached-class"):
        assert wait_for_event(kube, name, "LoadBalancerNotServed", "mars")["type"] == "Warning"
        assert finalizers(kube, name) == []
    assert {lb.name for lb in plugin.load_balancers.values()} == set(ours)
    assert versions(kube, "services", *before) == before
    assert kube.events("their-class") == []


def test_unclassed_services_can_be_left_to_another_controller(kube, sim, start_host):
    kube.create(service("unclassed"))
    leaving = service("leaving")
    leaving["metadata"]["finalizers"] = [CLEANUP_FINALIZER]
    kube.create(leaving)
    kube.delete("services", "leaving")
    before = versions(kube, "services")
    start_host(sim, "--ignore-unclassed-services")

    serve(kube, "classed", loadBalancerClass="hawser/sim")

    assert (sim.ensures("unclassed"), sim.deletes("leaving")) == ([], [])
    assert versions(kube, "services", *before) == before


def test_opting_a_service_out_stops_ensures_but_not_its_cleanup(kube, sim, start_host):
    start_host(sim)
    uid = serve(kube, "web")["metadata"]["uid"]

    annotate(kube, "services", "web", {PROVIDER: "none"})
    serve(kube, "canary")
    join(kube, sim, "n1")
    wait_for_backends(sim, "canary", ["n1"])
    assert (len(sim.ensures("web")), finalizers(kube, "web")) == (1, [CLEANUP_FINALIZER])

    kube.delete("services", "web")
    wait_until_gone(kube, "services", "web")
    assert uid not in sim.load_balancers


def test_with_no_default_plugin_a_service_waits_to_be_given_one(kube, sim, start_host):
    start_host(sim.flag)
    kube.create(service("web"))

    assert wait_for_event(kube, "web", "LoadBalancerNotServed")["type"] == "Warning"
    assert (finalizers(kube, "web"), sim.ensures("web")) == ([], [])

    annotate(kube, "services", "web", {PROVIDER: "sim"})
    wait_for_backends(sim, "web", [])


def test_two_plugins_each_get_only_their_own(kube, scripted, start_host):
    east, west = (scripted(name, provider_id_prefixes=["sim://"]) for name in ("east", "west"))
    east.add("e1", "twin")
    west.add("w1", "twin")
    host = start_host(east, west)
    for index, name in enumerate(["e1", "w1", "twin"]):
        kube.create(node(name, pod_cidrs=[cidr(index)]))

    assert wait_until_initialized(kube, "e1")["metadata"]["labels"][PROVIDER] == "east"
    assert wait_until_initialized(kube, "w1")["metadata"]["labels"][PROVIDER] == "west"
    assert "west" in wait_for_warning(kube, "twin", "east")
    assert has_taint(kube.get("nodes", "twin"))
    wait_for_routes(east, {cidr(0): "e1"})
    wait_for_routes(west, {cidr(1): "w1"})
    assert serve(kube, "plain")["metadata"]["annotations"][OWNER] == "east"
    serve(kube, "named", annotations={PROVIDER: "west"})
    assert (east.backends("plain"), west.backends("named")) == (["e1"], ["w1"])

    # A change of default moves nothing, and a Service with no record is deleted everywhere.
    assert host.stop() == 0
    annotate(kube, "services", "named", {OWNER: None, PROVIDER: None})
    kube.delete("services", "named")
    start_host(west, east)
    wait_until_gone(kube, "services", "named")
    eventually(lambda: len(east.ensures("plain")) > 1)
    assert (west.load_balancers, west.ensures("plain"), east.deletes("plain")) == ({}, [], [])


def test_a_node_is_deleted_only_when_every_candidate_lacks_it(kube, scripted, start_host):
    east, west = (scripted(name, provider_id_prefixes=["sim://"]) for name in ("east", "west"))
    join(kube, east, "east-witness")
    join(kube, west, "west-witness")
    join(kube, west, "in-west", ready="Unknown")
    west.on_instance["unsure"] = pb.Instance(result=failed("the region is down"))
    orphan(kube, east, "unsure", "nowhere")
    start_host(east, west)

    wait_until_gone(kube, "nodes", "nowhere")

    assert kube.find("nodes", "in-west") and kube.find("nodes", "unsure")


def test_an_undecided_node_keeps_its_route_and_stays_a_backend(kube, sim, start_host):
    join(kube, sim, "n1", pod_cidrs=[cidr(1)])
    sim.add("no-id")
    kube.create(node("no-id", tainted=False, pod_cidrs=[cidr(2)]))
    sim.on_instance["no-id"] = pb.Instance(result=failed("the query timed out"))
    sim.routes[cidr(2)] = pb.Route(destination_cidr=cidr(2), node_name="no-id")
    start_host(sim)

    serve(kube, "web")

    wait_for_routes(sim, {cidr(1): "n1", cidr(2): "no-id"})
    sent = [
        (item.name, item.backend, item.undecided) for item in sim.ensures("web")[0].request.nodes
    ]
    assert sent == [("n1", True, False), ("no-id", True, True)]

    sim.on_instance.clear()
    sim.start()
    eventually(lambda: not sim.ensures("web")[-1].request.nodes[1].undecided)


def test_a_service_moves_only_after_the_new_owners_dry_run(kube, scripted, start_host):
    old, new = scripted("old"), scripted("new")
    start_host(old, new)
    uid = serve(kube, "web")["metadata"]["uid"]
    new.on_ensure["web"] = answer(failed("no subnet fits", "INVALID_INPUT"))

    for name, why in (("nwe", "not attached"), ("new", "no subnet fits")):
        annotate(kube, "services", "web", {PROVIDER: name})
        wait_for_warning(kube, "web", why)
        assert (old.deletes("web"), new.ensures("web")) == ([], [])

    new.on_ensure.clear()
    touch(kube, "services", "web")
    eventually(lambda: ingress(kube.get("services", "web")) == [new.load_balancers[uid].ip])
    assert old.deletes("web")[0].at < new.ensures("web")[0].at
    assert kube.get("services", "web")["metadata"]["annotations"][OWNER] == "new"
