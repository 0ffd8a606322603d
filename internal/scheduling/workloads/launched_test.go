package workloads_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

func TestNodesCountAlthoughNoPlanEverHadPodsThere(t *testing.T) {
	const size = 2
	for name, c := range map[string]struct {
		cause cause
		// after is what happens between a launch and the next round.
		after func(*world)
	}{
		"the pods are gone until the nodes have idled out": {none, func(w *world) {
			w.remove("job")
			w.run(10 * time.Minute)
			w.submit("job", size, size)
		}},
		"the nodes fail while no controller leads": {neverReady, func(w *world) { w.Now = w.Now.Add(bootTime) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(c.cause)
			w.submit("job", size, size)
			for range 4 {
				before := w.bought()
				if w.run(step); w.bought() == before {
					continue
				}
				// The same plan gives the same name, once the last launch has gone.
				for _, managed := range w.ManagedNodes[len(w.ManagedNodes)-size:] {
					if len(w.ManagedNodes) == size {
						managed.Claim.Spec.Launch = "again"
					}
					w.Launches = []*v1beta1.EFALaunch{answered(managed.Claim)}
				}
				c.after(w)
			}
			if s := w.status(); w.bought() != 2*size || s.Phase != v1beta1.WorkloadPaused {
				t.Errorf("after launches of %v it is %s, want it paused after two sets", w.launches, s.Phase)
			}
		})
	}
}

func TestNodesCountAlthoughTheirLaunchIsGone(t *testing.T) {
	const size = 2
	for name, lose := range map[string]func(*world){
		"deleted": func(w *world) { w.Launches = nil },
		"restored from a backup": func(w *world) {
			for _, launch := range w.Launches {
				launch.Annotations = map[string]string{v1beta1.AnnotationOriginalUID: "another"}
			}
		},
	} {
		for _, gangSize := range []int{0, size} {
			t.Run(fmt.Sprintf("%s, gang size %d", name, gangSize), func(t *testing.T) {
				w := newWorld(failsUnseen)
				w.submit("job", size, gangSize)
				for range 20 {
					w.run(step)
					lose(w)
				}
				if s := w.status(); w.bought() != 2*size || s.Phase != v1beta1.WorkloadPaused {
					t.Errorf("after launches of %v it is %s, want it paused after two sets", w.launches, s.Phase)
				}
			})
		}
	}
}

func answered(claim *v1beta1.EFANodeClaim) *v1beta1.EFALaunch {
	launch := &v1beta1.EFALaunch{ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.Launch, CreationTimestamp: claim.CreationTimestamp}}
	launch.Spec.Machine, launch.Spec.Gang = claim.Spec.Machine, claim.Spec.Booking.Gang
	launch.Status.Conditions = []metav1.Condition{{Type: v1beta1.ConditionLaunched, Status: metav1.ConditionTrue}}
	return launch
}
