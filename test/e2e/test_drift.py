"""Changes made in the cloud behind the host's back."""

import json

from e2e.scripted import WRITES
from e2e.steps import (
    join,
    serve,
    touch,
    wait_for_backends,
    wait_for_event,
    wait_for_routes,
    wait_until_initialized,
)
from harness import eventually, free_port, ingress, instance, node


def test_a_load_balancer_deleted_in_the_cloud_is_put_back(kube, rig, start_local):
    def balancers():
        return json.loads(inventory.state_file.read_text())["loadBalancers"]

    inventory = rig.inventory([instance("n1")])
    host = start_local(inventory, "--drift-check-period=2s", serve=True)
    kube.create(node("n1"))
    wait_until_initialized(kube, "n1")
    web = serve(kube, "web", ports=[free_port()])
    before = balancers()

    inventory.state_file.unlink()

    # The default period is far longer than this wait. Tests on a fake clock hold it to the flag.
    eventually(lambda: balancers() == before)
    wait_for_event(kube, "web", "RepairedDrift", "created")
    assert ingress(kube.get("services", "web")) == ingress(web)
    assert host.metrics().total("hawser_drift_repairs_total", kind="load_balancer") == 1


def test_in_report_only_mode_checks_change_nothing(kube, sim, start_host):
    join(kube, sim, "n1", pod_cidrs=["10.244.1.0/24"])
    host = start_host(sim, "--drift-check-period=200ms", "--drift-report-only", serve=True)
    uid = serve(kube, "web")["metadata"]["uid"]
    wait_for_routes(sim, {"10.244.1.0/24": "n1"})
    wait_for_backends(sim, "web", ["n1"])
    eventually(lambda: len(sim.calls("ListRoutes")) > 4)

    sim.load_balancers[uid].backends = []
    sim.routes.clear()
    sim.history.clear()

    assert wait_for_event(kube, "web", "DriftDetected", "updated LoadBalancer")["type"] == "Warning"
    wait_for_event(kube, "n1", "DriftDetected", "10.244.1.0/24")
    for kind in ("load_balancer", "route"):
        eventually(lambda k=kind: host.metrics().total("hawser_drift_reports_total", kind=k) >= 3)
    assert all(call.request.dry_run for call in sim.calls(*WRITES))
    assert (sim.backends("web"), sim.routes) == ([], {})

    # Real changes are still carried out, with the whole desired state.
    touch(kube, "services", "web")
    wait_for_backends(sim, "web", ["n1"])
    join(kube, sim, "n2", pod_cidrs=["10.244.2.0/24"])
    wait_for_routes(sim, {"10.244.1.0/24": "n1", "10.244.2.0/24": "n2"})
