package workloads

import (
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// origin is the launch that a node came from.
type origin struct {
	launch string
	at     metav1.Time
	gang   *v1beta1.GangReference
	spare  bool
	// lost is true if the launch is gone. The rest is then from the claim, which may have been booked for others since.
	lost bool
}

func originOfLaunch(launch *v1beta1.EFALaunch) origin {
	return origin{launch: launch.Name, at: launch.CreationTimestamp, gang: launch.Spec.Gang, spare: launch.Spec.Spares}
}

// originOf goes by the claim if its launch has been deleted, restored from a backup, or followed by another of its name.
func originOf(claim *v1beta1.EFANodeClaim, launches map[string]*v1beta1.EFALaunch) origin {
	if launch := launches[claim.Spec.Launch]; launch != nil && !state.Restored(launch) && !claim.CreationTimestamp.Before(&launch.CreationTimestamp) {
		return originOfLaunch(launch)
	}
	booking := &claim.Spec.Booking
	return origin{launch: claim.Spec.Launch, at: metav1.NewTime(state.LaunchedAt(claim)), gang: booking.Gang, spare: booking.Spare, lost: true}
}

// waitedAt reports whether one of the workload's waiting pods existed at some time.
func (w *workload) waitedAt(at time.Time) bool {
	oldest := w.oldestWaiting()
	return oldest != nil && !at.Before(oldest.CreationTimestamp.Time)
}

// trackLaunched makes each new node a pending node of the gang that it was launched for. It cannot be left to the plan,
// which has nothing there if the node has failed already, or if the gang's pods are gone for a moment.
func (r *Round) trackLaunched() {
	launches := lo.KeyBy(r.View.Cluster.Launches, func(l *v1beta1.EFALaunch) string { return l.Name })
	for _, launch := range launches {
		if gang := launch.Spec.Gang; gang != nil && !launch.Spec.Spares && state.Open(launch) && r.byName[gangName(gang)] != nil {
			r.byName[gangName(gang)].awaitsClaims = true
		}
	}
	known := map[*workload]map[string]bool{}
	for _, managed := range r.View.Cluster.ManagedNodes {
		n := r.nodes[managed.Claim.Name]
		if !r.isNew(n) {
			continue
		}
		o := originOf(managed.Claim, launches)
		if o.gang == nil || o.spare {
			continue
		}
		name := gangName(o.gang)
		if record := r.finished[name]; record != nil && !o.lost && awaitsOutcome(record.Status.Attempts, o) {
			delete(r.finished, name)
			r.workload(name, record.Spec)
		}
		w := r.byName[name]
		if w == nil || !awaitsOutcome(w.status.Attempts, o) {
			continue
		}
		if known[w] == nil {
			known[w] = lo.SliceToMap(w.status.PendingNodes, func(p v1beta1.PendingNode) (string, bool) { return p.Name, true })
		}
		if !known[w][n.ID] && (!o.lost || w.waitedAt(o.at.Time)) {
			r.addLaunched(w, n, o)
		}
	}
	r.trackFailedUnseen(launches)
	r.trackAdopted(launches)
	for _, launch := range r.View.Cluster.Launches {
		r.trackGoneUnseen(launch)
	}
}

// trackGoneUnseen gives a waiting gang the instances of a recent launch whose claims no round has seen.
func (r *Round) trackGoneUnseen(launch *v1beta1.EFALaunch) {
	ids := launch.Status.InstanceIDs
	recent := r.now.Sub(state.AnsweredAt(launch)) <= state.NeverReadyMemory
	if !recent || len(ids) == 0 || launch.Spec.Gang == nil || launch.Spec.Spares || state.Open(launch) || state.Restored(launch) {
		return
	}
	w, o := r.byName[gangName(launch.Spec.Gang)], originOfLaunch(launch)
	if w == nil || !w.waitedAt(o.at.Time) {
		return
	}
	seen := slices.ContainsFunc(w.status.Attempts, func(a v1beta1.Attempt) bool { return a.Launch == launch.Name && !precedes(a, o) })
	if seen || !awaitsOutcome(w.status.Attempts, o) || slices.ContainsFunc(ids, func(id string) bool { return r.nodes[id] != nil }) {
		return
	}
	for _, id := range ids {
		r.addLaunched(w, &node{Node: &planner.Node{ID: id, Machine: &launch.Spec.Machine}}, o)
	}
}

// trackFailedUnseen gives loose pods the nodes that were launched for them, and that failed before any round saw them.
func (r *Round) trackFailedUnseen(launches map[string]*v1beta1.EFALaunch) {
	var known map[string]bool
	for _, managed := range r.View.Cluster.ManagedNodes {
		n := r.nodes[managed.Claim.Name]
		failed := managed.Leaving() && !managed.IsTrue(v1beta1.ConditionInitialized)
		if !failed || n.Booking.Gang != nil || len(n.Booking.Pods) == 0 || !r.isNew(n) {
			continue
		}
		if known == nil {
			known = r.pendingNodeNames()
		}
		w, o := r.plannedFor(n), originOf(managed.Claim, launches)
		if w != nil && o.gang == nil && !known[n.ID] && w.waitedAt(o.at.Time) && awaitsOutcome(w.status.Attempts, o) {
			r.addLaunched(w, n, o)
		}
	}
}

// trackAdopted gives a waiting workload the new nodes that have lost their booking, and whose launch's name has its mark.
func (r *Round) trackAdopted(launches map[string]*v1beta1.EFALaunch) {
	var known map[string]bool
	var byMark map[string][]*workload
	for _, managed := range r.View.Cluster.ManagedNodes {
		claim, n := managed.Claim, r.nodes[managed.Claim.Name]
		// A node that someone has set aside may well have worked before.
		if !lostBooking(claim) || !r.isNew(n) || managed.HasKeepOut() || managed.CordonedByOthers() {
			continue
		}
		if known == nil {
			waiting := lo.Filter(r.all, func(w *workload, _ int) bool { return len(w.shapes) > 0 })
			known, byMark = r.pendingNodeNames(), lo.GroupBy(waiting, func(w *workload) string { return state.WorkloadMark(w.name.Name) })
		}
		o := originOf(claim, launches)
		w, found := lo.Find(byMark[state.LaunchMark(o.launch)], func(w *workload) bool { return w.waitedAt(o.at.Time) })
		if found && !known[n.ID] && awaitsOutcome(w.status.Attempts, o) {
			r.addLaunched(w, n, o)
		}
	}
}

// lostBooking reports whether a claim was adopted, and no plan has had pods there since.
func lostBooking(claim *v1beta1.EFANodeClaim) bool {
	return claim.Annotations[v1beta1.AnnotationAdopted] != "" && len(claim.Spec.Booking.Pods) == 0
}

func (r *Round) addLaunched(w *workload, n *node, o origin) {
	w.status.Attempts = slices.DeleteFunc(w.status.Attempts, func(a v1beta1.Attempt) bool { return a.Launch == o.launch && precedes(a, o) })
	w.attempt(o.launch, n.Machine, lo.Latest(r.now, o.at.Time)).Nodes++
	w.status.PendingNodes = append(w.status.PendingNodes, v1beta1.PendingNode{
		Name: n.ID, Since: *r.stamp(), Launch: o.launch, HourlyPrice: formatDollars(n.Price()),
	})
	r.noteTemplates(w)
}

func (r *Round) pendingNodeNames() map[string]bool {
	names := map[string]bool{}
	for _, w := range r.all {
		for _, p := range w.status.PendingNodes {
			names[p.Name] = true
		}
	}
	return names
}

// isNew reports whether a node was launched lately, and shows no sign of work. Time in which no controller led does not
// count, since none could record the node then.
func (r *Round) isNew(n *node) bool {
	claim := n.managed.Claim
	return !n.works && !claim.Spec.Booking.Started && r.now.Sub(lo.Latest(state.LaunchedAt(claim), r.LeadingSince)) <= r.timeouts(n).Hold
}

// awaitsOutcome reports whether a launch has yet to be judged. One that is older than a full list has dropped off it.
func awaitsOutcome(attempts []v1beta1.Attempt, o origin) bool {
	if attempt, ok := lo.Find(attempts, func(a v1beta1.Attempt) bool { return a.Launch == o.launch }); ok {
		return attempt.Outcome == v1beta1.AttemptPending || precedes(attempt, o)
	}
	return len(attempts) < maxAttempts || precedes(attempts[0], o)
}

// precedes tells an attempt from a later launch, which may have the same name.
func precedes(attempt v1beta1.Attempt, o origin) bool { return attempt.Time.Before(&o.at) }
