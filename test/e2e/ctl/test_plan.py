"""`hawserctl plan`, against a real API server. The `plan` fixture checks the audit log."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from e2e.ctl.tool import CIDR, messages, objects, targets
from e2e.scripted import WRITES, answer, failed
from e2e.steps import (
    ZONE,
    endpoint_slice,
    initialized_node,
    join,
    names,
    serve,
    versions,
    wait_for_condition,
    wait_for_ingress,
    wait_until_gone,
    wait_until_initialized,
)
from harness import (
    CLEANUP_FINALIZER,
    SHUTDOWN_TAINT,
    UNINITIALIZED_TAINT,
    eventually,
    has_taint,
    instance,
    node,
    program,
    rule,
    service,
)
from harness.stubs import pb


def state_of(lab):
    return json.loads(lab.inventory.state_file.read_text())


def backends(lab):
    return [each["node"] for each in state_of(lab)["loadBalancers"][0]["backends"]]


def converge(kube, rig, lab):
    """Returns a host that serves the Node a, with its route, and the Service web."""
    host = rig.host(*lab.flags)
    kube.create(node("a", pod_cidrs=["10.244.1.0/24"]))
    wait_for_condition(kube, "nodes", "a", "NetworkUnavailable", "False")
    serve(kube, "web", ports=[8080])
    eventually(lambda: backends(lab) == ["a"])
    return host


def test_what_it_prints_is_what_the_host_then_does(kube, rig, lab, plan):
    lab.inventory.add(instance("ended"), instance("off"))
    host = converge(kube, rig, lab)
    kube.create(node("ended", pod_cidrs=["10.244.9.0/24"]))
    kube.create(node("off"))
    wait_for_condition(kube, "nodes", "ended", "NetworkUnavailable", "False")
    eventually(lambda: backends(lab) == ["a", "ended", "off"])
    host.stop()

    lab.inventory.update("ended", state="terminated")
    lab.inventory.update("off", state="stopped")
    lab.plugin.start()
    kube.set_ready("ended", "Unknown")
    kube.set_ready("off", "Unknown")
    kube.create(node("b", pod_cidrs=["10.244.2.0/24"]))
    kube.create(initialized_node("metal", "metal://1", ready="Unknown"))
    kube.create(service("new", ports=[8081]))
    before = versions(kube, "nodes"), versions(kube, "services"), state_of(lab)

    outcome = plan(*lab.flags, "-o", "json")
    text = plan(*lab.flags).out

    assert (outcome.code, outcome.json["errors"]) == (2, [])
    assert (versions(kube, "nodes"), versions(kube, "services"), state_of(lab)) == before
    planned = objects(outcome.json)
    assert {name: each["action"] for name, each in planned.items()} == {
        "Node b": "update",
        "Node ended": "delete",
        "Node off": "update",
        "Route 10.244.2.0/24": "create",
        "Route 10.244.9.0/24": "delete",
        "Service default/new": "update",
        "Service default/web": "update",
    }
    assert targets(planned["Node off"]) == {f"taint {SHUTDOWN_TAINT}": "NoSchedule"}
    joined = targets(planned["Node b"])
    assert joined[f"taint {UNINITIALIZED_TAINT}"] is None
    assert joined["condition NetworkUnavailable"] == "False (RouteCreated)"
    assert "- Node ended" in text
    assert "- Route 10.244.9.0/24 (in local)  [interrupts traffic]" in text
    assert "Plan: 1 to create, 4 to update, 2 to delete." in text
    (change,) = planned["Service default/web"]["cloud"]
    assert "ended" in json.dumps(change["fields"]) and "b" in str(targets(change, "fields"))

    rig.host(*lab.flags)
    wait_until_gone(kube, "nodes", "ended")
    item = wait_until_initialized(kube, "b")
    assert joined["providerID"] == item["spec"]["providerID"]
    assert joined["addresses"] == f"InternalIP {item['status']['addresses'][0]['address']}"
    labels = {f"label {key}": value for key, value in item["metadata"]["labels"].items()}
    assert {key: value for key, value in joined.items() if key.startswith("label ")} == labels
    new = targets(planned["Service default/new"])
    assert new["ingress"] == f"{wait_for_ingress(kube, 'new')} (Proxy)"
    assert f"finalizer {CLEANUP_FINALIZER}" in new
    eventually(lambda: has_taint(kube.get("nodes", "off"), SHUTDOWN_TAINT))
    eventually(lambda: backends(lab) == ["a", "b", "off"])
    eventually(lambda: [each["node"] for each in state_of(lab)["routes"]] == ["a", "b"])
    eventually(lambda: plan(*lab.flags).code == 0)
    assert versions(kube, "nodes", "metal")["metal"] == before[0]["metal"]


def test_beside_the_leader_it_shows_no_changes_and_then_an_edit_in_the_cloud(kube, rig, lab, plan):
    converge(kube, rig, lab)
    calm = plan(*lab.flags)
    assert (calm.code, calm.out) == (
        0,
        "No changes. Looked at 1 Node and 1 LoadBalancer Service.\n",
    )

    edited = state_of(lab)
    edited["routes"] = []
    edited["loadBalancers"][0]["ports"][0]["port"] = 9090
    rig.write(str(lab.inventory.state_file), json.dumps(edited))
    outcome = plan(*lab.flags, "-o", "json")

    planned = objects(outcome.json)
    assert (outcome.code, set(planned)) == (2, {"Route 10.244.1.0/24", "Service default/web"})
    web = planned["Service default/web"]
    ((field,),) = (change["fields"] for change in web["cloud"])
    assert "9090" in field["from"] and "8080" in field["to"]
    assert web["interruptsTraffic"] and web["cluster"] == []
    assert state_of(lab) == edited
    assert plan(*lab.flags, "--exit-zero").code == 0


def test_services_in_a_file(kube, rig, lab, plan):
    converge(kube, rig, lab)
    moved = str(lab.inventory.pool[77])
    documents = [
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}},
        service("web", ports=[8080], loadBalancerIP=moved),
        service("shop", ports=[8443]),
    ]
    path = rig.write("app.yaml", "\ufeff" + yaml.dump_all(documents).replace("\n", "\r\n"))

    outcome = plan(*lab.flags, "-f", path, "-o", "json")

    planned = objects(outcome.json)
    web, shop = planned["Service default/web"], planned["Service default/shop"]
    assert (outcome.code, web["action"], shop["action"]) == (2, "update", "create")
    assert web["changesAddress"] and targets(web) == {"ingress": f"{moved} (Proxy)"}
    assert [each["field"] for each in web["cloud"][0]["fields"]] == ["address"]
    assert [each["action"] for each in shop["cloud"]] == ["create"]
    assert list(messages(outcome.json, "warnings")) == ["Service default/shop"]
    assert names(kube, "services") == {"kubernetes", "web"}

    same = json.dumps(service("web", ports=[8080]))
    assert plan(*lab.flags, "-f", "-", stdin=same).code == 0
    slip = plan(*lab.flags, "-f", "-", stdin=same.replace('"selector"', '"selectr"'))
    assert slip.code == 1 and "standard input" in slip.err and "did you mean selector?" in slip.err


def test_pod_cidrs_and_their_routes(kube, rig, lab, plan):
    flags = (*lab.flags, "--controllers=*,node-ipam-controller", "--allocate-node-cidrs")
    kube.create(node("a"))
    planned = objects(plan(*flags, "-o", "json").json)
    assert set(planned) == {"Node a", "Route 10.244.0.0/24"}
    assert targets(planned["Node a"])["podCIDRs"] == "10.244.0.0/24"
    assert not any("claim" in field for field in targets(planned["Node a"]))

    rig.host(*flags)
    eventually(lambda: kube.get("nodes", "a")["spec"]["podCIDRs"] == ["10.244.0.0/24"])
    eventually(lambda: plan(*flags).code == 0)


def test_a_plugin_with_no_dry_run_gets_no_call_that_writes(kube, scripted, plan):
    old = scripted("old", capabilities={"instances": True, "load_balancers": True, "routes": True})
    old.add("a")
    kube.create(node("a", pod_cidrs=["10.244.1.0/24"]))
    kube.create(service("web"))
    retyped = service("was", type="ClusterIP")
    retyped["metadata"]["finalizers"] = [CLEANUP_FINALIZER]
    kube.create(retyped)

    outcome = plan("--cloud-provider=old", old.flag, CIDR, "-o", "json")

    errors = messages(outcome.json, "errors")
    assert outcome.code == 1
    assert set(errors) == {
        "Node a",
        "Route 10.244.1.0/24",
        "Service default/was",
        "Service default/web",
    }
    assert all("cannot be planned" in text for text in errors.values())
    assert targets(objects(outcome.json)["Node a"])[f"label {ZONE}"] == "lab-a"
    assert old.calls(*WRITES) == []
    assert old.lookups("a", pb.PURPOSE_INITIALIZE) == []


def test_declared_inputs_are_sent_and_nothing_is_created(kube, scripted, plan):
    settings = {"name": {"namespace": "default", "name": "ids"}, "initial_data": {"uid": "1"}}
    inputs = {"endpoints": [{}], "other_services": True, "config_maps": [settings]}
    sim = scripted(inputs=inputs | {"object_json": True})
    join(kube, sim, "a")
    kube.create(service("web"))
    kube.create(endpoint_slice("web-1", "web", {"addresses": ["10.244.1.5"]}))

    outcome = plan("--cloud-provider=sim", sim.flag, CIDR, "-o", "json")

    assert (outcome.code, outcome.json["errors"]) == (2, [])
    assert targets(objects(outcome.json)["ConfigMap default/ids"]) == {"data uid": "1"}
    assert kube.find("configmaps", "ids") is None
    (call,) = sim.calls(*WRITES)
    sent = call.request.load_balancers[0].service
    assert call.request.dry_run and sim.may_write_until == 0
    assert dict(call.request.config_maps[0].data) == {"uid": "1"}
    assert [each.address for each in sent.endpoints.items] == ["10.244.1.5"]
    assert json.loads(sent.json)["metadata"]["name"] == "web"


def test_a_failure_is_an_error_and_hides_no_other_change(kube, sim, plan):
    join(kube, sim, "a")
    sim.on_ensure["bad"] = answer(failed("quota\n\x1b[2Jexceeded", "DENIED"))
    for name in ("bad", "good"):
        kube.create(service(name))

    outcome = plan("--cloud-provider=sim", sim.flag, CIDR)

    assert outcome.code == 1
    assert "+ LoadBalancer good (in sim)" in outcome.out
    assert "Error: Service default/bad" in outcome.out and "\x1b" not in outcome.out
    assert outcome.out.endswith("The plan is incomplete: 1 error.\n")


def test_the_wrong_account_plans_no_deletion(kube, lab, plan):
    kube.create(initialized_node("x", "local://i-x"))
    kube.create(initialized_node("y", "local://i-y", ready="Unknown"))
    outcome = plan(*lab.flags, "--node-not-found-grace=0s", "-o", "json")
    assert (outcome.code, outcome.json["objects"]) == (1, [])
    assert "blind" in messages(outcome.json, "errors")["Node x"]


def test_it_starts_the_plugin_as_the_host_does(kube, rig, plan):
    inventory = rig.inventory([instance("a")])
    kube.create(node("a"))
    flags = ("--cloud-provider=local", f"--cloud-config={inventory.path}")

    outcome = plan(*flags, CIDR)
    assert outcome.code == 2 and "providerID: local://i-a" in outcome.out
    assert "Plugin is up" not in outcome.err
    assert not inventory.state_file.exists()
    assert "set --cluster-cidr" in plan(*flags).err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_plan_leaves_no_folder_of_its_plugin(cluster, kube, rig, number):
    inventory = rig.inventory([instance("a")], latency="1m")
    kube.create(node("a"))
    reader = cluster.identity("interrupted", [rule("nodes services", "list")])
    flags = ("--cloud-provider=local", f"--cloud-config={inventory.path}", CIDR)
    command = [program("hawserctl"), "plan", f"--kubeconfig={reader.kubeconfig}", *flags]
    # A shell has its background jobs ignore SIGINT, and this run may be one.
    tool = rig.spawn("plan", ["env", "--default-signal", *command], {"TMPDIR": str(rig.folder)})
    (socket,) = tool.wait_until(lambda: list(rig.folder.glob("hawser-*/plugin.sock")), "a socket")

    tool.signal(number)

    assert tool.wait() == -number
    assert not socket.parent.exists()


@pytest.mark.parametrize(
    ("flags", "want"),
    [
        (["--plugin=gone=gone.sock", "--plugin-wait=100ms"], "plugin gone is down"),
        (["--cloud-provider=local", "--cloud-config=absent.yaml"], "absent.yaml"),
        (["--cloud-provider=nosuch"], "there is no program hawser-nosuch"),
    ],
)
def test_without_its_plugins_there_is_no_plan(plan, flags, want):
    outcome = plan(*flags)
    assert (outcome.code, outcome.out) == (1, "")
    assert want in outcome.err


def test_a_denied_list_is_not_an_empty_cluster(cluster, ctl, lab):
    user = cluster.identity("nodes-only", [rule("nodes", "list")])
    outcome = ctl("plan", f"--kubeconfig={user.kubeconfig}", *lab.flags)
    assert (outcome.code, outcome.out) == (1, "")
    assert 'cannot list resource "services"' in outcome.err


@pytest.mark.full
def test_a_thousand_joining_nodes(kube, rig, plan):
    count = 1000
    inventory = rig.inventory([instance(f"n{i}") for i in range(count)])
    lab = ("--cloud-provider=local", rig.plugin("local", inventory.path).flag)
    nodes = [node(f"n{i}", pod_cidrs=[f"10.{i // 256}.{i % 256}.0/24"]) for i in range(count)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(kube.create, [*nodes, *(service(f"s{i}", ports=[8080]) for i in range(20))]))
    outcome = plan(*lab, "--cluster-cidr=10.0.0.0/14")
    assert outcome.out.endswith("Plan: 1000 to create, 1020 to update, 0 to delete.\n")
