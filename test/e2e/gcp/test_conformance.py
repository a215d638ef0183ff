"""hawser-conformance, on each kind of load balancer."""

import pytest

from clouds.core.faults import Failure
from clouds.gcp.simulator import PROJECT, REGION, ZONES
from conformance.run import conform
from e2e.gcp.balancers import SUBNET, TIER, TYPE
from harness import program

EXTERNAL = {"invalidAnnotations": {TIER: "Cheap"}}
INTERNAL = {"annotations": {TYPE: "Internal"}, "invalidAnnotations": {SUBNET: "No Name"}}


@pytest.mark.parametrize(
    "load_balancer",
    [EXTERNAL, pytest.param(INTERNAL, marks=pytest.mark.full)],
    ids=["external", "internal"],
)
def test_the_plugin_conforms(gcp, rig, load_balancer):
    stopped = gcp.add_instance("node-off", status="TERMINATED")
    running = [
        {"name": node.name, "providerID": node.provider_id, "zone": zone, "region": REGION}
        for node, zone in zip(gcp.nodes, ZONES, strict=True)
    ]
    disk = {"source": "csi", "driver": "pd.csi.storage.gke.io", "id": gcp.add_disk("d", *ZONES[:2])}
    fixture = {
        "instances": [
            *running,
            {"name": stopped.name, "providerID": stopped.provider_id, "state": "stopped"},
        ],
        "absentProviderID": f"gce://{PROJECT}/{ZONES[0]}/gone-#####",
        "malformedProviderID": f"gce://{PROJECT}/node-0",
        "loadBalancer": load_balancer,
        "routes": {"cidrs": ["10.244.1.0/24", "10.244.2.0/24", "fd00:1::/64"]},
        "volumes": [
            disk | {"zones": ZONES[:2], "region": REGION},
            {"source": "gcePersistentDisk", "id": "none", "absent": True},
        ],
    }

    socket, config = rig.socket_path(), rig.write("gce.conf", gcp.config())
    command = [program("hawser-gcp"), f"--socket={socket}", f"--cloud-config={config}"]
    report = conform(
        rig,
        fixture,
        socket,
        command=command,
        env=gcp.environment(),
        resources=gcp.snapshot,
        outage=lambda begins: gcp.outage(begins, Failure.DENIED),
    )
    assert len(report.named("passed")) > 130
    assert gcp.snapshot() == {}
