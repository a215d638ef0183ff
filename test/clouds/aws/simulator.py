"""The simulated AWS, put together."""

import os
from collections.abc import Mapping
from typing import Any

import boto3
import botocore.config

from clouds.aws import backend, query
from clouds.aws.account import CLUSTER_ID, Account
from clouds.aws.backend import REGION, Layer
from clouds.aws.elb import Elb
from clouds.aws.elbv2 import ElbV2
from clouds.aws.identity import Credentials, Identity, denial
from clouds.aws.query import AwsError, Json
from clouds.aws.security_groups import Ec2WithSecurityGroups
from clouds.aws.view import View
from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply, Request, Server
from clouds.core.simulator import Call, Simulator

# What a plugin is given unless a test says otherwise. They outlive a reset.
PLUGIN_KEYS = Credentials("AKIAHAWSERTESTKEY000", "simulated/secret+key")

_NO_LIMIT = 1_000_000
_READS = ("Describe", "Get", "AssumeRole")
# The parameters of a listing that carry the token and the size, and its reply's token.
_PAGING = {
    "ec2": ("NextToken", "MaxResults", "NextToken"),
    "elb": ("Marker", "PageSize", "NextMarker"),
    "elbv2": ("Marker", "PageSize", "NextMarker"),
}
# A listing with one of these is answered whole.
_BY_ID = {
    "GroupIds",
    "InstanceIds",
    "ListenerArns",
    "LoadBalancerArns",
    "LoadBalancerNames",
    "Names",
    "NetworkInterfaceIds",
    "RouteTableIds",
    "SubnetIds",
    "TargetGroupArns",
    "VolumeIds",
}


def _isolate_from_this_machine() -> None:
    """Keeps the user's AWS settings from boto3 and moto. Plugins inherit no variable anyway."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "MOTO_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
        MOTO_EC2_LOAD_DEFAULT_AMIS="false",
    )


class Aws(Simulator):
    """EC2, both ELB APIs and STS on one port. moto's state is global: make one per process.

    The boto3 clients `ec2`, `elb` and `elbv2` reach the same account through a second port, where
    nothing is logged, failed or denied. `reset` replaces all the other attributes.
    """

    def __init__(self, policy: Json) -> None:
        _isolate_from_this_machine()
        super().__init__()
        self._policy = policy
        self._boto3 = boto3.Session(botocore_session=query.session())
        self._test_server = Server(self._serve_test)
        self.ec2, self.elb, self.elbv2 = (
            self.client(service, self._test_server.url) for service in ("ec2", "elb", "elbv2")
        )
        self.reset()

    def reset(self) -> None:
        with self.lock:
            super().reset()
            backend.reset()
            self.page_size: int | None = None  # Makes the plugin's pages shorter than it asks for.
            self.identity = Identity(self._policy, PLUGIN_KEYS)
            self.compute = Ec2WithSecurityGroups()
            self.balancing = ElbV2(self.compute)
            layers: list[Layer] = [self.identity, self.compute, self.balancing, Elb(self.compute)]
            self._layers = {layer.service: layer for layer in layers}
            self.account = Account(self._call_ec2)
            self.view = View(self.ec2, self.elb, self.elbv2, self.account.vpc)

    def close(self) -> None:
        super().close()
        self._test_server.close()

    def client(self, service: str, url: str = "", keys: Credentials | None = None) -> Any:
        """A boto3 client that does not retry. By default it stands in the plugin's place."""
        keys = keys or PLUGIN_KEYS
        return self._boto3.client(
            service,
            region_name=REGION,
            endpoint_url=url or self.url,
            aws_access_key_id=keys.access_key,
            aws_secret_access_key=keys.secret,
            aws_session_token=keys.token,
            config=botocore.config.Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    def config(self, *lines: str) -> str:
        """A cloud config that needs no metadata service. `lines` follow, still in [Global]."""
        settings = [
            f"Region = {REGION}",
            f"VPC = {self.account.vpc}",
            f"SubnetID = {self.account.private_subnets[0]}",
            f"KubernetesClusterID = {CLUSTER_ID}",
        ]
        return "\n".join(["[Global]", *settings, *lines, ""])

    def environment(self, changes: Mapping[str, str | None] | None = None) -> dict[str, str]:
        """A plugin's variables. A change to None removes one.

        The simulator is also the proxy for HTTPS, so a call to one of AWS's real endpoints ends
        here, as a violation. The metadata service stays off unless it is given a loopback address.
        """
        wanted = {
            **PLUGIN_KEYS.environment(),
            "AWS_ENDPOINT_URL": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "HTTPS_PROXY": self.url,
            "NO_PROXY": "127.0.0.1,localhost",
            **(changes or {}),
        }
        variables = {name: value for name, value in wanted.items() if value is not None}
        metadata = variables.get("AWS_EC2_METADATA_SERVICE_ENDPOINT", "")
        disabled = variables.get("AWS_EC2_METADATA_DISABLED", "").lower() == "true"
        assert disabled or metadata.startswith("http://127.0.0.1:"), "the real IMDS is in reach"
        assert "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI" not in variables, "it is not on loopback"
        return variables

    def snapshot(self) -> dict[str, Any]:
        return self.view.everything()  # It asks over HTTP, so it must not hold the lock.

    def decode(self, request: Request) -> Call:
        service, action, params = query.decode(request)
        return Call(service, action, not action.startswith(_READS), params, request)

    def execute(self, call: Call) -> Reply:
        try:
            self.identity.admit(call)
            return self._perform(call, self.page_size)
        except AwsError as error:
            call.error = error.code
            return query.encode_error(call.service, error)

    def refuse(self, call: Call, fault: Fault) -> Reply:
        ec2 = call.service == "ec2"
        usual = {
            Failure.THROTTLED: AwsError("RequestLimitExceeded", "Request limit exceeded.", 503)
            if ec2
            else AwsError("Throttling", "Rate exceeded"),
            Failure.SERVER_ERROR: AwsError("InternalError" if ec2 else "InternalFailure", "", 500),
            Failure.DENIED: denial(
                call.service, f"You are not authorized to perform {call.action}"
            ),
            Failure.REJECTED: AwsError("SimulatedFailure", "The test failed this call"),
        }[fault.failure]
        call.error = fault.code or usual.code
        return query.encode_error(call.service, AwsError(call.error, usual.message, usual.status))

    def _call_ec2(self, action: str, params: Json) -> Json:
        with self.lock:
            return self.compute.call(action, params)

    def _serve_test(self, request: Request) -> Reply:
        call = self.decode(request)
        with self.lock:
            try:
                return self._perform(call, None)
            except AwsError as error:
                return query.encode_error(call.service, error)

    def _perform(self, call: Call, page_size: int | None) -> Reply:
        layer, params = self._layers[call.service], dict(call.params)
        if not query.is_paged(call.service, call.action):
            return query.encode(call.service, call.action, layer.call(call.action, params))

        token_in, size_in, token_out = _PAGING[call.service]
        start = int(params.pop(token_in, "page/+=0").removeprefix("page/+="))
        size = params.pop(size_in, None)
        by_id = bool(_BY_ID & params.keys())
        if size and by_id and call.service == "ec2":
            raise AwsError("InvalidParameterCombination", "MaxResults cannot be used with ids")
        result = layer.call(call.action, params)
        (key,) = (key for key, value in result.items() if isinstance(value, list))
        end = start + min(size or _NO_LIMIT, _NO_LIMIT if by_id else page_size or _NO_LIMIT)
        page = {key: result[key][start:end]}
        if end < len(result[key]):
            page[token_out] = f"page/+={end}"
        return query.encode(call.service, call.action, page)
