"""One server for every product, and one for instance metadata."""

import copy
import datetime
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clouds.alibaba.account import REGION, VPC
from clouds.alibaba.regional import Regional
from clouds.alibaba.wire import PRODUCTS, Envelope, Item, Refusal, require, through_model
from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply, Request, Server, json_reply
from clouds.core.simulator import Call, Simulator

KEY_ID, SECRET = "LTAI5tMARKEDkeyid0000001", "MARKEDsecret000000000000000001"
CLUSTER = "c1"
OIDC_TOKEN = "MARKED.oidc.token"
_MANUAL = Path(__file__).parents[3] / "docs/providers/alibaba.md"
_REFUSALS = {
    Failure.THROTTLED: ("Throttling.User", 400),
    Failure.SERVER_ERROR: ("InternalError", 500),
    Failure.DENIED: ("Forbidden.RAM", 403),
    Failure.REJECTED: ("SomethingElse", 400),
}


def documented_policy() -> set[str]:
    """The actions that the manual's RAM policy allows."""
    return set(re.findall(r'"([a-z]{3}:\w+)"', _MANUAL.read_text()))


class Alibaba(Simulator):
    def __init__(self) -> None:
        super().__init__()
        self.metadata = Server(self._serve_metadata)
        self.reset()

    def reset(self) -> None:
        with self.lock:
            super().reset()
            self.account = Regional()
            # The secret and the security token of each key.
            self.keys = {KEY_ID: (SECRET, "")}
            self.policy = documented_policy()
            self.metadata_calls: list[str] = []
            self._nonces: set[str] = set()
            self._tokens: dict[str, tuple[Item, Item]] = {}

    def close(self) -> None:
        super().close()
        self.metadata.close()

    def config(self, **changes: object) -> str:
        """A value of None removes the key."""
        keys = {"accessKeyID": KEY_ID, "accessKeySecret": SECRET, "clusterID": CLUSTER}
        place = {"region": REGION, "vpcid": VPC, "vswitchid": f"{REGION}-a:vsw-a"}
        return json.dumps({"Global": keys | place | changes}, indent=2)

    def environment(self, changes: Mapping[str, str] | None = None) -> dict[str, str]:
        """Points every endpoint at loopback."""
        variables = {f"{name.upper()}_ENDPOINT": self.url for name in PRODUCTS.values()}
        variables |= {"METADATA_ENDPOINT": self.metadata.url, "ALICLOUD_CLIENT_SCHEME": "HTTP"}
        return variables | dict(changes or {})

    def issue(self) -> dict[str, str]:
        """Makes temporary credentials."""
        name = f"MARKED{len(self._nonces)}x{len(self.keys)}"
        self.keys[f"STS.{name}"] = (f"{name}secret", f"{name}token+/=")
        expires = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=1)
        return {
            "AccessKeyId": f"STS.{name}",
            "AccessKeySecret": f"{name}secret",
            "SecurityToken": f"{name}token+/=",
            "Expiration": expires.strftime("%Y-%m-%dT%H:%M:%SZ"),
        }

    def do(self, action: str, **request: Any) -> Item:
        """Acts as someone else would, such as "slb_CreateLoadBalancer". It is not logged."""
        with self.lock:
            reply = self._dispatch(action[:3], action[4:], request)
            self.account.tick(1000)
            return reply

    def decode(self, request: Request) -> Call:
        envelope = Envelope(request)
        reads = envelope.action.startswith(("Describe", "List", "Get", "Assume"))
        return Call(envelope.product, envelope.action, not reads, envelope.parameters(), request)

    def execute(self, call: Call) -> Reply:
        self.account.tick()
        try:
            if call.service == "sts":
                require(
                    call.params["OIDCToken"] == OIDC_TOKEN, "AuthenticationFail.OIDCToken.Invalid"
                )
                return _reply({"Credentials": self.issue()})
            self._admit(Envelope(call.request))
            token = call.params.get("ClientToken", "")
            require(len(token) <= 64, "InvalidParameter.ClientToken")
            if token in self._tokens:
                require(self._tokens[token][0] == call.params, "IdempotentParameterMismatch")
                return _reply(self._tokens[token][1])
            body = self._dispatch(call.service, call.action, copy.deepcopy(call.params))
            through_model(call.service, f"{call.action}ResponseBody", body)
            if token:
                self._tokens[token] = (call.params, body)
            return _reply(body)
        except Refusal as refusal:
            call.error = refusal.code
            return _reply({"Code": refusal.code, "Message": refusal.message}, refusal.status)

    def refuse(self, call: Call, fault: Fault) -> Reply:
        code, status = _REFUSALS[fault.failure]
        return _reply({"Code": fault.code or code, "Message": "injected"}, status)

    def snapshot(self) -> dict[str, Any]:
        with self.lock:
            self.account.tick(1000)
            names = ("balancers", "groups", "listeners", "security_groups", "tables")
            return copy.deepcopy({name: getattr(self.account, name) for name in names})

    def _admit(self, envelope: Envelope) -> None:
        require(envelope.key_id in self.keys, "InvalidAccessKeyId.NotFound")
        secret, token = self.keys[envelope.key_id]
        envelope.check_signature(secret)
        require(envelope.token == token, "InvalidSecurityToken.Expired")
        age = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(envelope.time)
        require(abs(age.total_seconds()) < 900, "InvalidTimeStamp.Expired")
        require(envelope.nonce not in self._nonces, "SignatureNonceUsed")
        self._nonces.add(envelope.nonce)
        if f"{envelope.product}:{envelope.action}" not in self.policy:
            raise Refusal("Forbidden.RAM", "User not authorized to operate on the resource.", 403)

    def _dispatch(self, product: str, action: str, request: Item) -> Item:
        self.account.product = product
        if re.search("(TCP|UDP|HTTPS?)Listener", action):
            self.account.write_listener(action, request)
            return {}
        name = f"{product}_{action}"
        return (
            getattr(self.account, name if hasattr(self.account, name) else f"both_{action}")(
                request
            )
            or {}
        )

    def _serve_metadata(self, request: Request) -> Reply:
        with self.lock:
            self.metadata_calls.append(request.path)
            if (request.method, request.path) == ("PUT", "/latest/api/token"):
                return Reply(200, b"MARKEDmetadata")
            if request.headers.get("x-aliyun-ecs-metadata-token") != "MARKEDmetadata":
                return Reply(403)
            path = request.path.removeprefix("/latest/meta-data/")
            if path == "ram/security-credentials/worker":
                return _reply(self.issue())
            values = {"region-id": REGION, "vpc-id": VPC, "vswitch-id": "vsw-b"}
            values["ram/security-credentials/"] = "worker\n"
            return Reply(200, values[path].encode()) if path in values else Reply(404)


def _reply(body: Mapping[str, object], status: int = 200) -> Reply:
    return json_reply({"RequestId": "REQUEST-1", **body}, status)
