"""Holds JSON against the models of Microsoft's Python SDK, which come from its OpenAPI files."""

import enum
import functools
import importlib
import sys
import types
import typing
from typing import Any

from clouds.core.simulator import ContractError

# Tests invent properties that start with this, to stand for those of a later API version.
INVENTED = "future"

_MODELS = {
    "loadbalancers": "network.LoadBalancer",
    "loadbalancers/backendaddresspools": "network.BackendAddressPool",
    "networkinterfaces": "network.NetworkInterface",
    "networksecuritygroups": "network.NetworkSecurityGroup",
    "privatelinkservices": "network.PrivateLinkService",
    "publicipaddresses": "network.PublicIPAddress",
    "routetables": "network.RouteTable",
    "virtualnetworks/subnets": "network.Subnet",
    "disks": "compute.Disk",
    "virtualmachines": "compute.VirtualMachine",
    "virtualmachinescalesets": "compute.VirtualMachineScaleSet",
    "virtualmachinescalesets/virtualmachines": "compute.VirtualMachineScaleSetVM",
    "virtualmachinescalesets/virtualmachines/networkinterfaces": "network.NetworkInterface",
}
# An open enumeration that the SDK does not list in full.
_OPEN_ENUMS = {"VirtualMachineSizeTypes"}


@functools.cache
def _fields(model: Any) -> dict[str, Any]:
    """The type of each field, by its name on the wire."""
    model.__new__(model)  # The SDK works out its fields on first use.
    names = {"_models": sys.modules[model.__module__.rsplit(".", 1)[0]]}
    hints = typing.get_type_hints(model, vars(sys.modules[model.__module__]) | names)
    fields = model._attr_to_rest_field
    return {field._rest_name: hints[name] for name, field in fields.items()}


def _check(value: Any, hint: Any, path: str) -> None:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        choices = [each for each in arguments if each is not type(None)]
        _check(value, choices[-1], path)  # An enumeration is Union[str, Enum].
    elif origin is list:
        _expect(isinstance(value, list), path, value)
        for item in value:
            _check(item, arguments[0], f"{path}[]")
    elif origin is dict:
        _expect(isinstance(value, dict), path, value)
        for key, item in value.items():
            _check(item, arguments[1], f"{path}.{key}")
    elif hint in (str, int, bool):
        _expect(type(value) is hint, path, value)
    elif isinstance(hint, enum.EnumType):
        _expect(hint.__name__ in _OPEN_ENUMS or value in hint.__members__.values(), path, value)
    elif hasattr(hint, "as_dict"):
        _expect(isinstance(value, dict), path, value)
        for key, item in value.items():
            if not key.startswith(INVENTED):
                _expect(key in _fields(hint), path, f"the field {key}")
                _check(item, _fields(hint)[key], f"{path}.{key}")


def _expect(holds: bool, path: str, value: object) -> None:
    if not holds:
        raise ContractError(f"{path} cannot have {value!r}")


def check(kind: str, resource: Any) -> None:
    """`kind` is the types in the resource's id, in lower case."""
    package, name = _MODELS[kind].split(".")
    _check(resource, getattr(importlib.import_module(f"azure.mgmt.{package}.models"), name), name)
