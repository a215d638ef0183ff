package hawser

import (
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"hawser/sdk/go/pb"
)

// verdict is an error that says how the host should take it. It may be wrapped.
type verdict struct {
	cause      error
	outcome    pb.Outcome
	kind       pb.FailureKind
	retryAfter time.Duration
}

func (v *verdict) Error() string { return v.cause.Error() }
func (v *verdict) Unwrap() error { return v.cause }

// Pending has the host ask again after the delay, with no Warning. Zero lets the host choose.
func Pending(waitingFor string, delay time.Duration) error {
	return &verdict{cause: errors.New(waitingFor), outcome: pb.Outcome_OUTCOME_PENDING, retryAfter: delay}
}

// ImplementedElsewhere has the host leave the object to another controller.
func ImplementedElsewhere(why string) error {
	return &verdict{cause: errors.New(why), outcome: pb.Outcome_OUTCOME_IMPLEMENTED_ELSEWHERE}
}

// InvalidInput marks an error that only a change to the object can mend. It keeps nil.
func InvalidInput(err error) error {
	return failure(err, pb.FailureKind_FAILURE_KIND_INVALID_INPUT, 0)
}

// Denied marks an error in credentials or permissions. It keeps nil.
func Denied(err error) error { return failure(err, pb.FailureKind_FAILURE_KIND_DENIED, 0) }

// Throttled marks the cloud's rate limit. A delay of zero lets the host choose. It keeps nil.
func Throttled(err error, delay time.Duration) error {
	return failure(err, pb.FailureKind_FAILURE_KIND_THROTTLED, delay)
}

func failure(err error, kind pb.FailureKind, delay time.Duration) error {
	if err == nil {
		return nil
	}
	return &verdict{cause: err, outcome: pb.Outcome_OUTCOME_FAILED, kind: kind, retryAfter: delay}
}

func resultOf(err error) *pb.Result {
	if err == nil {
		return &pb.Result{Outcome: pb.Outcome_OUTCOME_DONE}
	}
	result := &pb.Result{
		Outcome:     pb.Outcome_OUTCOME_FAILED,
		FailureKind: kindOf(status.Code(err)),
		Message:     err.Error(),
	}
	if v, ok := errors.AsType[*verdict](err); ok {
		result.Outcome, result.FailureKind = v.outcome, v.kind
		if v.retryAfter > 0 {
			result.RetryAfter = durationpb.New(v.retryAfter)
		}
	}
	if result.Outcome == pb.Outcome_OUTCOME_FAILED && result.Message == "" {
		result.Message = "the plugin gave no reason"
	}
	return result
}

// kindOf reads the status of a cloud whose own API is gRPC.
func kindOf(code codes.Code) pb.FailureKind {
	switch code {
	case codes.InvalidArgument, codes.OutOfRange:
		return pb.FailureKind_FAILURE_KIND_INVALID_INPUT
	case codes.PermissionDenied, codes.Unauthenticated:
		return pb.FailureKind_FAILURE_KIND_DENIED
	case codes.ResourceExhausted:
		return pb.FailureKind_FAILURE_KIND_THROTTLED
	default:
		return pb.FailureKind_FAILURE_KIND_TRANSIENT
	}
}

// statusOf words an error for a call whose response has no Result.
func statusOf(err error) error {
	result, code := resultOf(err), codes.Unavailable
	switch result.FailureKind {
	case pb.FailureKind_FAILURE_KIND_INVALID_INPUT:
		code = codes.InvalidArgument
	case pb.FailureKind_FAILURE_KIND_DENIED:
		code = codes.PermissionDenied
	case pb.FailureKind_FAILURE_KIND_THROTTLED:
		code = codes.ResourceExhausted
	}
	return status.Error(code, cutForPeople(result.Message, maxStatusBytes))
}
