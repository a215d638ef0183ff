package hawser

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"

	"hawser/sdk/go/pb"
)

var errNotLeading = errors.New("no leadership time is left")

const (
	// Go's timers stand still while the machine is suspended, so the alarm reads the clock this often.
	longestAlarm = 250 * time.Millisecond
	// Keeps an expiry from overflowing.
	longestGrant = time.Duration(math.MaxInt64 / 2)
)

// leadership turns the time that the host's streams grant into terms. Safe for concurrent use.
type leadership struct {
	onLead func(term context.Context)
	now    func() time.Duration

	mu      sync.Mutex
	expiry  map[any]time.Duration
	term    context.Context // Nil between terms.
	endTerm context.CancelCauseFunc
	alarm   *time.Timer
}

func newLeadership(now func() time.Duration, onLead func(context.Context)) *leadership {
	return &leadership{onLead: onLead, now: now, expiry: map[any]time.Duration{}}
}

// timeLeft takes a message's age off its time, since a plugin that was paused reads old messages.
func timeLeft(request *pb.HoldLeadershipRequest) time.Duration {
	var age time.Duration
	if request.GetSentAt() != nil {
		age = max(0, time.Since(request.GetSentAt().AsTime()))
	}
	return max(0, request.GetTimeLeft().AsDuration()) - age
}

func (l *leadership) grant(stream any, left time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A process that was paused may get here before its alarm: the gap still ends the term.
	l.endIfOver()
	l.expiry[stream] = l.now() + min(left, longestGrant)
	if l.term == nil && l.left() > 0 {
		l.term, l.endTerm = context.WithCancelCause(context.Background())
		slog.Info("The host leads: writes are allowed")
		if l.onLead != nil {
			l.onLead(l.term)
		}
	}
	l.reschedule()
}

func (l *leadership) release(stream any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.expiry, stream)
	l.reschedule()
}

// current returns a context that ends with the term, or nil if the host does not lead.
func (l *leadership) current() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endIfOver()
	return l.term
}

func (l *leadership) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reschedule()
}

func (l *leadership) left() time.Duration {
	var left time.Duration
	for _, expiry := range l.expiry {
		left = max(left, expiry-l.now())
	}
	return left
}

func (l *leadership) endIfOver() {
	if l.term != nil && l.left() == 0 {
		l.endTerm(errNotLeading)
		l.term = nil
		slog.Info("No leadership time is left: writes have stopped")
	}
}

func (l *leadership) reschedule() {
	if l.alarm != nil {
		l.alarm.Stop()
	}
	if l.endIfOver(); l.term != nil {
		l.alarm = time.AfterFunc(min(l.left(), longestAlarm), l.wake)
	}
}
