// Package bridge serves an unmodified provider for k8s.io/cloud-provider as a Hawser plugin.
//
//	import (
//		"hawser/sdk/go/bridge"
//		_ "k8s.io/cloud-provider-aws/pkg/providers/v1"
//	)
//
//	func main() { bridge.Main(bridge.Provider{Name: "aws"}) }
package bridge

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"google.golang.org/protobuf/types/known/durationpb"
	"k8s.io/client-go/rest"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

const (
	maxConfigBytes = 1 << 20
	// As many as upstream's route controller has in flight.
	concurrentRouteChanges = 200
	// Upstream sets no deadline, so providers wait inside a call for operations of many minutes.
	writeTimeout = 30 * time.Minute
)

// Provider names the provider to serve.
type Provider struct {
	// Name is the one that it registers, and that its --cloud-provider flag took.
	Name string

	// New makes the provider, if it does not register itself.
	New cloudprovider.Factory

	// AddFlags, if set, declares the provider's own flags.
	AddFlags func(*flag.FlagSet)

	// Describe, if set, amends what is declared to the host: for providerIDs that do not start with
	// "NAME://", for classes, or for a capability that the provider reports only once initialised.
	Describe func(*pb.DescribeResponse)
}

type settings struct {
	kubeconfig         string
	allowUntaggedCloud bool
	serviceSyncs       uint
	exitAfterLeading   bool
}

func (s *settings) addFlags(flags *flag.FlagSet) {
	flags.StringVar(&s.kubeconfig, "kubeconfig", "", "The kubeconfig `file` of the provider's own Kubernetes client. Without it, the provider cannot reach the cluster.")
	flags.BoolVar(&s.allowUntaggedCloud, "allow-untagged-cloud", false, "Run a provider that has no cluster id.")
	flags.UintVar(&s.serviceSyncs, "concurrent-service-syncs", 1, "How many Services the provider works on at once.")
	flags.BoolVar(&s.exitAfterLeading, "exit-after-leading", false, "Exit when the host stops leading, for a provider whose loops ignore their stop channel.")
}

// Main is the whole of a main function. It serves until SIGTERM or SIGINT, and exits.
func Main(provider Provider) {
	var s settings
	hawser.Main(hawser.Program{
		Name:    provider.Name,
		Summary: fmt.Sprintf("Serves the Kubernetes cloud provider %q as a Hawser plugin.", provider.Name),
		AddFlags: func(flags *flag.FlagSet) {
			s.addFlags(flags)
			if provider.AddFlags != nil {
				provider.AddFlags(flags)
			}
		},
		Create: func(options hawser.Options) (*hawser.Plugin, error) {
			if err := adoptKlog(options.Verbosity); err != nil {
				return nil, err
			}
			return newPlugin(provider, s, options, exit)
		},
	})
}

func adoptKlog(verbosity int) error {
	klog.SetSlogLogger(slog.Default())
	flags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(flags)
	return flags.Set("v", strconv.Itoa(verbosity))
}

// exit is the only way to stop code that heeds no context, and is what upstream does too.
func exit(code int, why string) {
	slog.Warn("Exiting", "reason", why)
	os.Exit(code)
}

func newPlugin(provider Provider, s settings, options hawser.Options, exit func(code int, why string)) (*hawser.Plugin, error) {
	if s.serviceSyncs < 1 || s.serviceSyncs > 256 {
		return nil, errors.New("--concurrent-service-syncs must be between 1 and 256")
	}
	create, err := provider.factory(options.CloudConfig)
	if err != nil {
		return nil, err
	}
	var cluster *rest.Config
	if s.kubeconfig != "" {
		if cluster, err = readKubeconfig(s.kubeconfig); err != nil {
			return nil, fmt.Errorf("--kubeconfig=%s: %w", s.kubeconfig, err)
		}
	}
	if options.CheckConfig {
		return &hawser.Plugin{Settings: fmt.Sprintf(
			"provider: %s\ncloud-config: %s (not parsed, since a provider may call its cloud for that)\nkubeconfig: %s\nconcurrent-service-syncs: %d",
			provider.Name, cmp.Or(options.CloudConfig, "none"), cmp.Or(s.kubeconfig, "none"), s.serviceSyncs)}, nil
	}

	cloud, err := create()
	if err != nil {
		return nil, err
	}
	if !cloud.HasClusterID() && !s.allowUntaggedCloud {
		return nil, errors.New("the provider has no cluster id, so it cannot tell this cluster's resources from another's; set one, or pass --allow-untagged-cloud")
	}
	if _, watches := cloud.(cloudprovider.InformerUser); watches && cluster == nil {
		return nil, errors.New("the provider watches the cluster, and would take an empty cache for the truth; pass --kubeconfig")
	}
	all := newSessions(cloud, create, cluster, s.exitAfterLeading, exit)
	return assemble(provider.describe(cloud, s), all, s), nil
}

// factory reads the config once, so that each leadership term gets the same.
func (p Provider) factory(path string) (func() (cloudprovider.Interface, error), error) {
	create := p.New
	if create == nil {
		if !cloudprovider.IsCloudProvider(p.Name) {
			return nil, fmt.Errorf("no provider has registered as %q: import its package", p.Name)
		}
		create = func(config io.Reader) (cloudprovider.Interface, error) {
			return cloudprovider.GetCloudProvider(p.Name, config)
		}
	}
	text, err := readConfig(path)
	if err != nil {
		return nil, fmt.Errorf("--cloud-config: %w", err)
	}
	return func() (cloudprovider.Interface, error) {
		var config io.Reader
		if path != "" {
			config = bytes.NewReader(text)
		}
		cloud, err := create(config)
		if err == nil && cloud == nil {
			err = errors.New("its factory returned nothing")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot make the provider (config: %s): %w", cmp.Or(path, "none"), err)
		}
		return cloud, nil
	}, nil
}

func readConfig(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
	if len(text) > maxConfigBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return bytes.TrimPrefix(text, []byte("\uFEFF")), err
}

func (p Provider) describe(cloud cloudprovider.Interface, s settings) *pb.DescribeResponse {
	can := &pb.Capabilities{}
	if _, can.Instances = cloud.InstancesV2(); !can.Instances {
		_, can.Instances = cloud.Instances()
	}
	_, can.LoadBalancers = cloud.LoadBalancer()
	_, can.Routes = cloud.Routes()
	_, can.Volumes = cloud.(cloudprovider.PVLabeler)
	description := &pb.DescribeResponse{
		Name:               p.Name,
		Capabilities:       can,
		ProviderIdPrefixes: []string{cloud.ProviderName() + "://"},
		Inputs:             &pb.Inputs{ObjectJson: true},
		// One Service to a call, so that the time spent in line counts against no deadline.
		Limits: &pb.Limits{
			MaxServicesPerCall: 1,
			MaxConcurrentCalls: uint32(s.serviceSyncs),
			WriteTimeout:       durationpb.New(writeTimeout),
		},
	}
	if p.Describe != nil {
		p.Describe(description)
	}
	description.Capabilities.DryRun = false
	return description
}

func assemble(description *pb.DescribeResponse, all *sessions, s settings) *hawser.Plugin {
	plugin := &hawser.Plugin{
		Description:            description,
		Metrics:                metricsText,
		OnLead:                 all.lead,
		ConcurrentRouteChanges: concurrentRouteChanges,
	}
	if description.Capabilities.Instances {
		plugin.Instances = instances{all}
	}
	if description.Capabilities.LoadBalancers {
		plugin.LoadBalancers = loadBalancers{all, make(chan struct{}, s.serviceSyncs)}
	}
	if description.Capabilities.Routes {
		plugin.Routes = routes{all}
	}
	if description.Capabilities.Volumes {
		plugin.Volumes = volumes{all}
	}
	return plugin
}

func metricsText() (string, error) {
	families, err := legacyregistry.DefaultGatherer.Gather()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return "", err
		}
	}
	return text.String(), nil
}
