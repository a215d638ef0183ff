"""The extra inputs that a plugin declares."""

import json

from e2e.scripted import answer, done, pending
from e2e.steps import (
    PROVIDER,
    annotate,
    endpoint_slice,
    finalizers,
    join,
    serve,
    touch,
    wait_for_condition,
    wait_for_event,
    wait_for_ingress,
    wait_for_warning,
    wait_until_initialized,
)
from harness import (
    CLEANUP_FINALIZER,
    HOST_RULES,
    condition,
    eventually,
    realistic_node,
    rule,
    service,
)
from harness.stubs import pb

TARGET = "example.com/target"
ENDPOINTS = {"endpoints": [{"annotation": TARGET, "annotation_values": ["ip"]}]}
SLICE_RULE = rule("endpointslices", "list watch", "discovery.k8s.io")


def sent_endpoints(plugin, name):
    items = plugin.ensures(name)[-1].service.endpoints.items
    return [(item.port_name, item.address, item.port, item.ready) for item in items]


def test_selected_services_come_with_their_endpoints(cluster, kube, scripted, start_host):
    plugin = scripted(inputs=ENDPOINTS)
    join(kube, plugin, "n1")
    pod = {"addresses": ["10.244.0.2"], "nodeName": "n1", "targetRef": {"kind": "Pod", "name": "p"}}
    starting = {"addresses": ["10.244.0.1"], "conditions": {"ready": False}}
    kube.create(endpoint_slice("pods-a", "pods", pod))
    kube.create(endpoint_slice("pods-b", "pods", pod, starting))
    kube.create(endpoint_slice("nodes-a", "nodes", pod))
    kube.create(service("pods", annotations={TARGET: " IP "}))
    start_host(plugin, identity=cluster.identity("with-slices", [*HOST_RULES, SLICE_RULE]))

    wait_for_ingress(kube, "pods")
    serve(kube, "nodes", annotations={TARGET: "instance"})

    (first,) = plugin.ensures("pods")
    both = [("tcp-80", "10.244.0.1", 8080, False), ("tcp-80", "10.244.0.2", 8080, True)]
    assert sent_endpoints(plugin, "pods") == both
    last = first.service.endpoints.items[-1]
    assert (last.node_name, last.pod_name) == ("n1", "p")

    for name in ("nodes-a", "pods-b"):
        kube.delete("endpointslices", name)
    eventually(lambda: sent_endpoints(plugin, "pods") == both[1:])
    assert plugin.ensures("pods")[-1].only_backends_changed
    kube.delete("endpointslices", "pods-a")
    eventually(lambda: sent_endpoints(plugin, "pods") == [])
    assert plugin.ensures("pods")[-1].service.HasField("endpoints")
    assert [call.service.HasField("endpoints") for call in plugin.ensures("nodes")] == [False]


def test_denied_endpoints_hold_back_only_those_that_need_them(cluster, kube, scripted, start_host):
    plugin = scripted(inputs=ENDPOINTS)
    join(kube, plugin, "n1")
    kube.create(endpoint_slice("pods-a", "pods", {"addresses": ["10.244.0.2"]}))
    kube.create(service("pods", annotations={TARGET: "ip"}))
    identity = cluster.identity("no-slices-yet", HOST_RULES)
    host = start_host(plugin, identity=identity)

    serve(kube, "nodes")
    host.wait_for_log("endpointslices")
    wait_for_event(kube, "pods", None, "ndpoint")
    assert plugin.ensures("pods") == []

    cluster.grant(identity.user, [SLICE_RULE])
    wait_for_ingress(kube, "pods")
    assert sent_endpoints(plugin, "pods") == [("tcp-80", "10.244.0.2", 8080, True)]


def test_the_labels_and_readiness_of_nodes(kube, scripted, start_host):
    def backend():
        return plugin.ensures("web")[-1].request.nodes[0]

    plugin = scripted(inputs={"node_labels": True, "node_readiness": True})
    join(kube, plugin, "n1")
    start_host(plugin)
    serve(kube, "web")

    kube.patch("nodes", "n1", {"metadata": {"labels": {"pool": "blue"}}})
    eventually(lambda: backend().labels.get("pool") == "blue")
    kube.set_ready("n1", "False")
    eventually(lambda: backend().ready == pb.CONDITION_STATUS_FALSE)
    kube.patch("nodes", "n1", {"spec": {"unschedulable": True}})
    eventually(lambda: backend().unschedulable)


def test_a_plugin_that_needs_an_unknown_input_is_refused(kube, sim, start_host):
    field_1000_is_true = b"\xc0\x3e\x01"
    sim.description.inputs.MergeFromString(field_1000_is_true)
    host = start_host(sim)
    kube.create(service("web"))

    host.wait_for_log("input")
    wait_for_event(kube, "web", "SyncLoadBalancerFailed", "input")
    assert {call.method for call in sim.history} == {"Describe"}


def test_calls_carry_the_other_services_whose_load_balancers_must_stay(kube, scripted, start_host):
    plugin, other = scripted(inputs={"other_services": True}), scripted("other")
    start_host(plugin, other)
    for name in ("served", "opted-out", "leaving"):
        serve(kube, name)
    serve(kube, "elsewhere", annotations={PROVIDER: "other"})
    kube.create(service("plain", type="ClusterIP"))
    annotate(kube, "services", "opted-out", {PROVIDER: "none"})
    plugin.on_delete["leaving"] = pending()
    kube.delete("services", "leaving")
    eventually(lambda: plugin.deletes("leaving"))

    serve(kube, "new")

    others = plugin.ensures("new")[0].request.other_services
    assert {item.name: len(item.ingress) for item in others} == {"served": 1, "opted-out": 1}
    eventually(lambda: len(plugin.deletes("leaving")[-1].request.other_services) == 3)
    assert not other.ensures("elsewhere")[0].request.other_services


def test_a_config_map_is_created_once_and_never_sent_empty(cluster, kube, scripted, start_host):
    def sent(name):
        return [dict(item.data) for item in plugin.ensures(name)[0].request.config_maps]

    wanted = [
        {"name": {"namespace": "default", "name": "cluster-id"}, "initial_data": {"id": "first"}},
        {"name": {"namespace": "default", "name": "optional"}},
    ]
    plugin = scripted(inputs={"config_maps": wanted})
    identity = cluster.identity("no-maps-yet", HOST_RULES)
    host = start_host(plugin, "--leader-elect=false", identity=identity)
    kube.create(service("web"))
    wait_for_warning(kube, "web", "ConfigMap default/cluster-id")
    assert plugin.ensures("web") == []

    cluster.grant(identity.user, [rule("configmaps", "get create")])
    touch(kube, "services", "web")
    wait_for_ingress(kube, "web")
    assert sent("web") == [kube.get("configmaps", "cluster-id")["data"]] == [{"id": "first"}]

    plugin.description.inputs.config_maps[0].initial_data["id"] = "second"
    host.start()
    serve(kube, "later")
    assert sent("later") == [{"id": "first"}]


def test_a_service_of_any_type_is_served_while_it_has_the_annotation(kube, scripted, start_host):
    plugin = scripted(inputs={"service_annotations": [TARGET]})
    host = start_host(plugin, "--leader-elect=false")
    kube.create(service("plain", type="ClusterIP"))
    kube.create(service("grouped", type="ClusterIP", annotations={TARGET: "x"}))
    wait_for_condition(kube, "services", "grouped", "hawser/LoadBalancerReady", "True")
    assert finalizers(kube, "grouped") == [CLEANUP_FINALIZER]

    # Until the plugin has been described, nothing shows that the annotation is its own.
    plugin.stop()
    host.start()
    wait_for_warning(kube, "grouped", "sim")
    plugin.start()
    eventually(lambda: len(plugin.ensures("grouped")) == 2)
    assert plugin.deletes("grouped") == []

    annotate(kube, "services", "grouped", {TARGET: None})
    eventually(lambda: finalizers(kube, "grouped") == [])
    assert (plugin.load_balancers, plugin.ensures("plain")) == ({}, [])


def test_readiness_gates_are_shown_and_set(cluster, kube, scripted, start_host):
    gate, foreign = "gates.example.com/pods", "mesh.example.com/ready"

    def open_gate(name):
        condition = {"type": name, "status": "CONDITION_STATUS_TRUE", "reason": "Registered"}
        response = answer(done(), "203.0.113.1")
        response.pod_conditions.add(pod_name="p", condition=condition)
        return response

    def register(item, _):
        return open_gate(gate) if item.endpoints.items[0].containers_ready else None

    plugin = scripted(inputs=ENDPOINTS | {"readiness_gate_prefixes": ["gates.example.com/"]})
    plugin.on_ensure["pods"] = register
    spec = {
        "containers": [{"name": "c", "image": "i"}],
        "readinessGates": [{"conditionType": gate}, {"conditionType": foreign}],
    }
    kube.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec})
    target = {"addresses": ["10.244.0.2"], "targetRef": {"kind": "Pod", "name": "p"}}
    kube.create(endpoint_slice("pods-a", "pods", target))
    rules = [*HOST_RULES, SLICE_RULE, rule("pods", "list watch"), rule("pods/status", "patch")]
    start_host(plugin, identity=cluster.identity("with-pods", rules))
    serve(kube, "plain")
    assert not [
        e
        for e in cluster.audit_events()
        if e["objectRef"]["resource"] == "pods" and e["user"]["username"] == "with-pods"
    ]

    serve(kube, "pods", annotations={TARGET: "ip"})
    (endpoint,) = plugin.ensures("pods")[0].service.endpoints.items
    assert [item.type for item in endpoint.readiness_gates] == [gate]
    started = {"conditions": [{"type": "ContainersReady", "status": "True"}]}
    kube.patch("pods", "p", {"status": started}, subresource="status")
    assert wait_for_condition(kube, "pods", "p", gate, "True")["reason"] == "Registered"
    assert condition(kube.get("pods", "p"), "ContainersReady")

    plugin.on_ensure["pods"] = open_gate(foreign)
    touch(kube, "services", "pods")
    wait_for_warning(kube, "pods", "which it was not shown")
    assert condition(kube.get("pods", "p"), foreign) is None


def test_whole_objects_come_as_json(kube, scripted, start_host):
    plugin = scripted(inputs={"object_json": True})
    plugin.add("early", "late")
    kube.create(realistic_node("early"))
    start_host(plugin)
    wait_until_initialized(kube, "early")
    kube.create(realistic_node("late"))
    wait_until_initialized(kube, "late")
    serve(kube, "web", internalTrafficPolicy="Local")

    for name in ("early", "late"):
        whole = json.loads(plugin.lookups(name)[0].request.nodes[0].json)
        assert (whole["kind"], whole["metadata"]["name"]) == ("Node", name)
        assert whole["status"]["nodeInfo"]["kubeletVersion"] == "v1.34.3"
        assert "images" not in whole["status"] and "managedFields" not in whole["metadata"]
    ensure = plugin.ensures("web")[0]
    assert json.loads(ensure.service.json)["spec"]["internalTrafficPolicy"] == "Local"
    assert all(item.json for item in ensure.request.nodes)
