package bridge

import (
	"context"
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

type loadBalancers struct {
	*sessions
	// Providers that were written for one worker edit shared firewalls without a lock. The host
	// keeps to the limit too, but a call that it has abandoned may still be running.
	workers chan struct{}
}

func (l loadBalancers) change(ctx context.Context, what string, work func(cloudprovider.LoadBalancer) error) error {
	select {
	case l.workers <- struct{}{}:
		defer func() { <-l.workers }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return l.write(ctx, what, withBalancer(work))
}

func withBalancer(work func(cloudprovider.LoadBalancer) error) func(cloudprovider.Interface) error {
	return func(cloud cloudprovider.Interface) error {
		api, ok := cloud.LoadBalancer()
		if !ok {
			return unsupported("load balancers")
		}
		return work(api)
	}
}

func (l loadBalancers) EnsureLoadBalancer(ctx context.Context, req *pb.EnsureLoadBalancersRequest, spec *pb.LoadBalancerSpec) (*pb.EnsureLoadBalancersResponse, error) {
	response := &pb.EnsureLoadBalancersResponse{}
	return response, l.change(ctx, "EnsureLoadBalancer", func(api cloudprovider.LoadBalancer) error {
		service := toService(spec.Service)
		var backends []*v1.Node
		for _, node := range req.Nodes {
			if node.Backend {
				backends = append(backends, toNode(node))
			}
		}
		if spec.OnlyBackendsChanged && updateBackends(ctx, api, req.ClusterName, service, backends) {
			response.Ingress = spec.Service.Ingress
			return nil
		}
		if err := hawser.CheckMayWrite(ctx); err != nil {
			return err
		}
		status, err := api.EnsureLoadBalancer(ctx, req.ClusterName, service, backends)
		switch {
		case err != nil:
			return err
		case status == nil:
			return errors.New("the provider returned neither a status nor an error")
		case len(status.Ingress) == 0 && service.Spec.Type == v1.ServiceTypeLoadBalancer:
			return hawser.Pending("the load balancer has no address yet", 0)
		}
		response.Ingress = fromStatus(status)
		return nil
	})
}

// updateBackends returns whether UpdateLoadBalancer was enough. That gives no status, and in some
// providers passes over a missing load balancer, so it serves only one that is where the Service says.
func updateBackends(ctx context.Context, api cloudprovider.LoadBalancer, cluster string, service *v1.Service, backends []*v1.Node) bool {
	published := service.Status.LoadBalancer.Ingress
	if len(published) == 0 {
		return false
	}
	status, exists, err := api.GetLoadBalancer(ctx, cluster, service)
	sameAddress := func(a, b v1.LoadBalancerIngress) bool { return a.IP == b.IP && a.Hostname == b.Hostname }
	if err != nil || !exists || !slices.EqualFunc(orZero(status).Ingress, published, sameAddress) || hawser.CheckMayWrite(ctx) != nil {
		return false
	}
	if err := api.UpdateLoadBalancer(ctx, cluster, service, backends); err != nil {
		hawser.Logger(ctx).Info("UpdateLoadBalancer did not succeed, so the whole load balancer is ensured", "err", err)
		return false
	}
	return true
}

func (l loadBalancers) GetLoadBalancer(ctx context.Context, req *pb.GetLoadBalancerRequest) (ingress []*pb.Ingress, exists bool, err error) {
	err = l.read(ctx, withBalancer(func(api cloudprovider.LoadBalancer) error {
		status, found, err := api.GetLoadBalancer(ctx, req.ClusterName, toService(req.Service))
		if err == nil && found {
			ingress, exists = fromStatus(status), true
		}
		return err
	}))
	return ingress, exists, err
}

func (l loadBalancers) DeleteLoadBalancer(ctx context.Context, req *pb.DeleteLoadBalancerRequest) error {
	return l.change(ctx, "EnsureLoadBalancerDeleted", func(api cloudprovider.LoadBalancer) error {
		err := api.EnsureLoadBalancerDeleted(ctx, req.ClusterName, toService(req.Service))
		if errors.Is(err, cloudprovider.ImplementedElsewhere) {
			return nil
		}
		return err
	})
}
