"""hawser-alibaba passes the conformance harness, with each kind of load balancer."""

import pytest

from clouds.alibaba.account import REGION, ZONES
from conformance.run import conform
from e2e.alibaba.world import ALB, CLB, NLB, spelled_out
from harness import program


@pytest.mark.parametrize(
    "kind", [CLB, *(pytest.param(k, marks=pytest.mark.full) for k in (NLB, ALB))], ids=str
)
def test_it_passes(cloud, rig, kind):
    cloud.account.instances["i-000003"].status = "Stopped"
    disk = {"source": "csi", "driver": "diskplugin.csi.alibabacloud.com"}
    fixture = {
        "instances": [
            {
                "name": each.name,
                "providerID": each.provider_id,
                "state": each.status.lower(),
                "type": "ecs.g7.large",
                "zone": each.zone,
                "region": REGION,
                "addresses": [{"type": "InternalIP", "address": each.address}],
            }
            for each in cloud.account.instances.values()
        ],
        "absentProviderID": f"{REGION}.i-9#####",
        "malformedProviderID": "alicloud://nonsense",
        "loadBalancer": {
            "class": kind.load_balancer_class,
            "annotations": spelled_out(kind.annotations),
            "invalidAnnotations": spelled_out({"default-weight": "heavy"}),
            "endpoints": [{"address": "10.1.1.1", "node": "node-1"}],
        },
        "routes": {"cidrs": ["10.244.1.0/24", "10.244.2.0/24"]},
        "volumes": [
            {**disk, "id": "d-1", "zones": [ZONES["vsw-a"]], "region": REGION},
            {**disk, "id": "d-regional", "zones": [], "region": REGION},
            {**disk, "id": "d-0", "absent": True},
        ],
    }

    socket, config = rig.socket_path(), rig.write("alibaba.json", cloud.config())
    command = [
        program("hawser-alibaba"),
        f"--socket={socket}",
        f"--cloud-config={config}",
        "--token-config=",
    ]
    report = conform(
        rig,
        fixture,
        socket,
        command=command,
        env=cloud.environment(),
        resources=cloud.snapshot,
        outage=cloud.outage,
    )
    assert "lb.leaks" in report.named("passed")
