package hawser

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"hawser/sdk/go/pb"
)

const (
	// Enough to hide a cloud's latency, and few enough not to be throttled at once.
	concurrentLookups = 16
	concurrentEnsures = 256
)

var errNoUID = errors.New("the Service has no UID")

// methods serves the protocol's calls with a Plugin's parts.
type methods struct {
	pb.UnimplementedCloudProviderServer

	plugin        *Plugin
	description   *pb.DescribeResponse
	leadership    *leadership
	serviceClaims claims
	routeClaims   claims
}

func newMethods(plugin *Plugin) (*methods, error) {
	if plugin == nil || plugin.Description.GetName() == "" {
		return nil, errors.New("the plugin's description has no name")
	}
	description := proto.CloneOf(plugin.Description)
	if plugin.Instances != nil && len(description.ProviderIdPrefixes) == 0 && !description.AcceptsBareProviderIds {
		return nil, errors.New("the plugin's description has no providerID prefix")
	}
	if description.Version == "" {
		description.Version = version()
	}
	description.StartId = rand.Text()
	description.Capabilities = &pb.Capabilities{
		Instances:     plugin.Instances != nil,
		LoadBalancers: plugin.LoadBalancers != nil,
		Routes:        plugin.Routes != nil,
		Volumes:       plugin.Volumes != nil,
		Metrics:       plugin.Metrics != nil,
		Fencing:       true,
		DryRun:        description.Capabilities.GetDryRun(),
		PodCidrs:      description.Capabilities.GetPodCidrs(),
	}
	return &methods{plugin: plugin, description: outgoing(description), leadership: newLeadership(uptime, plugin.OnLead)}, nil
}

func undeclared(capability string) error {
	return status.Errorf(codes.Unimplemented, "the plugin does not have the capability %s", capability)
}

func (m *methods) beginRead(ctx context.Context) *call {
	c := &call{log: slog.Default(), readOnly: true, leads: func() bool { return m.leadership.current() != nil }}
	if ids := metadata.ValueFromIncomingContext(ctx, "x-request-id"); len(ids) > 0 {
		c.log = c.log.With("requestID", ids[0])
	}
	return c
}

// checkDryRun protects a cloud from a plugin that would take a dry run for a real one.
func (m *methods) checkDryRun(dryRun bool) error {
	if dryRun && !m.description.Capabilities.DryRun {
		return undeclared("dry_run")
	}
	return nil
}

// write refuses a writing call without leadership, and cancels it when that ends.
func (m *methods) write(ctx context.Context, dryRun bool, serve func(context.Context, *call) error) error {
	if err := m.checkDryRun(dryRun); err != nil {
		return err
	}
	c := m.beginRead(ctx)
	c.readOnly, c.dryRun = false, dryRun
	if dryRun {
		return serve(ctx, c)
	}
	term := m.leadership.current()
	if term == nil {
		return status.Error(codes.FailedPrecondition, errNotLeading.Error())
	}
	c.leads = func() bool { return m.leadership.current() == term }
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(term, func() { cancel(errNotLeading) })()
	return serve(ctx, c)
}

func (m *methods) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	return m.description, nil
}

func (m *methods) isForeign(providerID string) bool {
	if providerID == "" || m.description.AcceptsBareProviderIds && !strings.Contains(providerID, "://") {
		return false
	}
	return !slices.ContainsFunc(m.description.ProviderIdPrefixes, func(prefix string) bool {
		return strings.HasPrefix(providerID, prefix)
	})
}

func (m *methods) GetInstances(ctx context.Context, req *pb.GetInstancesRequest) (*pb.GetInstancesResponse, error) {
	if m.plugin.Instances == nil {
		return nil, undeclared("instances")
	}
	if err := m.checkDryRun(req.DryRun); err != nil {
		return nil, err
	}
	// Few plugins write here, so it is not fenced as a whole: CheckMayWrite guards those that do.
	c := m.beginRead(ctx)
	c.dryRun, c.readOnly = req.DryRun, req.Purpose != pb.Purpose_PURPOSE_INITIALIZE
	instances := make([]*pb.Instance, len(req.Nodes))
	parallel(len(instances), concurrentLookups, func(i int) {
		node, answer := req.Nodes[i], &pb.Instance{}
		answer.Result = c.run(ctx, func(ctx context.Context) error {
			if m.isForeign(node.ProviderId) {
				answer.State = pb.InstanceState_INSTANCE_STATE_NOT_MANAGED
				return nil
			}
			found, err := m.plugin.Instances.GetInstance(ctx, req, node)
			if err == nil && found == nil {
				err = errors.New("the plugin returned neither an instance nor an error")
			}
			// What a failed look-up had filled in must not be taken for an answer.
			if err == nil {
				proto.Merge(answer, found)
			}
			return err
		}, "node", node.Name)
		answer.NodeName = node.Name
		instances[i] = outgoing(answer)
	})
	return &pb.GetInstancesResponse{Instances: instances}, nil
}

func (m *methods) EnsureLoadBalancers(req *pb.EnsureLoadBalancersRequest, stream grpc.ServerStreamingServer[pb.EnsureLoadBalancersResponse]) error {
	if m.plugin.LoadBalancers == nil {
		return undeclared("load_balancers")
	}
	seen := map[string]bool{}
	for _, spec := range req.LoadBalancers {
		uid := spec.GetService().GetUid()
		if uid != "" && seen[uid] {
			return status.Errorf(codes.InvalidArgument, "the Service UID %s comes twice", uid)
		}
		seen[uid] = true
	}
	return m.write(stream.Context(), req.DryRun, func(ctx context.Context, c *call) error {
		var sending sync.Mutex
		var failed error
		parallel(len(req.LoadBalancers), concurrentEnsures, func(i int) {
			response := m.ensure(ctx, c, req, req.LoadBalancers[i])
			sending.Lock()
			defer sending.Unlock()
			if failed == nil {
				failed = stream.Send(response)
			}
		})
		return failed
	})
}

func (m *methods) ensure(ctx context.Context, c *call, req *pb.EnsureLoadBalancersRequest, spec *pb.LoadBalancerSpec) *pb.EnsureLoadBalancersResponse {
	uid := spec.GetService().GetUid()
	var answer *pb.EnsureLoadBalancersResponse
	result := c.run(ctx, func(ctx context.Context) error {
		if uid == "" {
			return InvalidInput(errNoUID)
		}
		return m.serviceClaims.with(ctx, req.DryRun, uid, func() (err error) {
			answer, err = m.plugin.LoadBalancers.EnsureLoadBalancer(ctx, req, spec)
			return err
		})
	}, "service", ServiceName(spec.GetService()))
	return outgoing(&pb.EnsureLoadBalancersResponse{
		ServiceUid:    uid,
		Result:        result,
		Ingress:       answer.GetIngress(),
		PodConditions: answer.GetPodConditions(),
	})
}

func (m *methods) checkService(service *pb.Service) error {
	if m.plugin.LoadBalancers == nil {
		return undeclared("load_balancers")
	}
	if service.GetUid() == "" {
		return status.Error(codes.InvalidArgument, errNoUID.Error())
	}
	return nil
}

func (m *methods) GetLoadBalancer(ctx context.Context, req *pb.GetLoadBalancerRequest) (*pb.GetLoadBalancerResponse, error) {
	if err := m.checkService(req.Service); err != nil {
		return nil, err
	}
	response := &pb.GetLoadBalancerResponse{}
	response.Result = m.beginRead(ctx).run(ctx, func(ctx context.Context) (err error) {
		response.Ingress, response.Exists, err = m.plugin.LoadBalancers.GetLoadBalancer(ctx, req)
		return err
	}, "service", ServiceName(req.Service))
	return outgoing(response), nil
}

func (m *methods) DeleteLoadBalancer(ctx context.Context, req *pb.DeleteLoadBalancerRequest) (*pb.DeleteLoadBalancerResponse, error) {
	if err := m.checkService(req.Service); err != nil {
		return nil, err
	}
	response := &pb.DeleteLoadBalancerResponse{}
	err := m.write(ctx, req.DryRun, func(ctx context.Context, c *call) error {
		response.Result = c.run(ctx, func(ctx context.Context) error {
			return m.serviceClaims.with(ctx, req.DryRun, req.Service.Uid, func() error {
				return m.plugin.LoadBalancers.DeleteLoadBalancer(ctx, req)
			})
		}, "service", ServiceName(req.Service))
		return nil
	})
	return outgoing(response), err
}

func (m *methods) ListRoutes(ctx context.Context, req *pb.ListRoutesRequest) (*pb.ListRoutesResponse, error) {
	if m.plugin.Routes == nil {
		return nil, undeclared("routes")
	}
	response := &pb.ListRoutesResponse{}
	_, err := m.beginRead(ctx).try(ctx, func(ctx context.Context) (err error) {
		response.Routes, err = m.plugin.Routes.ListRoutes(ctx, req)
		return err
	})
	if err != nil {
		return nil, statusOf(err)
	}
	return outgoing(response), nil
}

func (m *methods) ChangeRoutes(ctx context.Context, req *pb.ChangeRoutesRequest) (*pb.ChangeRoutesResponse, error) {
	if m.plugin.Routes == nil {
		return nil, undeclared("routes")
	}
	var response *pb.ChangeRoutesResponse
	err := m.write(ctx, req.DryRun, func(ctx context.Context, c *call) error {
		_, err := c.try(ctx, func(ctx context.Context) error {
			return m.routeClaims.with(ctx, req.DryRun, req.ClusterName, func() error {
				response = m.changeRoutes(ctx, c, req)
				return nil
			})
		})
		if err != nil {
			return statusOf(err)
		}
		return nil
	})
	return response, err
}

func (m *methods) changeRoutes(ctx context.Context, c *call, req *pb.ChangeRoutesRequest) *pb.ChangeRoutesResponse {
	each := func(routes []*pb.Route, change func(context.Context, *pb.Route) error) []*pb.Result {
		results := make([]*pb.Result, len(routes))
		parallel(len(routes), m.plugin.ConcurrentRouteChanges, func(i int) {
			work := func(ctx context.Context) error { return change(ctx, routes[i]) }
			results[i] = outgoing(c.run(ctx, work, "route", routes[i].DestinationCidr))
		})
		return results
	}
	deleted := each(req.Deletes, func(ctx context.Context, route *pb.Route) error {
		return m.plugin.Routes.DeleteRoute(ctx, req, route)
	})
	stillThere := map[string]bool{}
	for i, result := range deleted {
		if result.Outcome != pb.Outcome_OUTCOME_DONE {
			stillThere[req.Deletes[i].DestinationCidr] = true
		}
	}
	created := each(req.Creates, func(ctx context.Context, route *pb.Route) error {
		if stillThere[route.DestinationCidr] {
			return fmt.Errorf("the old route to %s was not deleted", route.DestinationCidr)
		}
		return m.plugin.Routes.CreateRoute(ctx, req, route)
	})
	return &pb.ChangeRoutesResponse{DeleteResults: deleted, CreateResults: created}
}

func (m *methods) GetVolumeLabels(ctx context.Context, req *pb.GetVolumeLabelsRequest) (*pb.GetVolumeLabelsResponse, error) {
	if m.plugin.Volumes == nil {
		return nil, undeclared("volumes")
	}
	response := &pb.GetVolumeLabelsResponse{}
	response.Result = m.beginRead(ctx).run(ctx, func(ctx context.Context) (err error) {
		response.Zones, response.Region, err = m.plugin.Volumes.GetVolumeLabels(ctx, req)
		return err
	}, "volume", req.GetVolume().GetName())
	return outgoing(response), nil
}

func (m *methods) GetMetrics(context.Context, *pb.GetMetricsRequest) (*pb.GetMetricsResponse, error) {
	if m.plugin.Metrics == nil {
		return nil, undeclared("metrics")
	}
	var text string
	err := guarded(slog.Default(), func() (err error) {
		text, err = m.plugin.Metrics()
		return err
	})
	if err != nil {
		return nil, statusOf(err)
	}
	return &pb.GetMetricsResponse{Text: validText(redact(text))}, nil
}

func (m *methods) HoldLeadership(stream grpc.BidiStreamingServer[pb.HoldLeadershipRequest, pb.HoldLeadershipResponse]) error {
	defer m.leadership.release(stream)
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if request.TimeLeft == nil {
			return status.Error(codes.InvalidArgument, "time_left is missing")
		}
		m.leadership.grant(stream, timeLeft(request))
		if err := stream.Send(&pb.HoldLeadershipResponse{}); err != nil {
			return err
		}
	}
}
