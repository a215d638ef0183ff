"""The messages and enums of hawser.cloudprovider.v1, such as `pb.Instance`.

The proto files give the meaning of each field, and pb.pyi gives the types.
"""

from hawser_sdk._protocol import load as _load

globals().update(_load())
