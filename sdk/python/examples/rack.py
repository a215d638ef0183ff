"""A plugin that initialises Nodes from a list of machines."""

import tomllib

from hawser_sdk import Context, Options, Plugin, main, pb

PREFIX = "rack://"


class Rack(Plugin):
    def __init__(self, options: Options) -> None:
        self.machines = tomllib.loads(options.read_config())["machines"]

    def describe(self, request: pb.DescribeRequest) -> pb.DescribeResponse:
        can = pb.Capabilities(instances=True)
        return pb.DescribeResponse(capabilities=can, provider_id_prefixes=[PREFIX])

    def get_instance(
        self, context: Context, request: pb.GetInstancesRequest, node: pb.Node
    ) -> pb.Instance:
        if node.provider_id and not node.provider_id.startswith(PREFIX):
            return pb.Instance(state=pb.INSTANCE_STATE_NOT_MANAGED)
        name = node.provider_id.removeprefix(PREFIX) if node.provider_id else node.name
        if (machine := self.machines.get(name)) is None:
            return pb.Instance(state=pb.INSTANCE_STATE_NOT_FOUND)
        address = pb.NodeAddress(type=pb.NODE_ADDRESS_TYPE_INTERNAL_IP, address=machine["address"])
        return pb.Instance(
            state=pb.INSTANCE_STATE_RUNNING,
            provider_id=PREFIX + name,
            addresses=[address],
            zone=machine["zone"],
        )


if __name__ == "__main__":
    main("rack", Rack)
