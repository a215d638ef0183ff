"""Builds the protocol's classes from its descriptors, with any version of protobuf."""

from importlib import resources

# The protocol imports these two, so they must be in the pool first.
from google.protobuf import (  # noqa: F401
    descriptor_pb2,
    descriptor_pool,
    duration_pb2,
    message_factory,
    timestamp_pb2,
)
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper


def load() -> dict[str, object]:
    """Returns each message, enum and enum value by its name."""
    content = resources.files("hawser_sdk").joinpath("protocol.binpb").read_bytes()
    names: dict[str, object] = {}
    for source in descriptor_pb2.FileDescriptorSet.FromString(content).file:
        file = descriptor_pool.Default().AddSerializedFile(source.SerializeToString())
        for name, message in file.message_types_by_name.items():
            names[name] = message_factory.GetMessageClass(message)
        for name, enum in file.enum_types_by_name.items():
            names[name] = EnumTypeWrapper(enum)
            names.update({value.name: value.number for value in enum.values})
    return names
