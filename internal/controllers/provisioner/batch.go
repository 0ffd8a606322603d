package provisioner

import (
	"cmp"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/scheduling/preemption"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
	"github.com/weft-efa/weft/internal/scheduling/report"
	"github.com/weft-efa/weft/internal/scheduling/snapshot"
	"github.com/weft-efa/weft/internal/util/requeue"
)

// Batch lets pods gather before they are planned: those in no gang, since they pack better together, and those of a
// batched gang, since they give it its size. Any other gang's size is known from its first pod, so it never waits.
type Batch struct {
	// Idle is the gap between new pods that ends a batch, and Max the longest that one lasts.
	Idle, Max time.Duration

	loose window
	// gangs has a window for each, by ID, so that other work's batch does not end in the middle of a gang.
	gangs map[string]*window
}

// window follows the batches of some pods.
type window struct {
	// planned are the waiting pods whose batch has ended, and gathering those of the batch that is open.
	planned, gathering map[types.UID]bool
	first, last        time.Time
}

// hold pauses the pods and gangs whose batch is open.
func (b *Batch) hold(view *snapshot.View, tracker *requeue.Tracker) {
	reason := reasons.Reason{Code: report.CodeBatching, Message: "more pods are arriving, and will be planned together"}
	if b.gather(&b.loose, view.Demand.Loose, view, tracker) {
		view.PauseLoose(reason, func(_ *demand.PodSet, pod demand.Pod) bool { return b.loose.gathering[pod.UID] })
	}
	gangs := map[string]*window{}
	for _, gang := range view.Demand.Gangs {
		// The first pods of a gang of no stated size choose a zone that must suit the rest.
		choosesZone := gang.ZoneOnly && len(gang.Bound) == 0
		if !gang.Batched && !choosesZone || len(gang.Sets) == 0 {
			continue
		}
		gangs[gang.ID] = cmp.Or(b.gangs[gang.ID], &window{})
		if b.gather(gangs[gang.ID], gang.Sets, view, tracker) {
			view.Paused[gang.ID] = cmp.Or(view.Paused[gang.ID], reason)
		}
	}
	b.gangs = gangs
}

// open reports whether the last hold paused anything.
func (b *Batch) open() bool {
	return len(b.loose.gathering) > 0 || lo.SomeBy(lo.Values(b.gangs), func(w *window) bool { return len(w.gathering) > 0 })
}

// gather adds new pods to the window's batch, and reports whether that is open.
func (b *Batch) gather(w *window, sets []*demand.PodSet, view *snapshot.View, tracker *requeue.Tracker) bool {
	planned, gathering := map[types.UID]bool{}, map[types.UID]bool{}
	for _, set := range sets {
		for _, pod := range set.Pods {
			// After a restart, a pause would let the victims back into the room that was made for a pod.
			if w.planned[pod.UID] || preemption.HasPreempted(view.Unbound[pod.UID]) {
				planned[pod.UID] = true
				continue
			}
			gathering[pod.UID] = true
			if !w.gathering[pod.UID] {
				w.last = tracker.Now()
			}
		}
	}
	if len(w.gathering) == 0 {
		w.first = tracker.Now()
	}
	w.planned, w.gathering = planned, gathering
	if len(gathering) > 0 && tracker.Due(lo.Earliest(w.last.Add(b.Idle), w.first.Add(b.Max))) {
		w.planned, w.gathering = lo.Assign(planned, gathering), nil
	}
	return len(w.gathering) > 0
}
