"""The plugin protocol's Python code, generated into the cache on first use.

`pb` holds the messages and enums of all the proto files, as in `pb.DescribeRequest()`. `rpc` holds
`CloudProviderStub`, `CloudProviderServicer` and `add_CloudProviderServicer_to_server`.
"""

import hashlib
import importlib
import importlib.metadata
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import grpc

from tools import paths, shell

_PROTO_ROOT = paths.ROOT / "proto"
_FILES = sorted(_PROTO_ROOT.glob("hawser/cloudprovider/v1/*.proto"))
_PACKAGE = "hawser.cloudprovider.v1"


def _generate() -> Path:
    digest = hashlib.sha256(importlib.metadata.version("grpcio-tools").encode())
    for file in _FILES:
        digest.update(file.name.encode() + file.read_bytes())
    folder = paths.cache() / "stubs" / digest.hexdigest()[:16]
    with shell.locked(folder / "lock"):
        if not (folder / "complete").exists():
            options = [f"-I{_PROTO_ROOT}", f"--python_out={folder}", f"--grpc_python_out={folder}"]
            shell.output([sys.executable, "-m", "grpc_tools.protoc", *options, *_FILES])
            (folder / "complete").touch()
    return folder


def _messages() -> SimpleNamespace:
    modules = [importlib.import_module(f"{_PACKAGE}.{file.stem}_pb2") for file in _FILES]
    members = {name: value for module in modules for name, value in vars(module).items()}
    return SimpleNamespace(**{name: members[name] for name in members if name[0].isupper()})


FOLDER = _generate()
sys.path.append(str(FOLDER))
pb: Any = _messages()
rpc: Any = importlib.import_module(f"{_PACKAGE}.cloud_provider_pb2_grpc")


def channel(socket: Path) -> Any:
    """Returns a channel to a plugin, set up as the host's is, for `rpc.CloudProviderStub`."""
    options = [
        ("grpc.default_authority", "localhost"),
        ("grpc.enable_http_proxy", 0),
        ("grpc.max_receive_message_length", -1),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 500),
    ]
    return grpc.insecure_channel(f"unix:{socket}", options)
