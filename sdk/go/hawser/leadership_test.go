package hawser

import (
	"context"
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"hawser/sdk/go/pb"
)

// stopwatch follows the fake clock of synctest, inside its bubble.
func stopwatch() func() time.Duration {
	began := time.Now()
	return func() time.Duration { return time.Since(began) }
}

func TestATermLastsWhileAnyStreamHasTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terms []context.Context
		l := newLeadership(stopwatch(), func(term context.Context) { terms = append(terms, term) })
		l.grant("old", 10*time.Second)
		time.Sleep(9 * time.Second)
		l.grant("new", 10*time.Second)
		l.release("old")
		time.Sleep(9 * time.Second)
		equal(t, len(terms), 1)
		equal(t, terms[0].Err(), nil)

		time.Sleep(time.Second)
		synctest.Wait()
		equal(t, context.Cause(terms[0]), errNotLeading)

		l.grant("new", time.Hour)
		equal(t, l.current(), terms[1])
		l.grant("new", 0)
		equal(t, context.Cause(terms[1]), errNotLeading)
	})
}

func TestAPauseEndsTheTermEvenIfARenewalComesBeforeTheAlarm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLeadership(stopwatch(), nil)
		l.grant("stream", time.Second)
		first := l.current()
		l.alarm.Stop()
		time.Sleep(time.Minute)
		l.grant("stream", time.Second)
		equal(t, context.Cause(first), errNotLeading)
		equal(t, l.current().Err(), nil)
		l.release("stream")
	})
}

func TestASuspensionEndsTheTermThoughTimersMissIt(t *testing.T) {
	for name, notice := range map[string]func(*leadership){
		"before a write": func(l *leadership) { l.current() },
		"unasked":        func(*leadership) { time.Sleep(longestAlarm) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var suspended atomic.Int64
				awake := stopwatch()
				l := newLeadership(func() time.Duration { return awake() + time.Duration(suspended.Load()) }, nil)
				l.grant("stream", time.Minute)
				term := l.current()
				time.Sleep(time.Second)
				suspended.Add(int64(time.Hour))
				notice(l)
				synctest.Wait()
				equal(t, context.Cause(term), errNotLeading)
			})
		})
	}
}

func TestTheLongestGrantDoesNotOverflow(t *testing.T) {
	l := newLeadership(uptime, nil)
	l.grant("stream", math.MaxInt64)
	defer l.release("stream")
	equal(t, l.current() != nil, true)
}

func TestAMessageLosesItsAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left := func(sent *timestamppb.Timestamp) time.Duration {
			return timeLeft(&pb.HoldLeadershipRequest{TimeLeft: durationpb.New(10 * time.Second), SentAt: sent})
		}
		equal(t, left(nil), 10*time.Second)
		equal(t, left(timestamppb.New(time.Now().Add(-4*time.Second))), 6*time.Second)
		equal(t, left(timestamppb.New(time.Now().Add(time.Hour))), 10*time.Second)
	})
}
