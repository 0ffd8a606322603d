// Package keylock gives each name a lock of its own, so that a slow call for one name delays no other.
package keylock

import (
	"context"
	"sync"
)

// Locks is a set of named locks. The zero value is ready to use, and a lock that is not held takes no memory.
type Locks struct {
	held sync.Map // name -> channel that is closed on release
}

// Lock waits until the name is free or ctx ends, and returns the function that frees it.
func (l *Locks) Lock(ctx context.Context, name string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		holder, taken := l.held.LoadOrStore(name, mine)
		if !taken {
			return func() {
				l.held.Delete(name)
				close(mine)
			}, nil
		}
		select {
		case <-holder.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
