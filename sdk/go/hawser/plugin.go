// Package hawser turns methods that each handle one object into a cloud plugin for the Hawser host.
// It does the socket, signals, health, batching, fencing, locking and error mapping.
//
// The methods may block, and run on many goroutines at once. They must return soon after their
// context ends, and must not change the request. A panic fails only the object at hand.
package hawser

import (
	"context"

	"hawser/sdk/go/pb"
)

// Plugin is what a cloud offers. Each part that is not nil declares its capability.
type Plugin struct {
	// Description needs a name and the providerID prefixes. The SDK adds the start id and every
	// capability but dry_run and pod_cidrs.
	Description *pb.DescribeResponse

	Instances     Instances
	LoadBalancers LoadBalancers
	Routes        Routes
	Volumes       Volumes

	// Metrics returns Prometheus text, without calling the cloud.
	Metrics func() (string, error)

	// OnLead is called when the host begins to lead, before any call may write. The context ends
	// when the leadership does. OnLead must return at once.
	OnLead func(term context.Context)

	// ConcurrentRouteChanges is how many routes are created or deleted at once. Zero means one.
	ConcurrentRouteChanges int

	// Settings is what --check-config prints.
	Settings string
}

// Instances finds the machines behind Nodes.
type Instances interface {
	// GetInstance looks a Node up by its providerID or, if it has none, by its name. An instance
	// that does not exist is no error: answer INSTANCE_STATE_NOT_FOUND, and only when the cloud has
	// said so. A Node whose providerID has none of the declared prefixes never gets here.
	GetInstance(ctx context.Context, req *pb.GetInstancesRequest, node *pb.Node) (*pb.Instance, error)
}

// LoadBalancers serves Services. Two calls that write never run for one Service at once.
type LoadBalancers interface {
	// EnsureLoadBalancer makes the cloud match one Service, with those of req.Nodes that are
	// backends. The SDK fills in the response's UID and result. A response may come with Pending.
	EnsureLoadBalancer(ctx context.Context, req *pb.EnsureLoadBalancersRequest, spec *pb.LoadBalancerSpec) (*pb.EnsureLoadBalancersResponse, error)

	// GetLoadBalancer changes nothing. A load balancer that does not exist is no error.
	GetLoadBalancer(ctx context.Context, req *pb.GetLoadBalancerRequest) (ingress []*pb.Ingress, exists bool, err error)

	// DeleteLoadBalancer deletes all that was made for the Service's UID, which may be nothing.
	DeleteLoadBalancer(ctx context.Context, req *pb.DeleteLoadBalancerRequest) error
}

// Routes keeps the routes to the Nodes' Pod ranges. A request's deletes end before its creates begin.
type Routes interface {
	// ListRoutes returns all of the cluster's routes, or an error.
	ListRoutes(ctx context.Context, req *pb.ListRoutesRequest) ([]*pb.Route, error)

	// CreateRoute succeeds if the route exists with the same target.
	CreateRoute(ctx context.Context, req *pb.ChangeRoutesRequest, route *pb.Route) error

	// DeleteRoute succeeds if the route does not exist.
	DeleteRoute(ctx context.Context, req *pb.ChangeRoutesRequest, route *pb.Route) error
}

// Volumes says where PersistentVolumes live.
type Volumes interface {
	// GetVolumeLabels returns ImplementedElsewhere for a source that is not this cloud's.
	GetVolumeLabels(ctx context.Context, req *pb.GetVolumeLabelsRequest) (zones []string, region string, err error)
}
