package bridge

import (
	"context"
	"net/netip"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	cloudprovider "k8s.io/cloud-provider"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

type routes struct{ *sessions }

// withRoutes gives work the provider's routes, which are listed once for the whole call.
func withRoutes(ctx context.Context, cluster string, work func(cloudprovider.Routes, []*cloudprovider.Route) error) func(cloudprovider.Interface) error {
	return func(cloud cloudprovider.Interface) error {
		type table struct {
			api    cloudprovider.Routes
			listed []*cloudprovider.Route
		}
		found, err := hawser.OncePerCall(ctx, "routes", func() (table, error) {
			api, ok := cloud.Routes()
			if !ok {
				return table{}, unsupported("routes")
			}
			listed, err := api.ListRoutes(ctx, cluster)
			return table{api, listed}, err
		})
		if err != nil {
			return err
		}
		return work(found.api, found.listed)
	}
}

func (r routes) ListRoutes(ctx context.Context, req *pb.ListRoutesRequest) (all []*pb.Route, err error) {
	sent := map[types.NodeName]bool{}
	for _, node := range req.Nodes {
		sent[types.NodeName(node.Name)] = true
	}
	err = r.read(ctx, withRoutes(ctx, req.ClusterName, func(_ cloudprovider.Routes, listed []*cloudprovider.Route) error {
		for _, from := range listed {
			route := &pb.Route{Name: from.Name, DestinationCidr: from.DestinationCIDR, Blackhole: from.Blackhole}
			if sent[from.TargetNode] {
				route.NodeName = string(from.TargetNode)
			}
			for _, address := range from.TargetNodeAddresses {
				if from.EnableNodeAddresses && (address.Type == v1.NodeInternalIP || address.Type == v1.NodeExternalIP) {
					route.NextHopAddresses = append(route.NextHopAddresses, address.Address)
				}
			}
			all = append(all, route)
		}
		return nil
	}))
	return all, err
}

func sameRange(a, b string) bool {
	first, errA := netip.ParsePrefix(a)
	second, errB := netip.ParsePrefix(b)
	return a == b || errA == nil && errB == nil && first == second
}

// DeleteRoute hands the provider its own Route, which has fields that the protocol's lacks.
func (r routes) DeleteRoute(ctx context.Context, req *pb.ChangeRoutesRequest, route *pb.Route) error {
	return r.write(ctx, "DeleteRoute", withRoutes(ctx, req.ClusterName, func(api cloudprovider.Routes, listed []*cloudprovider.Route) error {
		index := slices.IndexFunc(listed, func(theirs *cloudprovider.Route) bool {
			// A route whose instance has died since may have lost its target.
			sameTarget := route.NodeName == "" || theirs.TargetNode == "" || string(theirs.TargetNode) == route.NodeName
			return theirs.Name == route.Name && sameTarget && sameRange(theirs.DestinationCIDR, route.DestinationCidr)
		})
		if index < 0 {
			return nil
		}
		if err := hawser.CheckMayWrite(ctx); err != nil {
			return err
		}
		return api.DeleteRoute(ctx, req.ClusterName, listed[index])
	}))
}

func (r routes) CreateRoute(ctx context.Context, req *pb.ChangeRoutesRequest, route *pb.Route) error {
	return r.write(ctx, "CreateRoute", withRoutes(ctx, req.ClusterName, func(api cloudprovider.Routes, listed []*cloudprovider.Route) error {
		// Upstream never repeats a create, so providers need not bear it. The list is from before
		// this call's deletes.
		exists := slices.ContainsFunc(listed, func(theirs *cloudprovider.Route) bool {
			return string(theirs.TargetNode) == route.NodeName && !theirs.Blackhole && sameRange(theirs.DestinationCIDR, route.DestinationCidr)
		})
		replaced := slices.ContainsFunc(req.Deletes, func(old *pb.Route) bool {
			return sameRange(old.DestinationCidr, route.DestinationCidr)
		})
		if exists && !replaced {
			return nil
		}
		wanted := &cloudprovider.Route{TargetNode: types.NodeName(route.NodeName), DestinationCIDR: route.DestinationCidr}
		if i := slices.IndexFunc(req.Nodes, func(node *pb.Node) bool { return node.Name == route.NodeName }); i >= 0 {
			wanted.TargetNodeAddresses = toAddresses(req.Nodes[i].Addresses)
		}
		if err := hawser.CheckMayWrite(ctx); err != nil {
			return err
		}
		return api.CreateRoute(ctx, req.ClusterName, route.Name, wanted)
	}))
}
