package hawser

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"hawser/sdk/go/pb"
)

const (
	maxRequestBytes = 128 << 20
	// How long cancelled calls get to wind down.
	windDownLimit = 2 * time.Second
)

var errExiting = status.Error(codes.Unavailable, "the plugin is exiting")

// Server is a plugin on its socket. Main runs one; a test or a program with its own flags may too.
type Server struct {
	grpc   *grpc.Server
	health *health.Server
	socket *socketFile
	failed chan error

	cancelled   context.Context
	cancelCalls context.CancelFunc

	mu       sync.Mutex
	draining bool
	calls    sync.WaitGroup
}

// Start serves the plugin until Drain. It replaces a stale socket, and never a live one.
func Start(socket string, plugin *Plugin) (*Server, error) {
	methods, err := newMethods(plugin)
	if err != nil {
		return nil, err
	}
	s := &Server{health: health.NewServer(), failed: make(chan error, 1)}
	if s.socket, err = listen(socket); err != nil {
		return nil, fmt.Errorf("socket %s: %w", socket, err)
	}
	s.cancelled, s.cancelCalls = context.WithCancel(context.Background())
	s.grpc = grpc.NewServer(
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.UnaryInterceptor(s.aroundUnary),
		grpc.StreamInterceptor(s.aroundStream),
	)
	pb.RegisterCloudProviderServer(s.grpc, methods)
	healthpb.RegisterHealthServer(s.grpc, s.health)
	s.health.SetServingStatus(pb.CloudProvider_ServiceDesc.ServiceName, healthpb.HealthCheckResponse_SERVING)
	go func() { s.failed <- s.grpc.Serve(s.socket) }()
	return s, nil
}

// Drain refuses new calls, gives those in flight the timeout, cancels the rest and closes the
// socket. It returns false if a call ignored its cancellation, and so still runs.
func (s *Server) Drain(timeout time.Duration) bool {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	s.health.Shutdown()

	idle := make(chan struct{})
	go func() {
		s.calls.Wait()
		close(idle)
	}()
	ended := await(idle, timeout)
	if !ended {
		slog.Warn("Cancelling the calls that are still running")
		s.cancelCalls()
		ended = await(idle, windDownLimit)
	}

	// The last replies may not be written yet, and only a graceful stop waits for them. It would
	// wait for a client that says nothing too, so it is cut short.
	stopped := make(chan struct{})
	s.cancelCalls()
	go func() {
		s.grpc.GracefulStop()
		close(stopped)
	}()
	if !await(stopped, time.Second) {
		go s.grpc.Stop()
	}
	s.socket.Close()
	return ended
}

func await(done <-chan struct{}, timeout time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(timeout):
		return false
	}
}

func isProtocol(method string) bool {
	return strings.HasPrefix(method, "/"+pb.CloudProvider_ServiceDesc.ServiceName+"/")
}

func (s *Server) admit() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.draining {
		s.calls.Add(1)
	}
	return !s.draining
}

// serve runs a call that Drain waits for.
func (s *Server) serve(ctx context.Context, method string, handle func(context.Context) error) error {
	if !s.admit() {
		return errExiting
	}
	defer s.calls.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.cancelled, cancel)()
	err := handle(ctx)
	slog.Debug("Served a call", "method", method, "status", status.Code(err).String())
	if s.cancelled.Err() != nil {
		return errExiting
	}
	return err
}

func (s *Server) aroundUnary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	if !isProtocol(info.FullMethod) {
		return handler(ctx, req)
	}
	err = s.serve(ctx, info.FullMethod, func(ctx context.Context) (err error) {
		response, err = handler(ctx, req)
		return err
	})
	return response, err
}

func (s *Server) aroundStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	if info.FullMethod == pb.CloudProvider_EnsureLoadBalancers_FullMethodName {
		return s.serve(stream.Context(), info.FullMethod, func(ctx context.Context) error {
			return handler(service, &streamWithContext{stream, ctx})
		})
	}
	// The other streams have no end of their own. Leadership lasts while calls drain.
	if !s.admit() {
		return errExiting
	}
	s.calls.Done()
	ended := make(chan error, 1)
	go func() { ended <- handler(service, stream) }()
	select {
	case err := <-ended:
		return err
	case <-s.cancelled.Done():
		return errExiting
	}
}

type streamWithContext struct {
	grpc.ServerStream
	ctx context.Context
}

func (s *streamWithContext) Context() context.Context { return s.ctx }
