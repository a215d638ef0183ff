package hawser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"hawser/sdk/go/pb"
)

const (
	done   = pb.Outcome_OUTCOME_DONE
	failed = pb.Outcome_OUTCOME_FAILED
)

func TestCapabilitiesFollowThePartsThatAreSet(t *testing.T) {
	plugin := scripted(succeed).plugin()
	plugin.Routes, plugin.Description.Capabilities = nil, &pb.Capabilities{Volumes: true}
	s := serve(t, plugin)
	s.lead()
	got := must(s.Describe(t.Context(), &pb.DescribeRequest{}))
	equalProto(t, got.Capabilities, &pb.Capabilities{Instances: true, LoadBalancers: true, Fencing: true})
	_, err := s.ListRoutes(t.Context(), &pb.ListRoutesRequest{})
	equal(t, status.Code(err), codes.Unimplemented)
	_, err = s.ensure(true, "a dry run that was not declared")
	equal(t, status.Code(err), codes.Unimplemented)
}

func TestErrorsBecomeResults(t *testing.T) {
	cause := errors.New("why")
	second := durationpb.New(time.Second)
	for _, c := range []struct {
		err  error
		want *pb.Result
	}{
		{nil, &pb.Result{Outcome: done}},
		{Denied(nil), &pb.Result{Outcome: done}},
		{Pending("why", time.Second), &pb.Result{Outcome: pb.Outcome_OUTCOME_PENDING, RetryAfter: second}},
		{ImplementedElsewhere("why"), &pb.Result{Outcome: pb.Outcome_OUTCOME_IMPLEMENTED_ELSEWHERE}},
		{InvalidInput(cause), &pb.Result{Outcome: failed, FailureKind: pb.FailureKind_FAILURE_KIND_INVALID_INPUT}},
		{fmt.Errorf("wrapped: %w", Denied(cause)), &pb.Result{Outcome: failed, FailureKind: pb.FailureKind_FAILURE_KIND_DENIED}},
		{Throttled(cause, time.Second), &pb.Result{Outcome: failed, FailureKind: pb.FailureKind_FAILURE_KIND_THROTTLED, RetryAfter: second}},
		{status.Error(codes.Unauthenticated, "why"), &pb.Result{Outcome: failed, FailureKind: pb.FailureKind_FAILURE_KIND_DENIED}},
		{status.Error(codes.NotFound, "why"), &pb.Result{Outcome: failed, FailureKind: pb.FailureKind_FAILURE_KIND_TRANSIENT}},
		{cause, &pb.Result{Outcome: failed, FailureKind: pb.FailureKind_FAILURE_KIND_TRANSIENT}},
	} {
		if c.err != nil {
			c.want.Message = c.err.Error()
		}
		equalProto(t, RunForTest(t.Context(), false, func(context.Context) error { return c.err }), c.want)
	}
}

func TestOneBadNodeFailsAloneAndIsNeverGone(t *testing.T) {
	s := serve(t, scripted(func(_ context.Context, name string) error {
		switch name {
		case "error":
			return errors.New("timeout")
		case "panic", "foreign":
			panic("bug")
		}
		return nil
	}).plugin())
	nodes := []*pb.Node{{Name: "error"}, {Name: "panic"}, {Name: "foreign", ProviderId: "other://1"}, {Name: "absent"}}
	var got []string
	for _, each := range must(s.GetInstances(t.Context(), &pb.GetInstancesRequest{Nodes: nodes})).Instances {
		got = append(got, fmt.Sprint(each.NodeName, " ", each.State, " ", each.Result.Message))
	}
	equal(t, strings.Join(got, "|"), "error INSTANCE_STATE_UNSPECIFIED timeout|"+
		"panic INSTANCE_STATE_UNSPECIFIED the plugin panicked: bug|"+
		"foreign INSTANCE_STATE_NOT_MANAGED |absent INSTANCE_STATE_NOT_FOUND ")
}

func TestWorkIsSharedWithinACallOnly(t *testing.T) {
	var listings atomic.Int32
	s := serve(t, scripted(func(ctx context.Context, _ string) error {
		_, err := OncePerCall(ctx, "list", func() (int32, error) { return listings.Add(1), nil })
		return err
	}).plugin())
	for range 2 {
		must(s.GetInstances(t.Context(), &pb.GetInstancesRequest{Nodes: []*pb.Node{{Name: "a"}, {Name: "b"}}}))
	}
	equal(t, listings.Load(), 2)
}

func TestOnlyALeadersWritingCallMayWrite(t *testing.T) {
	s := serve(t, scripted(func(ctx context.Context, _ string) error { return CheckMayWrite(ctx) }).plugin())
	lookUp := func(purpose pb.Purpose) string {
		req := &pb.GetInstancesRequest{Purpose: purpose, Nodes: []*pb.Node{{Name: "a"}}}
		return must(s.GetInstances(t.Context(), req)).Instances[0].Result.Message
	}
	_, err := s.ensure(false, "a")
	equal(t, status.Code(err), codes.FailedPrecondition)
	equal(t, lookUp(pb.Purpose_PURPOSE_INITIALIZE), "no leadership time is left")

	s.lead()
	equal(t, must(s.ensure(false, "a"))["a"].Outcome, done)
	equal(t, lookUp(pb.Purpose_PURPOSE_INITIALIZE), "")
	equal(t, must(s.ensure(true, "a"))["a"].Message, "a dry run must not write")
	equal(t, lookUp(pb.Purpose_PURPOSE_CHECK), "this call must not write")
	equal(t, CheckMayWrite(t.Context()).Error(), "this call must not write")
}

func TestACallInFlightEndsWithTheLeadership(t *testing.T) {
	entered := make(chan struct{})
	s := serve(t, scripted(func(ctx context.Context, _ string) error {
		close(entered)
		<-ctx.Done()
		return ctx.Err()
	}).plugin())
	resign := s.lead()
	stream := s.startEnsure(t.Context(), false, "a")
	<-entered
	resign()
	equal(t, must(stream.Recv()).Result.Message, "context canceled: no leadership time is left")
}

func TestASlowServiceDelaysOnlyItsOwnNextWrite(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	var writing atomic.Bool
	s := serve(t, scripted(func(ctx context.Context, name string) error {
		if name == "slow" && CheckMayWrite(ctx) == nil {
			writing.Store(true)
			close(entered)
			<-release
			writing.Store(false)
		}
		if name == "delete slow" && writing.Load() {
			t.Error("two calls write at once")
		}
		return nil
	}).plugin())
	s.lead()
	abandoned, abandon := context.WithCancel(t.Context())
	equal(t, must(s.startEnsure(abandoned, false, "slow", "quick").Recv()).ServiceUid, "quick")
	<-entered
	abandon()

	equal(t, must(s.ensure(true, "slow"))["slow"].Outcome, done)
	impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	request := &pb.DeleteLoadBalancerRequest{Service: service("slow")}
	if response, _ := s.DeleteLoadBalancer(impatient, request); response.GetResult().GetOutcome() == done {
		t.Error("the delete did not wait")
	}
	close(release)
	equal(t, must(s.DeleteLoadBalancer(t.Context(), request)).Result.Outcome, done)
}

func TestServicesNeedUIDsOfTheirOwn(t *testing.T) {
	s := serve(t, scripted(succeed).plugin())
	s.lead()
	results := must(s.ensure(false, "", "a"))
	equal(t, results[""].FailureKind, pb.FailureKind_FAILURE_KIND_INVALID_INPUT)
	equal(t, results["a"].Outcome, done)
	_, err := s.ensure(false, "a", "a")
	equal(t, status.Code(err), codes.InvalidArgument)
}

func TestARouteIsNotCreatedOverOneThatStayed(t *testing.T) {
	var mu sync.Mutex
	var order []string
	s := serve(t, scripted(func(_ context.Context, name string) error {
		mu.Lock()
		defer mu.Unlock()
		order = append(order, name)
		if name == "delete stuck" || name == "list" {
			return Denied(errors.New("no"))
		}
		return nil
	}).plugin())
	s.lead()
	routes := []*pb.Route{{DestinationCidr: "stuck"}, {DestinationCidr: "free"}}
	got := must(s.ChangeRoutes(t.Context(), &pb.ChangeRoutesRequest{Deletes: routes, Creates: routes}))
	equal(t, got.CreateResults[0].Message, "the old route to stuck was not deleted")
	_, err := s.ListRoutes(t.Context(), &pb.ListRoutesRequest{})
	equal(t, status.Code(err), codes.PermissionDenied)
	mu.Lock()
	defer mu.Unlock()
	equal(t, strings.Join(order, ","), "delete stuck,delete free,create free,list")
}

func TestWhatWasCollectedComesWithAFailure(t *testing.T) {
	change := &pb.Change{Action: pb.ChangeAction_CHANGE_ACTION_CREATE, Kind: "Rule", Name: "r"}
	got := RunForTest(t.Context(), false, func(ctx context.Context) error {
		AddEvent(ctx, "Made", "it")
		AddEvent(ctx, "Made", "it")
		AddWarning(ctx, "Made", "it")
		RecordChange(ctx, change)
		UpdateObject(ctx, &pb.ObjectUpdate{
			SetAnnotations:   map[string]string{"dropped": "1", "changed": "1"},
			RemoveLabels:     []string{"restored"},
			SetConditions:    []*pb.Condition{{Type: "Dropped"}, {Type: "Changed"}},
			AddFinalizers:    []string{"dropped"},
			RemoveFinalizers: []string{"restored"},
		})
		UpdateObject(ctx, &pb.ObjectUpdate{
			SetAnnotations:    map[string]string{"changed": "2"},
			RemoveAnnotations: []string{"dropped"},
			SetLabels:         map[string]string{"restored": "2"},
			SetConditions:     []*pb.Condition{{Type: "Changed", Reason: "Two"}},
			RemoveConditions:  []string{"Dropped"},
			AddFinalizers:     []string{"restored"},
			RemoveFinalizers:  []string{"dropped"},
		})
		return errors.New("then it failed")
	})
	equalProto(t, got, &pb.Result{
		Outcome:     failed,
		FailureKind: pb.FailureKind_FAILURE_KIND_TRANSIENT,
		Message:     "then it failed",
		Events:      []*pb.Event{{Reason: "Made", Message: "it"}, {Warning: true, Reason: "Made", Message: "it"}},
		Changes:     []*pb.Change{change},
		Update: &pb.ObjectUpdate{
			SetAnnotations:    map[string]string{"changed": "2"},
			RemoveAnnotations: []string{"dropped"},
			SetLabels:         map[string]string{"restored": "2"},
			SetConditions:     []*pb.Condition{{Type: "Changed", Reason: "Two"}},
			RemoveConditions:  []string{"Dropped"},
			AddFinalizers:     []string{"restored"},
			RemoveFinalizers:  []string{"dropped"},
		},
	})
}

func TestTextLeavesValidAndWithoutSecrets(t *testing.T) {
	RegisterSecret("hunter2")
	RegisterSecret("hunter2-and-more")
	s := serve(t, scripted(func(ctx context.Context, _ string) error {
		UpdateObject(ctx, &pb.ObjectUpdate{SetAnnotations: map[string]string{"k\xff": "hunter2\xff"}})
		RecordChange(ctx, &pb.Change{Fields: []*pb.FieldChange{{To: "hunter2-and-more"}}})
		return errors.New("\xff hunter2 " + strings.Repeat("é", maxMessageBytes))
	}).plugin())
	got := must(s.ensure(true, "a"))["a"]
	equal(t, got.Update.SetAnnotations["k\uFFFD"], "hunter2\uFFFD")
	equal(t, got.Changes[0].Fields[0].To, "[redacted]")
	equal(t, strings.HasPrefix(got.Message, "\uFFFD [redacted] é") && strings.HasSuffix(got.Message, "é..."), true)
	equal(t, len(got.Message) <= maxMessageBytes, true)
	_, err := s.ListRoutes(t.Context(), &pb.ListRoutesRequest{})
	equal(t, strings.Contains(err.Error(), "hunter2"), false)
}

func TestRenewedTokensDoNotPushOutThePassword(t *testing.T) {
	RegisterSecret("the-password")
	for i := range 400 {
		RegisterSecret(fmt.Sprintf("token-%03d", i))
	}
	equal(t, redact("the-password token-100 token-399"), "[redacted] token-100 [redacted]")
}

func TestAnEncodedSecretIsRedacted(t *testing.T) {
	RegisterSecret(`a+b "c"/`)
	for _, spelling := range []string{"a%2Bb%20%22c%22%2F", "a%2Bb+%22c%22%2F", `a+b \"c\"/`} {
		equal(t, redact("key="+spelling+"&"), "key=[redacted]&")
	}
}

func TestMetricsLeaveWithoutSecrets(t *testing.T) {
	RegisterSecret("hunter2")
	plugin := scripted(succeed).plugin()
	plugin.Metrics = func() (string, error) { return `errors{url="hunter2"} 1`, nil }
	got := must(serve(t, plugin).GetMetrics(t.Context(), &pb.GetMetricsRequest{}))
	equal(t, got.Text, `errors{url="[redacted]"} 1`)
}

func TestALongStatusFitsInTheHostsHeaders(t *testing.T) {
	s := serve(t, scripted(func(context.Context, string) error {
		return Denied(errors.New(strings.Repeat("é", maxMessageBytes)))
	}).plugin())
	// As the host's gRPC is set. Go's own client takes far more.
	connection := must(grpc.NewClient("unix:"+s.socket, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithMaxHeaderListSize(8<<10)))
	defer connection.Close()
	_, err := pb.NewCloudProviderClient(connection).ListRoutes(t.Context(), &pb.ListRoutesRequest{})
	equal(t, status.Code(err), codes.PermissionDenied)
	equal(t, strings.HasSuffix(status.Convert(err).Message(), "é..."), true)
}

func TestSourceRanges(t *testing.T) {
	annotated := func(text string) map[string]string { return map[string]string{sourceRangesAnnotation: text} }
	for want, service := range map[string]*pb.Service{
		"[0.0.0.0/0] <nil>":                {Annotations: annotated(" ")},
		"[0.0.0.0/0 ::/0] <nil>":           {IpFamilies: []string{"IPv6"}},
		"[10.0.0.0/8 192.0.2.0/24] <nil>":  {Annotations: annotated(" 192.0.2.7/24 , 10.0.0.0/8,10.0.0.0/8")},
		"[10.0.100.0/24] <nil>":            {Annotations: annotated("010.000.100.00/24")},
		"[198.51.100.0/24] <nil>":          {LoadBalancerSourceRanges: []string{"198.51.100.0/24"}, Annotations: annotated("x")},
		"[] spec.loadBalancerSourceRanges": {LoadBalancerSourceRanges: []string{"10.0.0.1"}},
		"[] annotation service.beta":       {Annotations: annotated("10.0.0.0/8,")},
	} {
		if got := fmt.Sprint(SourceRanges(service)); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDefaultLoadBalancerName(t *testing.T) {
	equal(t, DefaultLoadBalancerName(service("6f1c0d1e-8a57-4c0b-9d53-2f0c5a1b7e44")), "a6f1c0d1e8a574c0b9d532f0c5a1b7e4")
}
