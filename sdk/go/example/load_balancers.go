package main

import (
	"context"
	"errors"
	"fmt"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

const balancerKind = "LoadBalancer"

// rulesFor words what a load balancer should do.
func rulesFor(service *pb.Service, nodes []*pb.Node, now *state) (string, error) {
	sources, err := hawser.SourceRanges(service)
	if err != nil {
		return "", err
	}
	var ports, backends []string
	for _, port := range service.Ports {
		if port.Protocol == "SCTP" || port.NodePort == 0 {
			return "", hawser.InvalidInput(fmt.Errorf("port %d must be TCP or UDP, and have a node port", port.Port))
		}
		ports = append(ports, fmt.Sprintf("%s/%d:%d", port.Protocol, port.Port, port.NodePort))
	}
	for _, node := range nodes {
		if found, ok := now.machineOf(node); ok && node.Backend {
			backends = append(backends, found.ID)
		}
	}
	return fmt.Sprintf("%v from %v to %v", ports, sources, backends), nil
}

func (s *state) freeAddress() (string, error) {
	taken := map[string]bool{}
	for _, other := range s.LoadBalancers {
		taken[other.Address] = true
	}
	for host := 1; host < 255; host++ {
		if address := fmt.Sprintf("198.51.100.%d", host); !taken[address] {
			return address, nil
		}
	}
	return "", errors.New("no address is free")
}

func (s shed) EnsureLoadBalancer(ctx context.Context, req *pb.EnsureLoadBalancersRequest, spec *pb.LoadBalancerSpec) (*pb.EnsureLoadBalancersResponse, error) {
	uid := spec.Service.Uid
	var want balancer
	err := s.cloud.edit(ctx, req.DryRun, func(now *state) (change *pb.Change, err error) {
		have, exists := now.LoadBalancers[uid]
		want = have
		if want.Rules, err = rulesFor(spec.Service, req.Nodes, now); err != nil || want == have {
			return nil, err
		}
		change = &pb.Change{
			Action: pb.ChangeAction_CHANGE_ACTION_UPDATE,
			Kind:   balancerKind,
			Name:   uid,
			Fields: []*pb.FieldChange{{Field: "rules", From: have.Rules, To: want.Rules}},
		}
		if !exists {
			change.Action = pb.ChangeAction_CHANGE_ACTION_CREATE
			want.Address, err = now.freeAddress()
		}
		now.LoadBalancers[uid] = want
		return change, err
	})
	if err != nil {
		return nil, err
	}
	return &pb.EnsureLoadBalancersResponse{Ingress: []*pb.Ingress{{Ip: want.Address}}}, nil
}

func (s shed) GetLoadBalancer(_ context.Context, req *pb.GetLoadBalancerRequest) ([]*pb.Ingress, bool, error) {
	now, err := s.cloud.read()
	if err != nil {
		return nil, false, err
	}
	if have, exists := now.LoadBalancers[req.Service.Uid]; exists {
		return []*pb.Ingress{{Ip: have.Address}}, true, nil
	}
	return nil, false, nil
}

func (s shed) DeleteLoadBalancer(ctx context.Context, req *pb.DeleteLoadBalancerRequest) error {
	uid := req.Service.Uid
	return s.cloud.edit(ctx, req.DryRun, func(now *state) (*pb.Change, error) {
		if _, exists := now.LoadBalancers[uid]; !exists {
			return nil, nil
		}
		delete(now.LoadBalancers, uid)
		return &pb.Change{Action: pb.ChangeAction_CHANGE_ACTION_DELETE, Kind: balancerKind, Name: uid, InterruptsTraffic: true}, nil
	})
}
