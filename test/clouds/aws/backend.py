"""moto, called in this process with the dictionaries that boto3 takes and returns."""

import copy
from typing import Any, ClassVar

from botocore import xform_name
from moto.core.exceptions import ServiceException
from moto.core.serialize import ResponseSerializer, XFormedAttributePicker
from moto.core.utils import get_service_model
from moto.ec2.models import ec2_backends
from moto.ec2.responses import EC2Response
from moto.elb.models import elb_backends
from moto.elb.responses import ELBResponse
from moto.elbv2.models import elbv2_backends
from moto.elbv2.responses import ELBV2Response
from moto.moto_api._internal import mock_random

from clouds.aws.query import AwsError, Json

ACCOUNT_ID = "123456789012"
# Not us-east-1, which tools fall back to, so that a forgotten region shows.
REGION = "us-west-2"

_HANDLERS: Json = {"ec2": EC2Response, "elb": ELBResponse, "elbv2": ELBV2Response}
_BACKENDS: Json = {"ec2": ec2_backends, "elb": elb_backends, "elbv2": elbv2_backends}


class _Picker(XFormedAttributePicker):
    """moto works out anew, for each value, which attributes may hold it. That is half its time."""

    _keys: ClassVar[dict[tuple[Any, ...], list[str]]] = {}

    def get_possible_keys(self, context: Any) -> Any:
        place = (type(context.obj), context.key, context.key_path, context.operation_model)
        if place not in self._keys:
            self._keys[place] = list(dict.fromkeys(super().get_possible_keys(context)))
        return self._keys[place]


class _ToDictionaries(ResponseSerializer):
    """moto's own walk over its objects, stopping short of XML."""

    def convert(self, result: Any) -> Json:
        converted: Json = {}
        if shape := self.operation_model.output_shape:
            self._serialize(converted, result, shape, "")
        return converted

    def get_serialized_name(self, shape: Any, default_name: str) -> str:
        return default_name

    def _serialize_type_list(self, serialized: Any, value: Any, shape: Any, key: str) -> None:
        serialized[key] = []
        for item in value:
            wrapper: Json = {}
            self._serialize(wrapper, item, shape.member, shape.member.name)
            serialized[key] += [member for member in wrapper.values() if member != {}]

    def _serialize_type_boolean(self, serialized: Any, value: Any, _: Any, key: str) -> None:
        serialized[key] = str(value).lower() == "true"

    def _serialize_type_string(self, serialized: Any, value: Any, _: Any, key: str) -> None:
        serialized[key] = str(value)


def reset() -> None:
    """Empties the account. The same calls then generate the same ids."""
    for backends in _BACKENDS.values():
        backends.clear()
    mock_random.seed(1)


def state(service: str) -> Any:
    """moto's objects, for what its API cannot do."""
    return _BACKENDS[service][ACCOUNT_ID][REGION]


def call(service: str, action: str, params: Json) -> Json:
    handler = _HANDLERS[service]()
    handler.current_account, handler.region, handler.partition = ACCOUNT_ID, REGION, "aws"
    handler.params, handler.data, handler.uri_match = copy.deepcopy(params), {}, {}
    try:
        result = getattr(handler, xform_name(action))().result
    except ServiceException as error:
        raise AwsError(error.code, error.message) from error
    picker = _Picker(response_transformers=handler.RESPONSE_KEY_PATH_TO_TRANSFORMER)
    operation = get_service_model(service).operation_model(action)
    return _ToDictionaries(operation, value_picker=picker).convert(result)


class Layer:
    """Stands before one of moto's APIs. A method named after an action takes that action over."""

    service: str

    def call(self, action: str, params: Json) -> Json:
        if override := getattr(self, xform_name(action), None):
            result: Json = override(params)
            return result
        return self.moto(action, params)

    def moto(self, action: str, params: Json) -> Json:
        return call(self.service, action, params)

    @property
    def state(self) -> Any:
        return state(self.service)
