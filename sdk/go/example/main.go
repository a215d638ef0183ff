// Command example is a whole plugin, for a cloud that is two files. See docs/go-sdk.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

const prefix = "shed://"

type shed struct{ cloud *cloud }

func main() {
	var stateFile string
	hawser.Main(hawser.Program{
		Name:    "example-go",
		Summary: "An example of a Hawser plugin in Go.",
		AddFlags: func(flags *flag.FlagSet) {
			flags.StringVar(&stateFile, "state-file", "shed-state.json", "The `file` of load balancers and routes.")
		},
		Create: func(options hawser.Options) (*hawser.Plugin, error) {
			if options.CloudConfig == "" {
				return nil, errors.New("--cloud-config is required")
			}
			s := shed{&cloud{machinesFile: options.CloudConfig, stateFile: stateFile}}
			now, err := s.cloud.read()
			if err != nil {
				return nil, err
			}
			return &hawser.Plugin{
				Description: &pb.DescribeResponse{
					Name:               "shed",
					ProviderIdPrefixes: []string{prefix},
					Capabilities:       &pb.Capabilities{DryRun: true},
				},
				Instances:     s,
				LoadBalancers: s,
				Routes:        s,
				Settings:      fmt.Sprintf("machines: %d\nstate-file: %s", len(now.machines), stateFile),
			}, nil
		},
	})
}

func (s shed) GetInstance(ctx context.Context, _ *pb.GetInstancesRequest, node *pb.Node) (*pb.Instance, error) {
	now, err := hawser.OncePerCall(ctx, "machines", s.cloud.read)
	if err != nil {
		return nil, err
	}
	found, ok := now.machineOf(node)
	if !ok {
		return &pb.Instance{State: pb.InstanceState_INSTANCE_STATE_NOT_FOUND}, nil
	}
	instance := &pb.Instance{
		State:      pb.InstanceState_INSTANCE_STATE_RUNNING,
		ProviderId: prefix + found.ID,
		Zone:       found.Zone,
		Addresses:  []*pb.NodeAddress{{Type: pb.NodeAddressType_NODE_ADDRESS_TYPE_INTERNAL_IP, Address: found.Address}},
	}
	if found.Stopped {
		instance.State = pb.InstanceState_INSTANCE_STATE_STOPPED
	}
	return instance, nil
}
