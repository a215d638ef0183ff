package main

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

const routeKind = "Route"

func (s shed) ListRoutes(_ context.Context, req *pb.ListRoutesRequest) ([]*pb.Route, error) {
	now, err := s.cloud.read()
	if err != nil {
		return nil, err
	}
	nodeNames := map[string]string{}
	for _, node := range req.Nodes {
		if found, ok := now.machineOf(node); ok {
			nodeNames[found.ID] = node.Name
		}
	}
	var routes []*pb.Route
	for _, destination := range slices.Sorted(maps.Keys(now.Routes)) {
		id := now.Routes[destination]
		_, exists := now.machineOf(&pb.Node{ProviderId: prefix + id})
		routes = append(routes, &pb.Route{Name: id, DestinationCidr: destination, NodeName: nodeNames[id], Blackhole: !exists})
	}
	return routes, nil
}

func (s shed) CreateRoute(ctx context.Context, req *pb.ChangeRoutesRequest, route *pb.Route) error {
	destination := route.DestinationCidr
	if _, err := netip.ParsePrefix(destination); err != nil {
		return hawser.InvalidInput(err)
	}
	index := slices.IndexFunc(req.Nodes, func(node *pb.Node) bool { return node.Name == route.NodeName })
	if index < 0 {
		return hawser.InvalidInput(fmt.Errorf("the Node %q was not sent", route.NodeName))
	}
	// In a dry run, the route that this one replaces is still there.
	replaces := req.DryRun && slices.ContainsFunc(req.Deletes, func(old *pb.Route) bool { return old.DestinationCidr == destination })
	return s.cloud.edit(ctx, req.DryRun, func(now *state) (*pb.Change, error) {
		target, found := now.machineOf(req.Nodes[index])
		if !found {
			return nil, fmt.Errorf("the Node %s has no machine", route.NodeName)
		}
		if have, exists := now.Routes[destination]; exists && !replaces {
			if have == target.ID {
				return nil, nil
			}
			return nil, fmt.Errorf("%s is routed to the machine %s", destination, have)
		}
		now.Routes[destination] = target.ID
		return &pb.Change{Action: pb.ChangeAction_CHANGE_ACTION_CREATE, Kind: routeKind, Name: destination}, nil
	})
}

func (s shed) DeleteRoute(ctx context.Context, req *pb.ChangeRoutesRequest, route *pb.Route) error {
	return s.cloud.edit(ctx, req.DryRun, func(now *state) (*pb.Change, error) {
		if have, exists := now.Routes[route.DestinationCidr]; !exists || have != route.Name {
			return nil, nil
		}
		delete(now.Routes, route.DestinationCidr)
		return &pb.Change{Action: pb.ChangeAction_CHANGE_ACTION_DELETE, Kind: routeKind, Name: route.DestinationCidr, InterruptsTraffic: true}, nil
	})
}
