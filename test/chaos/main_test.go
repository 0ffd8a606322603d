// Package chaos runs seeded schedules of work and faults against the real controller, and checks Weft's promises.
// docs/reliability.md describes the faults and the rules.
package chaos

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	h "github.com/weft-efa/weft/test/harness"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "the first seed to run")
	seeds     = flag.Uint64("seeds", 2, "how many seeds to run")
	jobs      = flag.Int("jobs", 1, "how many sandboxes run side by side")

	// sandboxes each have one control plane, which serves one seed after another.
	sandboxes []h.Suite
)

func TestMain(m *testing.M) {
	flag.Parse()
	log.SetLogger(logr.Discard())
	sandboxes = make([]h.Suite, max(*jobs, 1))
	code := m.Run()
	for i := range sandboxes {
		sandboxes[i].Stop(code != 0)
	}
	os.Exit(code)
}

// sideBySide gives each item to the next sandbox that is free.
func sideBySide[T any](items []T, use func(*h.Suite, T)) {
	queue := make(chan T, len(items))
	for _, item := range items {
		queue <- item
	}
	close(queue)
	var running sync.WaitGroup
	for i := range sandboxes {
		running.Go(func() {
			for item := range queue {
				use(&sandboxes[i], item)
			}
		})
	}
	running.Wait()
}

func TestSeeds(t *testing.T) {
	var all []uint64
	for n := range *seeds {
		all = append(all, *firstSeed+n)
	}
	sideBySide(all, func(suite *h.Suite, seed uint64) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRun(t, suite, os.Getenv("WEFT_BINARY"))
			if broken := r.play(schedule(seed)); broken != nil {
				t.Fatalf("%v\nRun it again with: make chaos FIRST_SEED=%d SEEDS=1 MUTANTS=no\n%s", broken, seed, r.history())
			}
			t.Logf("seed %d kept every promise: %s", seed, r.summary())
		})
	})
}
