"""Signatures, and the check of requests and replies against the models in the vendor's SDKs."""

import base64
import hashlib
import hmac
import importlib
import json
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from clouds.core.server import Request
from clouds.core.simulator import ContractError

Item = dict[str, Any]

PRODUCTS = {
    "2014-05-26": "ecs",
    "2016-04-28": "vpc",
    "2014-05-15": "slb",
    "2022-04-30": "nlb",
    "2020-06-16": "alb",
    "2015-04-01": "sts",
}
_COMMON = {"Action", "Version", "Format", "Timestamp", "AccessKeyId", "SecurityToken"}
# Fields that the pinned SDKs lack. Later ones, or the Go SDK, have them.
_NEWER = {"IpVersionAffinityMode", "HealthCheckSwitch", "ConnectionDrain", "ConnectionDrainTimeout"}


class Refusal(Exception):
    def __init__(self, code: str, message: str = "", status: int = 400) -> None:
        self.code, self.message, self.status = code, message or code, status


def require(condition: object, code: str, message: str = "") -> None:
    if not condition:
        raise Refusal(code, message)


def _escape(text: str) -> str:
    return quote(text, safe="~")


def _canonical(pairs: Mapping[str, str]) -> str:
    return "&".join(f"{_escape(name)}={_escape(pairs[name])}" for name in sorted(pairs))


@dataclass
class Envelope:
    """What a request says, under either signing scheme."""

    request: Request

    def __post_init__(self) -> None:
        self.query = dict(parse_qsl(urlsplit(self.request.path).query, keep_blank_values=True))
        self.flat = self.query | dict(parse_qsl(self.request.body.decode(), keep_blank_values=True))
        headers = self.request.headers
        self.v3 = "authorization" in headers
        parts = headers.get("authorization", "").removeprefix("ACS3-HMAC-SHA256 ").split(",")
        self._auth = {name: value for name, _, value in (part.partition("=") for part in parts)}

        def either(header: str, parameter: str) -> str:
            return headers.get(f"x-acs-{header}", "") if self.v3 else self.flat.get(parameter, "")

        self.action = either("action", "Action")
        self.product = PRODUCTS[either("version", "Version")]
        self.time = either("date", "Timestamp")
        self.nonce = either("signature-nonce", "SignatureNonce")
        self.token = either("security-token", "SecurityToken")
        self.key_id = self._auth["Credential"] if self.v3 else self.flat.get("AccessKeyId", "")

    def check_signature(self, secret: str) -> None:
        if self.v3:
            headers, names = self.request.headers, self._auth["SignedHeaders"].split(";")
            due = {n for n in headers if n.startswith("x-acs-") or n in ("host", "content-type")}
            require(due <= set(names), "IncompleteSignature")
            lines = "".join(f"{name}:{headers[name].strip()}\n" for name in names)
            body = hashlib.sha256(self.request.body).hexdigest()
            parts = [self.request.method, "/", _canonical(self.query), lines, ";".join(names), body]
            text = "ACS3-HMAC-SHA256\n" + hashlib.sha256("\n".join(parts).encode()).hexdigest()
            good = (
                self._auth["Signature"]
                == hmac.digest(secret.encode(), text.encode(), "sha256").hex()
            )
        else:
            signed = {name: value for name, value in self.flat.items() if name != "Signature"}
            text = f"{self.request.method}&%2F&{_escape(_canonical(signed))}"
            digest = hmac.digest(f"{secret}&".encode(), text.encode(), "sha1")
            good = self.flat.get("Signature") == base64.b64encode(digest).decode()
        require(good, "SignatureDoesNotMatch", f"server string to sign is:{text}")

    def parameters(self) -> Item:
        """Nested, and typed as the action's model types them."""
        tree: Item = {}
        for name, value in self.flat.items():
            if name not in _COMMON and not name.startswith("Signature"):
                *path, last = name.split(".")
                node = tree
                for part in path:
                    node = node.setdefault(part, {})
                node[last] = json.loads(value) if name == "ProxyProtocolV2Config" else value
        tree = dict(_with_lists(tree))
        if self.product == "sts":
            return tree
        typed = through_model(self.product, f"{self.action}Request", tree, parse=True)
        return {name: typed.get(name, value) for name, value in tree.items()}


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if "1" in node:
        return [_with_lists(node[str(index + 1)]) for index in range(len(node))]
    return {name: _with_lists(value) for name, value in node.items()}


def _retype(model: Any, parse: bool) -> None:
    for name, hint in type(model).__init__.__annotations__.items():
        value = getattr(model, name)
        if value is None:
            continue
        if parse and isinstance(value, str) and hint in (int, bool):
            setattr(
                model, name, int(value) if hint is int else {"true": True, "false": False}[value]
            )
        elif hint in (int, bool, str) and type(value) is not hint:
            raise ContractError(f"{type(model).__name__}.{name} is {value!r}")
        elif typing.get_origin(hint) is list and not isinstance(value, list):
            raise ContractError(f"{type(model).__name__}.{name} must be a list")
        for item in value if isinstance(value, list) else [value]:
            if hasattr(item, "from_map"):
                _retype(item, parse)


def _lost(given: Any, kept: Any) -> set[str]:
    if isinstance(given, list):
        return {name for pair in zip(given, kept, strict=True) for name in _lost(*pair)}
    if not isinstance(given, dict):
        return set()
    inner = {name for key in given.keys() & kept.keys() for name in _lost(given[key], kept[key])}
    return inner | set(given.keys() - kept.keys())


def sdk(product: str, module: str) -> Any:
    version = next(key for key, name in PRODUCTS.items() if name == product).replace("-", "")
    return importlib.import_module(f"alibabacloud_{product}{version}.{module}")


def through_model(product: str, name: str, tree: Item, *, parse: bool = False) -> Item:
    """Raises ContractError for a field that the model lacks, or has with another type."""
    model = getattr(sdk(product, "models"), name)().from_map(tree)
    _retype(model, parse)
    kept: Item = model.to_map()
    newer = _NEWER if "UDP" in name or "ServerGroup" in name or "Listeners" in name else set()
    if lost := _lost(tree, kept) - newer - {"RegionId"}:
        raise ContractError(f"{product} {name} has no {sorted(lost)}")
    return kept
