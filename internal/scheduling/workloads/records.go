package workloads

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/metrics/gauge"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
	"github.com/weft-efa/weft/internal/scheduling/report"
	"github.com/weft-efa/weft/internal/util/canonical"
	"github.com/weft-efa/weft/internal/util/events"
	"github.com/weft-efa/weft/internal/util/requeue"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// Result is the records after a round.
type Result struct {
	// Records are all that should exist. One that has not changed is the very object that came in.
	Records Records
	// Wasted is how many dollars the records' waste has grown by.
	Wasted float64
	Events []events.Event
}

// Finish makes the records, given what each pod waits for.
func (r *Round) Finish(waits []report.Wait) Result {
	waitsOf := make(map[*workload][]report.Wait, len(r.all))
	for _, wait := range waits {
		r.eachWorkload(wait.Gang, wait.Fill, func(w *workload, pods []demand.Pod, _ int) {
			wait.Pods = pods
			waitsOf[w] = append(waitsOf[w], wait)
		})
	}
	result := Result{Records: make(Records, len(r.all)+len(r.finished))}
	for _, w := range r.all {
		r.summarize(w, waitsOf[w])
		record := r.record(w, &result)
		if record.Status.Phase != v1beta1.WorkloadFinished || len(record.Status.PendingNodes) > 0 {
			result.Records[w.name] = record
		} else if worthKeeping(record) {
			r.finished[w.name] = record
		}
		result.Events = append(result.Events, w.warnings()...)
	}
	r.KeepFinished(result.Records, r.finished, r.Deleted, r.Tracker)
	return result
}

// worthKeeping is false for loose pods that never had a node or a launch. An owner's first pod is loose until its second
// makes a gang, and would leave a finished record beside the gang's.
func worthKeeping(finished *v1beta1.EFAWorkload) bool {
	s := &finished.Status
	return finished.Spec.Gang != "" || len(s.Zones) > 0 || len(s.Attempts) > 0 || s.Fruitless != nil
}

func (r *Round) record(w *workload, result *Result) *v1beta1.EFAWorkload {
	s := &w.status
	s.PendingNodes, s.Conditions = orNil(s.PendingNodes), orNil(s.Conditions)
	if s.PendingNodes == nil && !w.launching && !w.awaitsClaims {
		s.Templates = nil
	}
	var before v1beta1.WorkloadCost
	if w.stored != nil {
		if w.newlyWasted == 0 && reflect.DeepEqual(&w.stored.Status, s) && reflect.DeepEqual(&w.stored.Spec, &w.spec) {
			return w.stored
		}
		before = w.stored.Status.Cost
	}
	w.accrue(&before, r.now)
	result.Wasted += max(Dollars(s.Cost.Wasted)-Dollars(before.Wasted), 0)
	return &v1beta1.EFAWorkload{ObjectMeta: metav1.ObjectMeta{Namespace: w.name.Namespace, Name: w.name.Name}, Spec: w.spec, Status: *s}
}

func orNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// archive keeps the record of an earlier owner of the same name under another, so that the new one's cost starts at
// nothing. The clocks and the fruitless nodes stay, since it is the same purchase.
func (r *Round) archive(w *workload) {
	earlier := &workload{
		name:   types.NamespacedName{Namespace: w.name.Namespace, Name: w.name.Name + "-" + canonical.Digest(w.stored.Spec.Owner.UID)[:6]},
		stored: w.stored, spec: w.stored.Spec, status: *w.stored.Status.DeepCopy(),
	}
	earlier.status.PendingNodes, earlier.status.Fruitless, earlier.status.Spares = nil, nil, nil
	r.summarize(earlier, nil)
	record := *r.record(earlier, &Result{})
	record.ObjectMeta = metav1.ObjectMeta{Namespace: earlier.name.Namespace, Name: earlier.name.Name}
	r.finished[earlier.name] = &record

	w.stored = nil
	w.status = v1beta1.EFAWorkloadStatus{PendingNodes: w.status.PendingNodes, Templates: w.status.Templates, Fruitless: w.status.Fruitless}
	for i := range w.status.PendingNodes {
		w.status.PendingNodes[i].Since = *r.stamp()
	}
}

// KeepFinished adds the finished records that are recent enough, the latest first.
func (p Policy) KeepFinished(into, finished Records, deleted []types.NamespacedName, tracker *requeue.Tracker) {
	at := func(name types.NamespacedName) time.Time { return lo.FromPtr(finished[name].Status.FinishedAt).Time }
	names := slices.DeleteFunc(slices.Collect(maps.Keys(finished)), func(name types.NamespacedName) bool {
		return slices.Contains(deleted, name) || tracker.Due(at(name).Add(p.KeepFor))
	})
	if len(names) > p.KeepMost {
		slices.SortFunc(names, func(a, b types.NamespacedName) int {
			return cmp.Or(at(b).Compare(at(a)), cmp.Compare(a.String(), b.String()))
		})
		names = names[:p.KeepMost]
	}
	for _, name := range names {
		into[name] = finished[name]
	}
}

// warnings tell a workload's owner, and a pod that does not start, of trouble that no waiting pod's event covers.
func (w *workload) warnings() (all []events.Event) {
	s := &w.status
	event := events.Event{Warning: true, Reason: s.Reason, Message: s.Message}
	switch {
	case s.Phase == v1beta1.WorkloadPaused:
		event.Reason = reasons.Paused
	case !slices.Contains([]string{reasonPodsNotStarted, reasonWriteRefused, reasonNodeUnhealthy, reasons.ResourceQuota}, s.Reason):
		return nil
	}
	if owner := w.spec.Owner; owner != nil {
		event.Object = events.Owner(&v1beta1.OwnerReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: w.name.Namespace, Name: owner.Name, UID: owner.UID})
		all = append(all, event)
	}
	const podsTold = 16
	for _, pod := range w.pods {
		concerned := s.Reason == reasonPodsNotStarted && pod.Spec.NodeName != "" && !demand.Started(pod) || s.Reason == reasonWriteRefused && pod.Spec.NodeName == ""
		if concerned && len(all) <= podsTold {
			event.Object = corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
			all = append(all, event)
		}
	}
	return all
}

// AddGauges counts the records by phase, and sums what they waste.
func (r Records) AddGauges(values gauge.Values) {
	for _, phase := range []v1beta1.WorkloadPhase{v1beta1.WorkloadWaiting, v1beta1.WorkloadStarting, v1beta1.WorkloadRunning, v1beta1.WorkloadDegraded} {
		values.Add(gauge.Gangs, 0, string(phase))
		values.Add(gauge.Workloads, 0, string(phase))
	}
	values.Add(gauge.Workloads, 0, string(v1beta1.WorkloadPaused))
	values.Add(gauge.WastedHourlyCost, 0)
	for _, record := range r {
		phase := record.Status.Phase
		values.Add(gauge.WastedHourlyCost, Dollars(record.Status.Cost.HourlyWasted))
		if phase == v1beta1.WorkloadFinished {
			continue
		}
		values.Add(gauge.Workloads, 1, string(phase))
		if phase == v1beta1.WorkloadPaused {
			phase = v1beta1.WorkloadWaiting
		}
		if record.Spec.Gang != "" && record.Status.Pods.Wanted > 0 {
			values.Add(gauge.Gangs, 1, string(phase))
		}
	}
}
