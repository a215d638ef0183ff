// Command peer is a controller manager built on k8s.io/cloud-provider, as any provider's is.
package main

import (
	"os"

	"k8s.io/apimachinery/pkg/util/wait"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/app"
	"k8s.io/cloud-provider/app/config"
	"k8s.io/cloud-provider/names"
	"k8s.io/cloud-provider/options"
	"k8s.io/component-base/cli"
	"k8s.io/component-base/cli/flag"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	"k8s.io/klog/v2"

	_ "hawser/sdk/go/bridge/example/labcloud"
)

func newCloud(completed *config.CompletedConfig) cloudprovider.Interface {
	provider := completed.ComponentConfig.KubeCloudShared.CloudProvider
	cloud, err := cloudprovider.InitCloudProvider(provider.Name, provider.CloudConfigFile)
	if err != nil {
		klog.Fatal(err)
	}
	return cloud
}

func main() {
	defaults, err := options.NewCloudControllerManagerOptions()
	if err != nil {
		klog.Fatal(err)
	}
	controllers, aliases := app.DefaultInitFuncConstructors, names.CCMControllerAliases()
	os.Exit(cli.Run(app.NewCloudControllerManagerCommand(defaults, newCloud, controllers, aliases, flag.NamedFlagSets{}, wait.NeverStop)))
}
