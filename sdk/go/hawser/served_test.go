package hawser

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"hawser/sdk/go/pb"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

// scripted does the same for every object, which it gets by its name.
type scripted func(ctx context.Context, name string) error

func succeed(context.Context, string) error { return nil }

func (s scripted) GetInstance(ctx context.Context, _ *pb.GetInstancesRequest, node *pb.Node) (*pb.Instance, error) {
	return &pb.Instance{State: pb.InstanceState_INSTANCE_STATE_NOT_FOUND}, s(ctx, node.Name)
}

func (s scripted) EnsureLoadBalancer(ctx context.Context, _ *pb.EnsureLoadBalancersRequest, spec *pb.LoadBalancerSpec) (*pb.EnsureLoadBalancersResponse, error) {
	return &pb.EnsureLoadBalancersResponse{Ingress: []*pb.Ingress{{Ip: "192.0.2.1"}}}, s(ctx, spec.Service.Name)
}

func (s scripted) GetLoadBalancer(ctx context.Context, req *pb.GetLoadBalancerRequest) ([]*pb.Ingress, bool, error) {
	return nil, false, s(ctx, req.Service.Name)
}

func (s scripted) DeleteLoadBalancer(ctx context.Context, req *pb.DeleteLoadBalancerRequest) error {
	return s(ctx, "delete "+req.Service.Name)
}

func (s scripted) ListRoutes(ctx context.Context, _ *pb.ListRoutesRequest) ([]*pb.Route, error) {
	return []*pb.Route{{Name: "partial"}}, s(ctx, "list")
}

func (s scripted) CreateRoute(ctx context.Context, _ *pb.ChangeRoutesRequest, route *pb.Route) error {
	return s(ctx, "create "+route.DestinationCidr)
}

func (s scripted) DeleteRoute(ctx context.Context, _ *pb.ChangeRoutesRequest, route *pb.Route) error {
	return s(ctx, "delete "+route.DestinationCidr)
}

func (s scripted) plugin() *Plugin {
	return &Plugin{
		Description: &pb.DescribeResponse{
			Name:               "test",
			ProviderIdPrefixes: []string{"test://"},
			Capabilities:       &pb.Capabilities{DryRun: true},
		},
		Instances:     s,
		LoadBalancers: s,
		Routes:        s,
	}
}

// served is a plugin on a real socket, with its client.
type served struct {
	pb.CloudProviderClient
	t          *testing.T
	server     *Server
	connection *grpc.ClientConn
	socket     string
}

// socketPath is shorter than t.TempDir's, which holds the test's name.
func socketPath(t *testing.T) string {
	folder := must(os.MkdirTemp("", "hawser"))
	t.Cleanup(func() { os.RemoveAll(folder) })
	return filepath.Join(folder, "new", "plugin.sock")
}

func serve(t *testing.T, plugin *Plugin) *served {
	s := &served{t: t, socket: socketPath(t)}
	s.server = must(Start(s.socket, plugin))
	s.connection = must(grpc.NewClient("unix:"+s.socket, grpc.WithTransportCredentials(insecure.NewCredentials())))
	s.CloudProviderClient = pb.NewCloudProviderClient(s.connection)
	t.Cleanup(func() {
		s.connection.Close()
		s.server.Drain(0)
	})
	return s
}

func (s *served) lead() (resign func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	stream := must(s.HoldLeadership(ctx))
	if err := stream.Send(&pb.HoldLeadershipRequest{TimeLeft: durationpb.New(time.Hour)}); err != nil {
		s.t.Fatal(err)
	}
	must(stream.Recv())
	return cancel
}

func service(name string) *pb.Service { return &pb.Service{Namespace: "ns", Name: name, Uid: name} }

func (s *served) startEnsure(ctx context.Context, dryRun bool, names ...string) grpc.ServerStreamingClient[pb.EnsureLoadBalancersResponse] {
	req := &pb.EnsureLoadBalancersRequest{DryRun: dryRun}
	for _, name := range names {
		req.LoadBalancers = append(req.LoadBalancers, &pb.LoadBalancerSpec{Service: service(name)})
	}
	return must(s.EnsureLoadBalancers(ctx, req))
}

func (s *served) ensure(dryRun bool, names ...string) (map[string]*pb.Result, error) {
	stream, results := s.startEnsure(s.t.Context(), dryRun, names...), map[string]*pb.Result{}
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return results, nil
		}
		if err != nil {
			return results, err
		}
		results[response.ServiceUid] = response.Result
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func equalProto(t *testing.T, got, want proto.Message) {
	t.Helper()
	if !proto.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
