package instance

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	batchWindow  = 50 * time.Millisecond
	batchTimeout = 5 * time.Minute
)

// batcher merges the IDs that are asked for within a short window into one run.
type batcher[T any] struct {
	limit int
	// run must answer each ID once.
	run func(ctx context.Context, ids []string, answer func(id string, value T, err error))

	mu   sync.Mutex
	open map[string]*reply[T]
}

type reply[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func (b *batcher[T]) do(ctx context.Context, id string) (T, error) {
	r := b.join(ctx, id)
	select {
	case <-r.done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

func (b *batcher[T]) join(ctx context.Context, id string) *reply[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = map[string]*reply[T]{}
		// The batch serves other callers too, so it outlives the one that opened it.
		time.AfterFunc(batchWindow, func() { b.flush(context.WithoutCancel(ctx)) })
	}
	if b.open[id] == nil {
		b.open[id] = &reply[T]{done: make(chan struct{})}
	}
	return b.open[id]
}

func (b *batcher[T]) flush(ctx context.Context) {
	b.mu.Lock()
	replies := b.open
	b.open = nil
	b.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(replies)), b.limit) {
		b.run(ctx, ids, func(id string, value T, err error) {
			r := replies[id]
			r.value, r.err = value, err
			close(r.done)
		})
	}
}
