package labcloud

import (
	"context"
	"errors"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	cloudprovider "k8s.io/cloud-provider"
)

const csiDriver = "disk.local.example.com"

// find goes by the providerID, or else by the name. With an error, the instance is empty.
func (c *cloud) find(ctx context.Context, providerID string, name types.NodeName) (*instance, error) {
	inventory, err := c.request(ctx, "get_instance")
	if err != nil {
		return &instance{}, err
	}
	found := inventory.byProvider[providerID]
	if providerID == "" {
		found = inventory.byName[string(name)]
	}
	if found == nil {
		return &instance{}, cloudprovider.InstanceNotFound
	}
	return found, nil
}

func exists(_ *instance, err error) (bool, error) {
	if errors.Is(err, cloudprovider.InstanceNotFound) {
		return false, nil
	}
	return err == nil, err
}

func isShutDown(found *instance, err error) (bool, error) { return found.State == "stopped", err }

func (c *cloud) InstanceExists(ctx context.Context, node *v1.Node) (bool, error) {
	return exists(c.find(ctx, node.Spec.ProviderID, types.NodeName(node.Name)))
}

func (c *cloud) InstanceShutdown(ctx context.Context, node *v1.Node) (bool, error) {
	return isShutDown(c.find(ctx, node.Spec.ProviderID, types.NodeName(node.Name)))
}

func (c *cloud) InstanceMetadata(ctx context.Context, node *v1.Node) (*cloudprovider.InstanceMetadata, error) {
	found, err := c.find(ctx, node.Spec.ProviderID, types.NodeName(node.Name))
	if err != nil {
		return nil, err
	}
	return &cloudprovider.InstanceMetadata{
		ProviderID:       found.providerID(),
		InstanceType:     found.Type,
		NodeAddresses:    append([]v1.NodeAddress(nil), found.Addresses...),
		Zone:             found.Zone,
		Region:           found.Region,
		AdditionalLabels: found.Labels,
	}, nil
}

// GetLabelsForVolume knows each instance's boot disk, which has the instance's id.
func (c *cloud) GetLabelsForVolume(ctx context.Context, volume *v1.PersistentVolume) (map[string]string, error) {
	if volume.Spec.CSI == nil || volume.Spec.CSI.Driver != csiDriver {
		return nil, nil
	}
	found, err := c.find(ctx, providerName+"://"+volume.Spec.CSI.VolumeHandle, "")
	if errors.Is(err, cloudprovider.InstanceNotFound) {
		return nil, cloudprovider.DiskNotFound
	}
	return map[string]string{v1.LabelTopologyZone: found.Zone, v1.LabelTopologyRegion: found.Region}, err
}

// The rest are the older interfaces, Instances and Zones.

func (c *cloud) InstanceID(ctx context.Context, name types.NodeName) (string, error) {
	found, err := c.find(ctx, "", name)
	return found.ID, err
}

func (c *cloud) InstanceExistsByProviderID(ctx context.Context, providerID string) (bool, error) {
	return exists(c.find(ctx, providerID, ""))
}

func (c *cloud) InstanceShutdownByProviderID(ctx context.Context, providerID string) (bool, error) {
	return isShutDown(c.find(ctx, providerID, ""))
}

func (c *cloud) NodeAddresses(ctx context.Context, name types.NodeName) ([]v1.NodeAddress, error) {
	found, err := c.find(ctx, "", name)
	return found.Addresses, err
}

func (c *cloud) NodeAddressesByProviderID(ctx context.Context, providerID string) ([]v1.NodeAddress, error) {
	found, err := c.find(ctx, providerID, "")
	return found.Addresses, err
}

func (c *cloud) InstanceType(ctx context.Context, name types.NodeName) (string, error) {
	found, err := c.find(ctx, "", name)
	return found.Type, err
}

func (c *cloud) InstanceTypeByProviderID(ctx context.Context, providerID string) (string, error) {
	found, err := c.find(ctx, providerID, "")
	return found.Type, err
}

func (c *cloud) GetZoneByNodeName(ctx context.Context, name types.NodeName) (cloudprovider.Zone, error) {
	found, err := c.find(ctx, "", name)
	return cloudprovider.Zone{FailureDomain: found.Zone, Region: found.Region}, err
}

func (c *cloud) GetZoneByProviderID(ctx context.Context, providerID string) (cloudprovider.Zone, error) {
	found, err := c.find(ctx, providerID, "")
	return cloudprovider.Zone{FailureDomain: found.Zone, Region: found.Region}, err
}

func (c *cloud) GetZone(context.Context) (cloudprovider.Zone, error) {
	return cloudprovider.Zone{}, cloudprovider.NotImplemented
}

func (c *cloud) CurrentNodeName(context.Context, string) (types.NodeName, error) {
	return "", cloudprovider.NotImplemented
}

func (c *cloud) AddSSHKeyToAllInstances(context.Context, string, []byte) error {
	return cloudprovider.NotImplemented
}
