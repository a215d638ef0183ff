"""Alibaba's own SDKs drive the simulator, so that it and the plugin cannot share a mistake."""

import pytest
from alibabacloud_tea_openapi.models import Config
from Tea.exceptions import TeaException

from clouds.alibaba.account import REGION, ZONES
from clouds.alibaba.simulator import KEY_ID, SECRET
from clouds.alibaba.wire import sdk, through_model
from clouds.core.simulator import ContractError

ODD = "a *~+é&=/"


def call(cloud, product, method, scheme, secret=SECRET, **fields):
    config = Config(
        access_key_id=KEY_ID,
        access_key_secret=secret,
        region_id=REGION,
        endpoint=cloud.url.removeprefix("http://"),
        protocol="http",
        no_proxy="127.0.0.1",
        signature_algorithm="v2" if scheme == "V1" else None,
    )
    model = getattr(sdk(product, "models"), method.title().replace("_", "") + "Request")
    client = sdk(product, "client").Client(config)
    reply = getattr(client, method)(model().from_map({"RegionId": REGION, **fields}))
    assert ("authorization" in cloud.calls[-1].request.headers) == (scheme == "V3")
    return reply.body.to_map()


@pytest.mark.parametrize("scheme", ["V1", "V3"])
def test_the_sdks_are_served_under_both_signatures(cloud, scheme):
    found = call(cloud, "ecs", "describe_instances", scheme, InstanceIds='["i-000002", "i-0"]')
    assert [each["InstanceId"] for each in found["Instances"]["Instance"]] == ["i-000002"]

    entry = {"RouteTableId": "vtb-1", "DstCidrBlock": "10.244.0.0/24", "NextHop": "i-000001"}
    assert (
        call(cloud, "vpc", "create_route_entries", scheme, RouteEntries=[entry] * 2)["FailedCount"]
        == 1
    )

    made = call(
        cloud, "slb", "create_load_balancer", scheme, LoadBalancerName=ODD, DeleteProtection="on"
    )
    with pytest.raises(TeaException, match="DeleteProtection"):
        call(cloud, "slb", "delete_load_balancer", scheme, LoadBalancerId=made["LoadBalancerId"])

    zones = [{"ZoneId": zone, "VSwitchId": name} for name, zone in ZONES.items()]
    for product in ("nlb", "alb"):
        fields = {
            "LoadBalancerName": ODD,
            "ZoneMappings": zones,
            "Tag": [{"Key": "k", "Value": ODD}],
        }
        call(cloud, product, "create_load_balancer", scheme, **fields)
        (listed,) = call(cloud, product, "list_load_balancers", scheme, Tag=fields["Tag"])[
            "LoadBalancers"
        ]
        read = call(
            cloud,
            product,
            "get_load_balancer_attribute",
            scheme,
            LoadBalancerId=listed["LoadBalancerId"],
        )
        assert (read["LoadBalancerName"], read["LoadBalancerStatus"]) == (ODD, "Active")

    with pytest.raises(TeaException, match="SignatureDoesNotMatch"):
        call(cloud, "ecs", "describe_instances", scheme, secret="wrong")


def test_the_models_catch_a_misspelled_field():
    with pytest.raises(ContractError, match="HealthCheckInterval"):
        through_model("slb", "CreateLoadBalancerTCPListenerRequest", {"HealthCheckInterval": 2})
