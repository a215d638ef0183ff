// Command azure serves cloud-provider-azure, unmodified, as a Hawser plugin.
package main

import (
	"context"
	"io"

	cloudprovider "k8s.io/cloud-provider"
	"sigs.k8s.io/cloud-provider-azure/pkg/provider"
	"sigs.k8s.io/cloud-provider-azure/pkg/provider/config"

	"hawser/sdk/go/bridge"
)

func newCloud(file io.Reader) (cloudprovider.Interface, error) {
	parsed, err := config.ParseConfig(file)
	if err != nil {
		return nil, err
	}
	return provider.NewCloud(context.Background(), nil, parsed, true)
}

func main() { bridge.Main(bridge.Provider{Name: "azure", New: newCloud}) }
