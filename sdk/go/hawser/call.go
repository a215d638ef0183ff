package hawser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"hawser/sdk/go/pb"
)

// call is what the objects of one request share.
type call struct {
	log      *slog.Logger
	dryRun   bool
	readOnly bool
	leads    func() bool
	once     sync.Map
}

// item collects what goes back with one object's result.
type item struct {
	*call
	log *slog.Logger

	mu        sync.Mutex
	collected *pb.Result
}

type itemKey struct{}

// itemOf returns, outside a call, an item that may not write and that nobody reads.
func itemOf(ctx context.Context) *item {
	if it, ok := ctx.Value(itemKey{}).(*item); ok {
		return it
	}
	return &item{call: &call{readOnly: true}, log: slog.Default(), collected: &pb.Result{}}
}

// try does the work for one object. The arguments name it in the log.
func (c *call) try(ctx context.Context, work func(context.Context) error, about ...any) (*pb.Result, error) {
	it := &item{call: c, log: c.log.With(about...), collected: &pb.Result{}}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, itemKey{}, it))
	defer cancel()
	err := context.Cause(ctx)
	if err == nil {
		err = guarded(it.log, func() error { return work(ctx) })
	}
	if cause := context.Cause(ctx); errors.Is(err, context.Canceled) && cause != nil && !errors.Is(err, cause) {
		err = fmt.Errorf("%w: %w", err, cause)
	}
	result := resultOf(err)
	it.mu.Lock()
	defer it.mu.Unlock()
	proto.Merge(result, it.collected)
	return result, err
}

func (c *call) run(ctx context.Context, work func(context.Context) error, about ...any) *pb.Result {
	result, _ := c.try(ctx, work, about...)
	return result
}

func guarded(log *slog.Logger, work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			log.Error("The plugin panicked", "panic", fmt.Sprint(value), "stack", string(debug.Stack()))
			err = fmt.Errorf("the plugin panicked: %v", value)
		}
	}()
	return work()
}

// RunForTest runs work as a leader's writing call, and returns what the host would get.
func RunForTest(ctx context.Context, dryRun bool, work func(context.Context) error) *pb.Result {
	c := &call{log: slog.Default(), dryRun: dryRun, leads: func() bool { return true }}
	return c.run(ctx, work)
}

// CheckMayWrite goes before each write to the cloud. It fails in a dry run, outside a call that
// writes, after a cancellation, and when no leadership time is left.
func CheckMayWrite(ctx context.Context) error {
	switch it := itemOf(ctx); {
	case it.dryRun:
		return errors.New("a dry run must not write")
	case it.readOnly:
		return errors.New("this call must not write")
	case !it.leads():
		return errNotLeading
	}
	return context.Cause(ctx)
}

// Logger returns a logger that names the request and the object at hand.
func Logger(ctx context.Context) *slog.Logger { return itemOf(ctx).log }

// OncePerCall lets the objects of one request share work, such as one listing of the cloud. The
// first to ask under a key runs compute, and all get what it returns. A key always goes with one T.
func OncePerCall[T any](ctx context.Context, key string, compute func() (T, error)) (T, error) {
	once, _ := itemOf(ctx).once.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (T, error))()
}

// RecordChange goes after each write to the cloud, or in its place in a dry run. A real change is
// also logged.
func RecordChange(ctx context.Context, change *pb.Change) {
	it := itemOf(ctx)
	if !it.dryRun {
		action := strings.ToLower(strings.TrimPrefix(change.GetAction().String(), "CHANGE_ACTION_"))
		args := []any{"action", action, "kind", change.GetKind(), "name", change.GetName()}
		var fields []string
		for _, f := range change.GetFields() {
			from, to := cmp.Or(f.GetFrom(), "(none)"), cmp.Or(f.GetTo(), "(none)")
			fields = append(fields, fmt.Sprintf("%s: %s -> %s", f.GetField(), from, to))
		}
		if len(fields) > 0 {
			args = append(args, "fields", strings.Join(fields, "; "))
		}
		it.log.Info("Changed a cloud resource", args...)
	}
	it.mu.Lock()
	defer it.mu.Unlock()
	it.collected.Changes = append(it.collected.Changes, proto.CloneOf(change))
}

// AddEvent records a Normal Event on the object at hand, whatever the outcome. The reason is CamelCase.
func AddEvent(ctx context.Context, reason, message string) {
	itemOf(ctx).addEvent(&pb.Event{Reason: reason, Message: message})
}

// AddWarning is AddEvent for a Warning.
func AddWarning(ctx context.Context, reason, message string) {
	itemOf(ctx).addEvent(&pb.Event{Warning: true, Reason: reason, Message: message})
}

func (it *item) addEvent(event *pb.Event) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if !slices.ContainsFunc(it.collected.Events, func(e *pb.Event) bool { return proto.Equal(e, event) }) {
		it.collected.Events = append(it.collected.Events, event)
	}
}

// UpdateObject has the host change the Service, or a Node that is being initialised, whatever the
// outcome. Where two updates name one key, the later wins.
func UpdateObject(ctx context.Context, update *pb.ObjectUpdate) {
	it := itemOf(ctx)
	it.mu.Lock()
	defer it.mu.Unlock()
	if it.collected.Update == nil {
		it.collected.Update = &pb.ObjectUpdate{}
	}
	all := it.collected.Update
	all.RemoveAnnotations = mergeKeys(all.SetAnnotations, all.RemoveAnnotations, update.GetSetAnnotations(), update.GetRemoveAnnotations())
	all.RemoveLabels = mergeKeys(all.SetLabels, all.RemoveLabels, update.GetSetLabels(), update.GetRemoveLabels())

	var types []string
	for _, condition := range update.GetSetConditions() {
		types = append(types, condition.GetType())
	}
	all.SetConditions = slices.DeleteFunc(all.SetConditions, func(c *pb.Condition) bool {
		return slices.Contains(types, c.GetType()) || slices.Contains(update.GetRemoveConditions(), c.GetType())
	})
	all.RemoveConditions = amend(all.RemoveConditions, update.GetRemoveConditions(), types)

	all.RemoveFinalizers = amend(all.RemoveFinalizers, update.GetRemoveFinalizers(), update.GetAddFinalizers())
	all.AddFinalizers = amend(amend(all.AddFinalizers, nil, update.GetRemoveFinalizers()), update.GetAddFinalizers(), nil)
	proto.Merge(all, &pb.ObjectUpdate{
		SetAnnotations: update.GetSetAnnotations(),
		SetLabels:      update.GetSetLabels(),
		SetConditions:  update.GetSetConditions(),
	})
}

// mergeKeys takes the newly removed keys out of set, and returns all that stay removed.
func mergeKeys(set map[string]string, removed []string, newSet map[string]string, newRemoved []string) []string {
	for _, key := range newRemoved {
		delete(set, key)
	}
	return amend(removed, newRemoved, slices.Collect(maps.Keys(newSet)))
}

func amend(list, add, remove []string) []string {
	for _, key := range add {
		if !slices.Contains(list, key) {
			list = append(list, key)
		}
	}
	return slices.DeleteFunc(list, func(key string) bool { return slices.Contains(remove, key) })
}
