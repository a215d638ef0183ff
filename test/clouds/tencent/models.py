"""Holds requests and replies against the models of Tencent's own SDK."""

import functools
import importlib
import re
from typing import Any

from clouds.core.simulator import ContractError

Json = dict[str, Any]

VERSIONS = {
    "cbs": "2017-03-12",
    "clb": "2018-03-17",
    "cvm": "2017-03-12",
    "sts": "2018-08-13",
    "tke": "2018-05-25",
}
_PLAIN = {"str": str, "int": int, "bool": bool}


class ApiError(Exception):
    """An error as the cloud words it."""

    def __init__(self, code: str, message: str = "The request was refused.") -> None:
        super().__init__(f"{code}: {message}")
        self.code, self.message = code, message


def require(condition: object, code: str, message: str = "The request was refused.") -> None:
    if not condition:
        raise ApiError(code, message)


def sdk_module(product: str, name: str) -> Any:
    version = VERSIONS[product].replace("-", "")
    return importlib.import_module(f"tencentcloud.{product}.v{version}.{name}")


@functools.cache
def _fields(product: str, model: str) -> dict[str, str]:
    found = getattr(sdk_module(product, "models"), model, None)
    if found is None:
        raise ContractError(f"{product} has no {model}")
    return dict(re.findall(r":type (\w+): (.*)", found.__init__.__doc__))


def check(product: str, kind: str, value: Any, path: str = "") -> None:
    """Raises ContractError for a member that the model `kind` lacks, or one of another type."""
    path = path or kind
    if value is None:
        return
    if type(value) is not _PLAIN.get(kind, list if kind.startswith("list of ") else dict):
        raise ContractError(f"{path} is not {kind}")
    if isinstance(value, list):
        for item in value:
            check(product, kind.removeprefix("list of "), item, path)
    elif isinstance(value, dict):
        fields = _fields(product, kind.rstrip("`").rpartition(".")[2])
        for name, member in value.items():
            if name not in fields:
                raise ContractError(f"{path} has no member {name}")
            check(product, fields[name], member, f"{path}.{name}")


def page(items: list[Json], params: Json, member: str) -> Json:
    offset, limit = params.get("Offset", 0), params.get("Limit", 20)
    require(0 < limit <= 100, "InvalidParameterValue.Range")
    return {"TotalCount": len(items), member: items[offset : offset + limit] or None}
