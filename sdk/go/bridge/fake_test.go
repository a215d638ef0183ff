package bridge

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/durationpb"
	v1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

type olderInterfaces interface {
	cloudprovider.Instances
	cloudprovider.Zones
}

// fake is a provider with scripted answers. Set its fields before it is served.
type fake struct {
	cloudprovider.Interface // Nil: the bridge must call nothing that is not defined below.

	initialize func(cloudprovider.ControllerClientBuilder, <-chan struct{})
	untagged   bool
	older      olderInterfaces
	errors     map[string]error // By method.
	block      func()           // Runs in EnsureLoadBalancer.

	exists, stopped bool
	metadata        *cloudprovider.InstanceMetadata
	found, ensured  *v1.LoadBalancerStatus
	routes          []*cloudprovider.Route
	labels          map[string]string

	mu    sync.Mutex
	calls []string
	last  []any // The arguments of the last call.
}

func (f *fake) called(method string, args ...any) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls, f.last = append(f.calls, method), args
	return f.errors[method]
}

func (f *fake) history() (calls string, last []any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(f.calls, " "), f.last
}

func (f *fake) Initialize(clients cloudprovider.ControllerClientBuilder, stop <-chan struct{}) {
	if f.initialize != nil {
		f.initialize(clients, stop)
	}
}

func (f *fake) ProviderName() string                             { return "fake" }
func (f *fake) HasClusterID() bool                               { return !f.untagged }
func (f *fake) InstancesV2() (cloudprovider.InstancesV2, bool)   { return f, f.older == nil }
func (f *fake) Instances() (cloudprovider.Instances, bool)       { return f.older, f.older != nil }
func (f *fake) Zones() (cloudprovider.Zones, bool)               { return f.older, f.older != nil }
func (f *fake) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return f, true }
func (f *fake) Routes() (cloudprovider.Routes, bool)             { return f, true }

func (f *fake) InstanceExists(context.Context, *v1.Node) (bool, error) {
	return f.exists, f.called("Exists")
}

func (f *fake) InstanceShutdown(context.Context, *v1.Node) (bool, error) {
	return f.stopped, f.called("Shutdown")
}

func (f *fake) InstanceMetadata(context.Context, *v1.Node) (*cloudprovider.InstanceMetadata, error) {
	return f.metadata, f.called("Metadata")
}

func (f *fake) GetLoadBalancerName(context.Context, string, *v1.Service) string { panic("unused") }

func (f *fake) GetLoadBalancer(context.Context, string, *v1.Service) (*v1.LoadBalancerStatus, bool, error) {
	return f.found, f.found != nil, f.called("Get")
}

func (f *fake) EnsureLoadBalancer(_ context.Context, cluster string, _ *v1.Service, nodes []*v1.Node) (*v1.LoadBalancerStatus, error) {
	if f.block != nil {
		f.block()
	}
	return f.ensured, f.called("Ensure", cluster, mapped(nodes, (*v1.Node).GetName))
}

func (f *fake) UpdateLoadBalancer(_ context.Context, cluster string, _ *v1.Service, nodes []*v1.Node) error {
	return f.called("Update", cluster, mapped(nodes, (*v1.Node).GetName))
}

func (f *fake) EnsureLoadBalancerDeleted(context.Context, string, *v1.Service) error {
	return f.called("Delete")
}

func (f *fake) ListRoutes(context.Context, string) ([]*cloudprovider.Route, error) {
	return f.routes, f.called("List")
}

func (f *fake) CreateRoute(_ context.Context, _, hint string, route *cloudprovider.Route) error {
	return f.called("CreateRoute", hint, route)
}

func (f *fake) DeleteRoute(_ context.Context, _ string, route *cloudprovider.Route) error {
	return f.called("DeleteRoute", route)
}

func (f *fake) GetLabelsForVolume(_ context.Context, volume *v1.PersistentVolume) (map[string]string, error) {
	return f.labels, f.called("Labels", volume.Spec.PersistentVolumeSource)
}

func providing(cloud cloudprovider.Interface) Provider {
	return Provider{Name: "fake", New: func(io.Reader) (cloudprovider.Interface, error) { return cloud, nil }}
}

// bridged is a provider on a real socket, with its client.
type bridged struct {
	pb.CloudProviderClient
	t     *testing.T
	exits chan string
}

func serve(t *testing.T, provider Provider, s settings) *bridged {
	b := &bridged{t: t, exits: make(chan string, 10)}
	s.serviceSyncs = 1
	plugin := must(newPlugin(provider, s, hawser.Options{}, func(_ int, why string) { b.exits <- why }))
	// Shorter than t.TempDir's, which holds the test's name.
	folder := must(os.MkdirTemp("", "hawser"))
	socket := filepath.Join(folder, "plugin.sock")
	server := must(hawser.Start(socket, plugin))
	connection := must(grpc.NewClient("unix:"+socket, grpc.WithTransportCredentials(insecure.NewCredentials())))
	b.CloudProviderClient = pb.NewCloudProviderClient(connection)
	t.Cleanup(func() {
		connection.Close()
		server.Drain(0)
		os.RemoveAll(folder)
	})
	return b
}

func serveLeading(t *testing.T, cloud *fake) *bridged {
	b := serve(t, providing(cloud), settings{})
	b.lead()
	return b
}

func (b *bridged) lead() (resign func()) {
	stream := must(b.HoldLeadership(b.t.Context()))
	grant := func(left time.Duration) {
		if err := stream.Send(&pb.HoldLeadershipRequest{TimeLeft: durationpb.New(left)}); err != nil {
			b.t.Fatal(err)
		}
		must(stream.Recv())
	}
	grant(time.Hour)
	return func() { grant(0) }
}

func (b *bridged) lookUp(purpose pb.Purpose, providerID string) *pb.Instance {
	req := &pb.GetInstancesRequest{Purpose: purpose, Nodes: []*pb.Node{{Name: "a", ProviderId: providerID}}}
	return must(b.GetInstances(b.t.Context(), req)).Instances[0]
}

func (b *bridged) startEnsure(onlyBackends bool, published ...*pb.Ingress) grpc.ServerStreamingClient[pb.EnsureLoadBalancersResponse] {
	service := &pb.Service{Uid: "u", Type: "LoadBalancer", Ingress: published}
	return must(b.EnsureLoadBalancers(b.t.Context(), &pb.EnsureLoadBalancersRequest{
		ClusterName:   "c",
		LoadBalancers: []*pb.LoadBalancerSpec{{Service: service, OnlyBackendsChanged: onlyBackends}},
		Nodes:         []*pb.Node{{Name: "backend", Backend: true}, {Name: "excluded"}},
	}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	text, _ := got.(string)
	if err, ok := got.(error); ok {
		text = err.Error()
	}
	if !strings.Contains(text, want) {
		t.Errorf("got %v, want it to hold %q", got, want)
	}
}
