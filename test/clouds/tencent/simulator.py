"""Every product of the simulated Tencent Cloud, on one port."""

import json
import re
from pathlib import Path
from typing import Any

from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply, Request, Server, json_reply
from clouds.core.simulator import Call, ContractError, Simulator
from clouds.tencent import identity, models
from clouds.tencent.account import REGION, ROUTE_TABLE, VPC, Account
from clouds.tencent.clb import Clb
from clouds.tencent.models import ApiError, Json, require

MANUAL = Path(__file__).parents[3] / "docs/providers/tencent.md"

_CODES = {
    Failure.THROTTLED: "RequestLimitExceeded",
    Failure.SERVER_ERROR: "InternalError",
    Failure.DENIED: "UnauthorizedOperation",
    Failure.REJECTED: "FailedOperation.Injected",
}


def documented_actions() -> set[str]:
    """The actions of the policy that the manual tells operators to use."""
    return set(re.findall(r'"(\w+:\w+)"', MANUAL.read_text()))


class Tencent(Simulator):
    """An action that the manual's policy lacks is a violation."""

    def __init__(self) -> None:
        super().__init__()
        self._allowed = documented_actions()
        self.metadata = Server(self._metadata)
        self.reset()

    def reset(self) -> None:
        with self.lock:
            super().reset()
            self.identity = identity.Identity()
            self.account = Account()
            self.clb = Clb(self.account)

    def close(self) -> None:
        self.metadata.close()
        super().close()

    def settings(self, **changes: str | None) -> dict[str, str]:
        """The plugin's config, with both endpoints on loopback. None leaves a key out."""
        usual = {
            "region": REGION,
            "vpc_id": VPC,
            "secret_id": identity.SECRET_ID,
            "secret_key": identity.SECRET_KEY,
            "cluster_route_table": ROUTE_TABLE,
            "endpoint": self.url,
            "metadata_endpoint": self.metadata.url,
        }
        return {key: value for key, value in {**usual, **changes}.items() if value is not None}

    def config(self, **changes: str | None) -> str:
        return json.dumps(self.settings(**changes), indent=2)

    def decode(self, request: Request) -> Call:
        product, action = identity.product_of(request), request.headers["x-tc-action"]
        if (request.method, request.path) != ("POST", "/"):
            raise ContractError("API 3.0 takes a POST to /")
        if request.headers["x-tc-version"] != models.VERSIONS[product]:
            raise ContractError(f"{product} has no such version")
        # CVM authorises disks, and the token service needs no permission.
        permission = f"{'cvm' if product == 'cbs' else product}:{action}"
        if product != "sts" and permission not in self._allowed:
            raise ContractError(f"the manual's policy lacks {permission}")
        params = json.loads(request.body)
        models.check(product, f"{action}Request", params)
        return Call(product, action, not action.startswith(("Describe", "Assume")), params, request)

    def execute(self, call: Call) -> Reply:
        self.clb.tick()
        owner = {"clb": self.clb, "sts": self.identity}.get(call.service, self.account)
        method = "_".join(re.findall("LB|[A-Z][a-z]+", call.action)).lower()
        try:
            if call.service == "sts":
                require(call.request.headers["authorization"] == "SKIP", "AuthFailure")
            else:
                self.identity.verify(call.request)
            require(call.request.headers["x-tc-region"] == REGION, "UnsupportedRegion")
            answer = getattr(owner, method)(call.params)
        except ApiError as error:
            call.error = error.code
            return self._error(error)
        models.check(call.service, f"{call.action}Response", answer)
        return self._reply(answer)

    def refuse(self, call: Call, fault: Fault) -> Reply:
        return self._error(ApiError(fault.code or _CODES[fault.failure]))

    def snapshot(self) -> dict[str, Any]:
        with self.lock:
            balancers = [
                {
                    "identity": (each.name, each.type, each.subnet, each.status, each.tags),
                    "instances": sorted(each.instances),
                    "listeners": {
                        f"{protocol}:{port}": (
                            it.name,
                            dict(it.check),
                            it.session,
                            sorted(it.targets),
                        )
                        for (protocol, port), it in each.listeners.items()
                    },
                }
                for each in self.clb.balancers.values()
            ]
            return {"balancers": balancers, "routes": dict(self.account.routes)}

    def _metadata(self, request: Request) -> Reply:
        with self.lock:
            return self.identity.metadata(request)

    def _error(self, error: ApiError) -> Reply:
        return self._reply({"Error": {"Code": error.code, "Message": error.message}})

    def _reply(self, answer: Json) -> Reply:
        return json_reply({"Response": {"RequestId": f"request-{len(self.calls)}", **answer}})
