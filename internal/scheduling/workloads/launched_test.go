package workloads_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/weft-efa/weft/internal/state"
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

func TestSetCountsAlthoughTheRecordThatLaunchedItWasNeverStored(t *testing.T) {
	w := newWorld(failsUnseen)
	w.submit("job", 2, 2)
	w.run(step)
	w.records = nil
	if w.run(10 * time.Minute); w.bought() != 4 || w.status().Phase != v1beta1.WorkloadPaused {
		t.Errorf("after launches of %v it is %s, want it paused after two sets", w.launches, w.status().Phase)
	}
}

func TestTwoSetsAreTheBoundWhicheverRecordIsLost(t *testing.T) {
	const size = 2
	for _, c := range []cause{neverReady, failsUnseen, goneUnseen, tainted, smaller, cordoned, vanishing, neverBind, neverStart, foreignPods} {
		for _, gangSize := range []int{0, size} {
			if c == goneUnseen && gangSize == 0 {
				// Such a launch names no workload, and leaves no claim that would.
				continue
			}
			// A launch that leaves no claim is evidence only for a while.
			interval := lo.Ternary(c == goneUnseen, state.NeverReadyMemory/3, step)
			t.Run(fmt.Sprintf("%s, gang size %d", c, gangSize), func(t *testing.T) {
				for lost, writes := 1, 1; lost <= writes; lost++ {
					w := newWorld(c)
					w.submit("job", size, gangSize)
					writes = w.runUntilPaused(interval, lost)
					if s := w.status(); s.Phase != v1beta1.WorkloadPaused || w.bought() > 2*size {
						t.Errorf("without write %d, after launches of %v it is %s, want it paused within two sets", lost, w.launches, s.Phase)
					}
				}
			})
		}
	}
}

// runUntilPaused loses one write of the records, counted from 1, and returns how many there were.
func (w *world) runUntilPaused(interval time.Duration, lost int) (writes int) {
	for i := 0; i < 400 && w.status().Phase != v1beta1.WorkloadPaused; i++ {
		stored := w.records
		if w.run(interval); maps.Equal(stored, w.records) {
			continue
		}
		if writes++; writes == lost {
			w.records = stored
		}
	}
	return writes
}

func TestTwoSetsThatEnterTheRecordTogetherAreNotTakenForOne(t *testing.T) {
	w := newWorld(smaller)
	w.submit("job", 2, 2)
	for i := 0; i < 400 && len(w.launches) < 2; i++ {
		w.run(step)
	}
	w.records = nil
	if w.run(10 * time.Minute); w.bought() != 4 || w.status().Phase != v1beta1.WorkloadPaused {
		t.Errorf("after launches of %v it is %s, want it paused after two sets", w.launches, w.status().Phase)
	}
}

func TestOwnerThatIsCreatedAgainSmallerGivesUpNoNode(t *testing.T) {
	w := newWorld(none)
	submit := func(owner types.UID) {
		w.submit("job", 1, 0)
		w.Pods[len(w.Pods)-1].OwnerReferences[0].UID = owner
		w.run(time.Second)
		w.run(time.Second)
	}
	for range 3 {
		submit("first")
	}
	w.remove("job")
	submit("second")
	if len(w.launches) != 3 || len(w.records) != 2 {
		t.Fatalf("there are launches of %v and %d records, want three launches and a record for each owner", w.launches, len(w.records))
	}
	for name, record := range w.records {
		if record.Status.Fruitless != nil {
			t.Errorf("%s has given up %+v", name, record.Status.Fruitless)
		}
	}
}

func TestProbeGoesAsFarAsTheNodesWhoseTimeoutWasNeverStored(t *testing.T) {
	for c, want := range map[cause]string{neverReady: "Ready", neverBind: "Bound", neverStart: "Running"} {
		t.Run(string(c), func(t *testing.T) {
			w := newWorld(c)
			w.submit("job", 2, 2)
			stored := w.records
			for i := 0; i < 400 && lo.FromPtr(w.status().Fruitless).Pauses == 0; i++ {
				stored = w.records
				w.run(step)
			}
			w.records, w.ManagedNodes = stored, nil
			w.run(step)
			if s := w.status(); s.Phase != v1beta1.WorkloadPaused || s.Fruitless.Probe != want {
				t.Errorf("it is %s with %+v, want it paused with the probe %s", s.Phase, s.Fruitless, want)
			}
		})
	}
}

func TestAdoptedInstanceCountsOnlyForAWorkloadThatWaitedAtItsLaunch(t *testing.T) {
	for launchedBefore, want := range map[time.Duration]int{0: 4, time.Hour: 6} {
		w := newWorld(neverReady)
		w.submit("job", 2, 2)
		w.round()
		for _, managed := range w.ManagedNodes {
			at := w.Now.Add(-launchedBefore).Format(time.RFC3339)
			managed.Claim.Annotations = map[string]string{v1beta1.AnnotationAdopted: at, v1beta1.AnnotationLaunchedAt: at}
			managed.Claim.Spec.Booking = state.LooseBooking(managed.Claim.Name, nil)
		}
		w.records, w.Launches = nil, nil
		if w.run(12 * time.Minute); w.bought() != want || w.status().Phase != v1beta1.WorkloadPaused {
			t.Errorf("launched %s before the job: after %v it is %s, want it paused after %d nodes", launchedBefore, w.launches, w.status().Phase, want)
		}
	}
}

func answered(claim *v1beta1.EFANodeClaim) *v1beta1.EFALaunch {
	launch := &v1beta1.EFALaunch{ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.Launch, CreationTimestamp: claim.CreationTimestamp}}
	launch.Spec.Machine, launch.Spec.Gang = claim.Spec.Machine, claim.Spec.Booking.Gang
	launch.Status.Conditions = []metav1.Condition{{Type: v1beta1.ConditionLaunched, Status: metav1.ConditionTrue}}
	return launch
}
