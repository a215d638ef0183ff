// Package labcloud is an ordinary provider for k8s.io/cloud-provider, whose cloud is two files. It
// registers as "local". Its config is YAML:
//
//	inventory: inventory.yaml  # hawser-local's file, read again when it changes
//	stateFile: state.json      # without it, load balancers and routes are kept in memory
//	olderInstances: false      # offer Instances and Zones in place of InstancesV2
//
// Each method is one request, which takes the inventory's latency. It forwards no traffic, and its
// providerIDs always start with local://.
package labcloud

import (
	"errors"
	"io"

	cloudprovider "k8s.io/cloud-provider"
	"sigs.k8s.io/yaml"
)

const providerName = "local"

func init() { cloudprovider.RegisterCloudProvider(providerName, newCloud) }

type config struct {
	Inventory      string `json:"inventory"`
	StateFile      string `json:"stateFile"`
	OlderInstances bool   `json:"olderInstances"`
}

type cloud struct {
	*account
	olderInstances          bool
	hasBalancers, hasRoutes bool
}

func newCloud(file io.Reader) (cloudprovider.Interface, error) {
	if file == nil {
		return nil, errors.New("--cloud-config is required")
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	var settings config
	if err := yaml.UnmarshalStrict(text, &settings); err != nil {
		return nil, err
	}
	if settings.Inventory == "" {
		return nil, errors.New("inventory is required")
	}
	account, err := openAccount(settings.Inventory, settings.StateFile)
	if err != nil {
		return nil, err
	}
	inventory, err := account.readInventory()
	if err != nil {
		return nil, err
	}
	return &cloud{account, settings.OlderInstances, inventory.LoadBalancer.AddressPool.IsValid(), inventory.Routes}, nil
}

func (c *cloud) Initialize(cloudprovider.ControllerClientBuilder, <-chan struct{}) {}

func (c *cloud) InstancesV2() (cloudprovider.InstancesV2, bool)   { return c, !c.olderInstances }
func (c *cloud) Instances() (cloudprovider.Instances, bool)       { return c, c.olderInstances }
func (c *cloud) Zones() (cloudprovider.Zones, bool)               { return c, c.olderInstances }
func (c *cloud) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return c, c.hasBalancers }
func (c *cloud) Routes() (cloudprovider.Routes, bool)             { return c, c.hasRoutes }
func (c *cloud) Clusters() (cloudprovider.Clusters, bool)         { return nil, false }
func (c *cloud) ProviderName() string                             { return providerName }
func (c *cloud) HasClusterID() bool                               { return true }
