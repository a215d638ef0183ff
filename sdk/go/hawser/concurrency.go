package hawser

import (
	"context"
	"sync"
	"sync/atomic"
)

// parallel calls work for each index below count, at most limit at once.
func parallel(count, limit int, work func(index int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(count, max(1, limit)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}

// claims lets one writing call at a time run for each key. Safe for concurrent use.
type claims struct {
	held sync.Map // From a key to a channel that is closed when it is free.
}

// with waits for the key, and holds it during work. A dry run neither waits nor holds.
func (c *claims) with(ctx context.Context, dryRun bool, key string, work func() error) error {
	if dryRun {
		return work()
	}
	freed := make(chan struct{})
	for {
		other, taken := c.held.LoadOrStore(key, freed)
		if !taken {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	defer close(freed)
	defer c.held.Delete(key)
	if err := CheckMayWrite(ctx); err != nil {
		return err
	}
	return work()
}
