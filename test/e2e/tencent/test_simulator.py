"""Tencent's own SDK drives the simulator."""

import json

import pytest
from tencentcloud.common.credential import Credential
from tencentcloud.common.exception import TencentCloudSDKException
from tencentcloud.common.profile.client_profile import ClientProfile
from tencentcloud.common.profile.http_profile import HttpProfile

from clouds.core.simulator import ContractError
from clouds.tencent import identity, models
from clouds.tencent.account import DISK, DISK_ZONE, REGION, ROUTE_TABLE, VPC


@pytest.fixture
def call(cloud, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"):
        monkeypatch.delenv(name, raising=False)

    def send(product, action, secret=identity.SECRET_KEY, **params):
        http = HttpProfile(protocol="http", endpoint=cloud.url.removeprefix("http://"))
        kind = getattr(models.sdk_module(product, f"{product}_client"), f"{product.title()}Client")
        client = kind(
            Credential(identity.SECRET_ID, secret), REGION, ClientProfile(httpProfile=http)
        )
        request = getattr(models.sdk_module(product, "models"), f"{action}Request")()
        request.from_json_string(json.dumps(params))
        return getattr(client, action)(request)

    return send


def test_instances_disks_and_routes(cloud, call):
    cloud.account.add_instances(22)
    listed = call("cvm", "DescribeInstances")
    assert (listed.TotalCount, len(listed.InstanceSet)) == (25, 20)
    assert listed.InstanceSet[0].VirtualPrivateCloud.VpcId == VPC
    assert call("cbs", "DescribeDisks", DiskIds=[DISK]).DiskSet[0].Placement.Zone == DISK_ZONE

    table = {"RouteTableName": ROUTE_TABLE}
    route = {**table, "DestinationCidrBlock": "10.244.1.0/24", "GatewayIp": "10.0.0.10"}
    call("tke", "CreateClusterRoute", **route)
    assert call("tke", "DescribeClusterRoutes", **table).RouteSet[0].GatewayIp == "10.0.0.10"
    call("tke", "DeleteClusterRoute", **route)
    assert call("tke", "DescribeClusterRoutes", **table).TotalCount == 0

    with pytest.raises(TencentCloudSDKException, match=r"AuthFailure\.SignatureFailure"):
        call("cvm", "DescribeInstances", secret="wrong")
    six = [{"Name": "private-ip-address", "Values": list("123456")}]
    with pytest.raises(TencentCloudSDKException, match=r"InvalidFilterValue\.LimitExceeded"):
        call("cvm", "DescribeInstances", Filters=six)


def test_a_load_balancers_tasks(cloud, instances, call):
    order = call(
        "clb",
        "CreateLoadBalancer",
        LoadBalancerType="OPEN",
        Forward=1,
        VpcId=VPC,
        LoadBalancerName="web",
    )
    (balancer,) = call("clb", "DescribeTaskStatus", DealName=order.DealName).LoadBalancerIds
    ids = {"LoadBalancerId": balancer}

    cloud.clb.task_lag = 2
    made = call("clb", "CreateListener", **ids, Protocol="TCP", Ports=[80])
    target = {
        "ListenerId": made.ListenerIds[0],
        "Targets": [{"InstanceId": instances[0].id, "Port": 1}],
    }
    assert call("clb", "DescribeTaskStatus", TaskId=made.RequestId).Status == 2
    with pytest.raises(TencentCloudSDKException, match="ResourceInOperating"):
        call("clb", "RegisterTargets", **ids, **target)
    assert call("clb", "DescribeTaskStatus", TaskId=made.RequestId).Status == 0

    cloud.clb.task_lag = 0
    call("clb", "RegisterTargets", **ids, **target)
    assert call("clb", "DescribeTargets", **ids).Listeners[0].Targets[0].Weight == 10
    call("clb", "DeleteLoadBalancer", LoadBalancerIds=[balancer])
    assert call("clb", "DescribeLoadBalancers").TotalCount == 0


@pytest.mark.parametrize(
    "params", [{"Port": [80]}, {"Ports": 80}, {"Ports": ["80"]}, {"HealthCheck": {"Path": "/"}}]
)
def test_the_models_catch_a_wrong_request(params):
    with pytest.raises(ContractError):
        models.check("clb", "CreateListenerRequest", params)
