"""AWS's query protocols, read and written by botocore's API models."""

import datetime
import functools
from typing import Any
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

import botocore.exceptions
import botocore.serialize
import botocore.session

from clouds.core.server import Reply, Request
from clouds.core.simulator import ContractError

Json = dict[str, Any]

_SERVICES = {"2016-11-15": "ec2", "2012-06-01": "elb", "2015-12-01": "elbv2", "2011-06-15": "sts"}
_REQUEST_ID = "00000000-0000-4000-8000-000000000000"


class AwsError(Exception):
    def __init__(self, code: str, message: str = "", status: int = 400) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message or code
        self.status = status


@functools.cache
def session() -> Any:
    """Shared, since EC2's model takes long to load."""
    return botocore.session.Session()


@functools.cache
def _operation(service: str, action: str) -> Any:
    model = session().get_service_model(service)
    if action not in model.operation_names:
        raise ContractError(f"{service} has no action {action!r}")
    return model.operation_model(action)


def is_paged(service: str, action: str) -> bool:
    return bool({"NextToken", "Marker"} & set(_operation(service, action).input_shape.members))


def decode(request: Request) -> tuple[str, str, Json]:
    """Returns the service, the action and the parameters as boto3 would take them.

    botocore must accept those parameters and turn them back into the very same form, so a
    misspelt name, a gap in a list and a missing required field are all errors.
    """
    if request.method != "POST":
        raise ContractError("not a call to the simulator's endpoint")
    if not request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
        raise ContractError("the body is not a form")
    pairs = parse_qsl(request.body.decode(), keep_blank_values=True)
    form = dict(pairs)
    if len(form) != len(pairs):
        raise ContractError("a parameter is repeated")
    service = _SERVICES.get(form.get("Version", ""))
    if service is None:
        raise ContractError("unknown API version")
    operation = _operation(service, form.get("Action", ""))

    tree: Json = {}
    for key, value in pairs:
        node = tree
        for part in key.split("."):
            node = node.setdefault(part, {})
        node[""] = value
    params: Json = _read(operation.input_shape, tree, service == "ec2", operation.name)

    serializer = botocore.serialize.create_serializer("ec2" if service == "ec2" else "query")
    try:
        expected = serializer.serialize_to_request(params, operation)["body"]
    except botocore.exceptions.ParamValidationError as error:
        raise ContractError(str(error)) from error
    if odd := set(pairs) ^ {(key, str(value)) for key, value in expected.items()}:
        raise ContractError(f"botocore would not send {sorted(odd)}")
    return service, operation.name, params


def _form_name(name: str, shape: Any, ec2: bool) -> str:
    wire: str = shape.serialization.get("name", name)
    if ec2:
        wire = shape.serialization.get("queryName", wire[0].upper() + wire[1:])
    return wire


def _read(shape: Any, node: Json, ec2: bool, where: str) -> Any:
    if shape.type_name == "structure":
        return {
            name: _read(member, node[wire], ec2, f"{where}.{name}")
            for name, member in shape.members.items()
            if (wire := _form_name(name, member, ec2)) in node
        }
    value: Any
    if shape.type_name == "list":
        items = node if ec2 else node.get("member", {})
        indexes = sorted(filter(str.isdigit, items), key=int)
        value = [_read(shape.member, items[index], ec2, where) for index in indexes]
    elif shape.type_name == "boolean":
        return node.get("") == "true"
    elif shape.type_name in ("integer", "long"):
        if not node.get("", "").removeprefix("-").isdigit():
            raise ContractError(f"{where} is not an integer")
        value = int(node[""])
    else:
        value = node.get("", "")

    # botocore checks the lower bounds alone.
    size = value if isinstance(value, int) else len(value)
    if size > shape.metadata.get("max", size):
        raise ContractError(f"{where} is over its maximum of {shape.metadata['max']}")
    if value not in shape.metadata.get("enum", [value]):
        raise ContractError(f"{where} is not one of {shape.metadata['enum']}")
    return value


def encode(service: str, action: str, result: Json) -> Reply:
    operation = _operation(service, action)
    body = _write(operation.output_shape, result) if operation.output_shape else ""
    if service == "ec2":
        body = f"<requestId>{_REQUEST_ID}</requestId>{body}"
    else:
        metadata = f"<ResponseMetadata><RequestId>{_REQUEST_ID}</RequestId></ResponseMetadata>"
        body = f"<{action}Result>{body}</{action}Result>{metadata}"
    namespace = operation.metadata["xmlNamespace"]
    return _xml(200, f'<{action}Response xmlns="{namespace}">{body}</{action}Response>')


def encode_error(service: str, error: AwsError) -> Reply:
    fields = f"<Code>{error.code}</Code><Message>{escape(error.message)}</Message>"
    if service == "ec2":
        body = f"<Errors><Error>{fields}</Error></Errors><RequestID>{_REQUEST_ID}</RequestID>"
        return _xml(error.status, f"<Response>{body}</Response>")
    body = f"<Error><Type>Sender</Type>{fields}</Error><RequestId>{_REQUEST_ID}</RequestId>"
    return _xml(error.status, f"<ErrorResponse>{body}</ErrorResponse>")


def _xml(status: int, root: str) -> Reply:
    document = f'<?xml version="1.0" encoding="UTF-8"?>\n{root}'
    return Reply(status, document.encode(), {"Content-Type": "text/xml;charset=UTF-8"})


def _write(shape: Any, value: Any) -> str:
    if shape.type_name == "structure":
        members = shape.members
        return "".join(
            _element(name, members[name], item) for name, item in value.items() if item is not None
        )
    if shape.type_name == "list":
        return "".join(_element("member", shape.member, item) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    return escape(str(value))


def _element(name: str, shape: Any, value: Any) -> str:
    tag = shape.serialization.get("name", name)
    return f"<{tag}>{_write(shape, value)}</{tag}>"
