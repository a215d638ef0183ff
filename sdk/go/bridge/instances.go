package bridge

import (
	"context"
	"errors"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	cloudprovider "k8s.io/cloud-provider"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

type instances struct{ *sessions }

func (i instances) GetInstance(ctx context.Context, req *pb.GetInstancesRequest, from *pb.Node) (answer *pb.Instance, err error) {
	err = i.read(ctx, func(cloud cloudprovider.Interface) (err error) {
		api, ok := cloud.InstancesV2()
		if !ok {
			older, ok := cloud.Instances()
			if !ok {
				return unsupported("instances")
			}
			api = olderInstances{cloud, older}
		}
		if req.Purpose == pb.Purpose_PURPOSE_CHECK {
			answer, err = check(ctx, api, toNode(from))
		} else {
			answer, err = lookUp(ctx, api, toNode(from))
		}
		return err
	})
	return answer, err
}

// isGone is true only where upstream would delete the Node too: InstanceExists said false, with no
// error. A Node with no providerID, which the host never deletes, may also be InstanceNotFound.
func isGone(ctx context.Context, api cloudprovider.InstancesV2, node *v1.Node) (bool, error) {
	exists, err := api.InstanceExists(ctx, node)
	if node.Spec.ProviderID == "" && errors.Is(err, cloudprovider.InstanceNotFound) {
		return true, nil
	}
	return err == nil && !exists, err
}

func powerState(ctx context.Context, api cloudprovider.InstancesV2, node *v1.Node) (pb.InstanceState, error) {
	stopped, err := api.InstanceShutdown(ctx, node)
	if errors.Is(err, cloudprovider.NotImplemented) {
		return pb.InstanceState_INSTANCE_STATE_RUNNING, nil
	}
	if stopped && err == nil {
		return pb.InstanceState_INSTANCE_STATE_STOPPED, nil
	}
	return pb.InstanceState_INSTANCE_STATE_RUNNING, err
}

func check(ctx context.Context, api cloudprovider.InstancesV2, node *v1.Node) (*pb.Instance, error) {
	gone, err := isGone(ctx, api, node)
	if err != nil {
		return nil, err
	}
	if gone {
		return &pb.Instance{State: pb.InstanceState_INSTANCE_STATE_NOT_FOUND}, nil
	}
	state, err := powerState(ctx, api, node)
	return &pb.Instance{State: state}, err
}

func lookUp(ctx context.Context, api cloudprovider.InstancesV2, node *v1.Node) (*pb.Instance, error) {
	metadata, err := api.InstanceMetadata(ctx, node)
	if err != nil {
		// Providers word a missing instance here as they please.
		if gone, _ := isGone(ctx, api, node); gone {
			return &pb.Instance{State: pb.InstanceState_INSTANCE_STATE_NOT_FOUND}, nil
		}
		return nil, err
	}
	if metadata == nil {
		return &pb.Instance{State: pb.InstanceState_INSTANCE_STATE_NOT_MANAGED}, nil
	}
	if node.Spec.ProviderID == "" {
		node = node.DeepCopy()
		node.Spec.ProviderID = metadata.ProviderID
	}
	// Upstream does not ask this of a Node that joins, so a failure must not keep one out.
	state, err := powerState(ctx, api, node)
	if err != nil {
		hawser.Logger(ctx).Warn("Cannot tell whether the instance is shut down", "err", err)
	}
	return &pb.Instance{
		State:        state,
		ProviderId:   node.Spec.ProviderID,
		Addresses:    mapped(metadata.NodeAddresses, fromAddress),
		InstanceType: metadata.InstanceType,
		Zone:         metadata.Zone,
		Region:       metadata.Region,
		Labels:       metadata.AdditionalLabels,
	}, nil
}

// olderInstances makes InstancesV2 of Instances and Zones.
type olderInstances struct {
	cloud cloudprovider.Interface
	api   cloudprovider.Instances
}

func (o olderInstances) providerID(ctx context.Context, node *v1.Node) (string, error) {
	if node.Spec.ProviderID != "" {
		return node.Spec.ProviderID, nil
	}
	return cloudprovider.GetInstanceProviderID(ctx, o.cloud, types.NodeName(node.Name))
}

func (o olderInstances) InstanceExists(ctx context.Context, node *v1.Node) (bool, error) {
	id, err := o.providerID(ctx, node)
	if err != nil {
		return false, err
	}
	return o.api.InstanceExistsByProviderID(ctx, id)
}

func (o olderInstances) InstanceShutdown(ctx context.Context, node *v1.Node) (bool, error) {
	id, err := o.providerID(ctx, node)
	if err != nil {
		return false, err
	}
	return o.api.InstanceShutdownByProviderID(ctx, id)
}

func (o olderInstances) InstanceMetadata(ctx context.Context, node *v1.Node) (*cloudprovider.InstanceMetadata, error) {
	id, err := o.providerID(ctx, node)
	if err != nil {
		return nil, fmt.Errorf("cannot get the instance's id: %w", err)
	}
	ask := lookup{o, id, types.NodeName(node.Name)}
	metadata := &cloudprovider.InstanceMetadata{ProviderID: id}
	if metadata.NodeAddresses, err = byIDOrName(ctx, ask, o.api.NodeAddressesByProviderID, o.api.NodeAddresses); err != nil {
		return nil, fmt.Errorf("cannot get the instance's addresses: %w", err)
	}
	if metadata.InstanceType, err = byIDOrName(ctx, ask, o.api.InstanceTypeByProviderID, o.api.InstanceType); err != nil {
		return nil, fmt.Errorf("cannot get the instance's type: %w", err)
	}
	if zones, ok := o.cloud.Zones(); ok {
		zone, err := byIDOrName(ctx, ask, zones.GetZoneByProviderID, zones.GetZoneByNodeName)
		if err != nil {
			return nil, fmt.Errorf("cannot get the instance's zone: %w", err)
		}
		metadata.Zone, metadata.Region = zone.FailureDomain, zone.Region
	}
	return metadata, nil
}

type lookup struct {
	olderInstances
	id   string
	name types.NodeName
}

// checkName fails unless the Node's name can stand for its instance. idErr is why the providerID
// could not.
func (l lookup) checkName(ctx context.Context, idErr error) error {
	named, err := l.api.InstanceID(ctx, l.name)
	if errors.Is(err, cloudprovider.NotImplemented) && errors.Is(idErr, cloudprovider.NotImplemented) {
		// The provider has only names to go by.
		exists, err := l.api.InstanceExistsByProviderID(ctx, l.id)
		if errors.Is(err, cloudprovider.NotImplemented) {
			return nil
		}
		if err == nil && !exists {
			return errors.New("the instance is gone")
		}
		return err
	}
	if err != nil {
		return fmt.Errorf("cannot tell which instance has the name: %w", err)
	}
	// A kubelet may have set a providerID with another scheme, or with a region before the id.
	if !strings.HasSuffix(l.id, "/"+strings.TrimPrefix(named, "/")) {
		return fmt.Errorf("the name is that of the instance %q, not of %s", named, l.id)
	}
	return nil
}

// byIDOrName falls back on the name, as upstream does, since many providers implement only one of
// the two and word that as they please. Unlike upstream, it takes no answer about another instance.
func byIDOrName[T any](ctx context.Context, ask lookup, byID func(context.Context, string) (T, error), byName func(context.Context, types.NodeName) (T, error)) (T, error) {
	value, idErr := byID(ctx, ask.id)
	if idErr == nil || errors.Is(idErr, cloudprovider.InstanceNotFound) {
		return value, idErr
	}
	value, err := byName(ctx, ask.name)
	if err == nil {
		// Checked last, in case the name passes to a successor between the two calls.
		err = ask.checkName(ctx, idErr)
	}
	if err != nil {
		// The second error is not wrapped: InstanceNotFound for a name says nothing of the instance.
		var none T
		return none, fmt.Errorf("by providerID: %w; by name: %v", idErr, err)
	}
	return value, nil
}
