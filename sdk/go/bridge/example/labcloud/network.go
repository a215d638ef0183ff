package labcloud

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/api"
	servicehelpers "k8s.io/cloud-provider/service/helpers"
	"k8s.io/klog/v2"
)

// On a Service, "retry" or "elsewhere" brings one of upstream's special errors.
const answerAnnotation = "local.example.com/answer"

func (b balancer) status() *v1.LoadBalancerStatus {
	return &v1.LoadBalancerStatus{Ingress: []v1.LoadBalancerIngress{{IP: b.Address, IPMode: new(v1.LoadBalancerIPModeProxy)}}}
}

func (s state) freeAddress(pool netip.Prefix) (string, error) {
	taken := map[string]bool{}
	for _, other := range s.LoadBalancers {
		taken[other.Address] = true
	}
	for address := pool.Addr().Next(); pool.Contains(address); address = address.Next() {
		if !taken[address.String()] {
			return address.String(), nil
		}
	}
	return "", fmt.Errorf("the pool %s is full", pool)
}

// backends shares an equal list, so that the cloud's side adds little to the process's memory.
func (s state) backends(nodes []*v1.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	slices.Sort(names)
	for _, other := range s.LoadBalancers {
		if slices.Equal(other.Backends, names) {
			return other.Backends
		}
	}
	return names
}

// put logs a change of backends as hawser-local does, so that the two can be timed alike.
func (s state) put(uid types.UID, wanted balancer) {
	if !slices.Equal(s.LoadBalancers[uid].Backends, wanted.Backends) {
		klog.InfoS("Changed a cloud resource", "service", wanted.Service)
	}
	s.LoadBalancers[uid] = wanted
}

func (c *cloud) GetLoadBalancerName(_ context.Context, _ string, service *v1.Service) string {
	return cloudprovider.DefaultLoadBalancerName(service)
}

func (c *cloud) GetLoadBalancer(ctx context.Context, _ string, service *v1.Service) (status *v1.LoadBalancerStatus, exists bool, err error) {
	err = c.view(ctx, "get_load_balancer", func(_ *inventory, s state) error {
		if found, ok := s.LoadBalancers[service.UID]; ok {
			status, exists = found.status(), true
		}
		return nil
	})
	return status, exists, err
}

func (c *cloud) EnsureLoadBalancer(ctx context.Context, _ string, service *v1.Service, nodes []*v1.Node) (*v1.LoadBalancerStatus, error) {
	if _, err := servicehelpers.GetLoadBalancerSourceRanges(service); err != nil {
		return nil, err
	}
	switch service.Annotations[answerAnnotation] {
	case "retry":
		return nil, api.NewRetryError("still provisioning", time.Second)
	case "elsewhere":
		return nil, cloudprovider.ImplementedElsewhere
	}
	wanted := balancer{Service: service.Namespace + "/" + service.Name}
	for _, port := range service.Spec.Ports {
		if port.Protocol == v1.ProtocolSCTP {
			return nil, errors.New("SCTP is not supported")
		}
		wanted.Ports = append(wanted.Ports, port.Port)
	}
	err := c.edit(ctx, "ensure_load_balancer", func(inventory *inventory, s state) (err error) {
		if wanted.Address = s.LoadBalancers[service.UID].Address; wanted.Address == "" {
			if wanted.Address, err = s.freeAddress(inventory.LoadBalancer.AddressPool); err != nil {
				return err
			}
		}
		wanted.Backends = s.backends(nodes)
		s.put(service.UID, wanted)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return wanted.status(), nil
}

func (c *cloud) UpdateLoadBalancer(ctx context.Context, _ string, service *v1.Service, nodes []*v1.Node) error {
	return c.edit(ctx, "update_load_balancer", func(_ *inventory, s state) error {
		found, ok := s.LoadBalancers[service.UID]
		if !ok {
			return errors.New("the load balancer does not exist")
		}
		found.Backends = s.backends(nodes)
		s.put(service.UID, found)
		return nil
	})
}

func (c *cloud) EnsureLoadBalancerDeleted(ctx context.Context, _ string, service *v1.Service) error {
	return c.edit(ctx, "delete_load_balancer", func(_ *inventory, s state) error {
		delete(s.LoadBalancers, service.UID)
		return nil
	})
}

func (c *cloud) ListRoutes(ctx context.Context, _ string) (routes []*cloudprovider.Route, err error) {
	err = c.view(ctx, "list_routes", func(inventory *inventory, s state) error {
		for _, destination := range slices.Sorted(maps.Keys(s.Routes)) {
			target := s.Routes[destination]
			routes = append(routes, &cloudprovider.Route{
				Name:            "to-" + destination,
				DestinationCIDR: destination,
				TargetNode:      target,
				Blackhole:       inventory.byName[string(target)] == nil,
			})
		}
		return nil
	})
	return routes, err
}

// CreateRoute, like many providers', fails for a route that exists.
func (c *cloud) CreateRoute(ctx context.Context, _, _ string, route *cloudprovider.Route) error {
	return c.edit(ctx, "create_route", func(inventory *inventory, s state) error {
		if _, err := netip.ParsePrefix(route.DestinationCIDR); err != nil {
			return err
		}
		if inventory.byName[string(route.TargetNode)] == nil {
			return cloudprovider.InstanceNotFound
		}
		if _, taken := s.Routes[route.DestinationCIDR]; taken {
			return fmt.Errorf("a route to %s exists", route.DestinationCIDR)
		}
		s.Routes[route.DestinationCIDR] = route.TargetNode
		return nil
	})
}

// DeleteRoute likewise fails for one that does not.
func (c *cloud) DeleteRoute(ctx context.Context, _ string, route *cloudprovider.Route) error {
	return c.edit(ctx, "delete_route", func(_ *inventory, s state) error {
		if target, ok := s.Routes[route.DestinationCIDR]; !ok || target != route.TargetNode {
			return fmt.Errorf("there is no route to %s through %q", route.DestinationCIDR, route.TargetNode)
		}
		delete(s.Routes, route.DestinationCIDR)
		return nil
	})
}
