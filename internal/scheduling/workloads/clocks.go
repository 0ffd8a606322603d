package workloads

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/scheduling/backoff"
	"github.com/weft-efa/weft/internal/scheduling/disruption"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// takeoverGrace is the most time that a new leader gives pods before it acts on a clock which ran out while none led.
const takeoverGrace = 30 * time.Second

const reasonNodeGone = "NodeGone"

func (r *Round) timeouts(n *node) backoff.Timeouts {
	return backoff.TimeoutsOf(r.View.Cluster.PoolSpec(n.Pool), n.InstanceType)
}

func (r *Round) stamp() *metav1.MicroTime { return new(metav1.NewMicroTime(r.now)) }

func active(p v1beta1.PendingNode) bool { return p.GivenUp == "" }

// checkPendingNodes settles what needs no plan: the nodes that have begun to work, have gone, or have run out of time.
func (r *Round) checkPendingNodes(w *workload) {
	losses := r.newLosses(w)
	began, ended := false, false
	kept := w.status.PendingNodes[:0]
	for _, p := range w.status.PendingNodes {
		n, u := r.nodes[p.Name], w.uses[p.Name]
		if n == nil || n.managed == nil {
			losses.giveUp(&p, r.whyGone(&p), false)
			continue
		}
		if p.HourlyPrice != "" && (n.works || r.ranBriefly(n, &p)) {
			began, ended = began || u != nil && u.started > 0, ended || !n.works
			w.setOutcome(p.Launch, v1beta1.AttemptRan, reasons.Reason{})
			continue
		}
		if _, preempted := r.View.Preempting[p.Name]; preempted && active(p) {
			// It is of use, if not to these pods.
			w.setOutcome(p.Launch, v1beta1.AttemptRan, reasons.Reason{})
			continue
		}
		if n.managed.Leaving() {
			reason := whyLeaving(n)
			losses.giveUp(&p, reason, reason.Code == disruption.ReasonNoWork)
		} else if reason := r.runClocks(w, &p, n); reason.Code != "" {
			losses.giveUp(&p, reason, true)
		}
		kept = append(kept, p)
	}
	w.status.PendingNodes = kept
	if f := w.status.Fruitless; f != nil && w.hasSucceeded(ended) {
		w.status.Fruitless, w.succeeded = nil, true
	} else if f != nil && began {
		r.passProbe(w)
	}
	losses.settle()
}

// hasSucceeded reports whether its pods have run since it last gave up a node: all members of a gang that starts as one,
// or else any pod on a node that came later. An init container proves nothing.
func (w *workload) hasSucceeded(ranToItsEnd bool) bool {
	since := &w.status.Fruitless.Time
	allRun := !slices.ContainsFunc(w.shapes, func(set *demand.PodSet) bool { return !set.Companion && set.Count() > set.Optional })
	// The pods that an elastic gang had before say nothing of the nodes that it grows into.
	anyPodCounts := w.startsAsOne() && !slices.ContainsFunc(w.shapes, func(set *demand.PodSet) bool { return set.Optional > 0 })
	newPodRuns, newNodeRuns := false, false
	for _, u := range w.uses {
		for _, pod := range u.pods {
			runs := pod.Status.Phase != corev1.PodPending
			allRun, newPodRuns = allRun && runs, newPodRuns || runs && (anyPodCounts || !pod.Status.StartTime.Before(since))
			newNodeRuns = newNodeRuns || runs && !u.managed.Claim.CreationTimestamp.Before(since)
		}
	}
	return allRun && (newPodRuns || ranToItsEnd) || !w.startsAsOne() && (newNodeRuns || ranToItsEnd)
}

// ranBriefly reports whether a pod has run to its end on a pending node, which can happen between two rounds.
func (r *Round) ranBriefly(n *node, p *v1beta1.PendingNode) bool {
	if r.ended == nil {
		r.ended = map[string]time.Time{}
		for _, pod := range r.View.Cluster.Pods {
			// A pod that the kubelet rejected has a reason, and one that was deleted before it started fails too.
			exited := pod.Status.Phase == corev1.PodFailed && pod.Status.Reason == "" && pod.DeletionTimestamp == nil
			if at := pod.Status.StartTime; (exited || pod.Status.Phase == corev1.PodSucceeded) && at != nil && demand.IsWork(pod) {
				r.ended[pod.Spec.NodeName] = lo.Latest(r.ended[pod.Spec.NodeName], at.Time)
			}
		}
	}
	return n.Name != "" && r.ended[n.Name].After(p.Since.Time)
}

// runClocks returns a reason if the node has run out of time.
func (r *Round) runClocks(w *workload, p *v1beta1.PendingNode, n *node) reasons.Reason {
	if !active(*p) {
		return reasons.Reason{}
	}
	t := r.timeouts(n)
	due := func(since *metav1.MicroTime, limit time.Duration) bool {
		return since != nil && r.Tracker.Due(lo.Latest(since.Add(limit), r.LeadingSince.Add(min(limit, takeoverGrace))))
	}
	u := w.uses[p.Name]
	if u != nil && len(u.pods) > 0 && p.BoundAt == nil && !n.works {
		p.BoundAt = r.stamp()
	}
	// Some owners create each pod only once the last has started.
	if w.startsAsOne() && w.running > int(w.status.Pods.Running) && p.OpenAt != nil {
		p.OpenAt, p.ReadyAt = r.stamp(), r.stamp()
	}
	switch {
	case p.BoundAt != nil:
		if due(p.BoundAt, t.Bind) {
			w.markWasted(p, r.now)
		}
		if due(p.BoundAt, t.Start) {
			return reasons.New(reasons.StartTimeout, "its pods were bound, and did not start within %s (the pool's spec.timeouts.start): %s", t.Start, w.whyNotStarted())
		}
	case due(p.MismatchAt, t.Bind):
		difference, _ := r.compare(w, n)
		return reasons.New(reasons.NodeMismatch, "node %s did not suit its pods for %s (the pool's spec.timeouts.bind): %s", p.Name, t.Bind, difference)
	case n.works && (p.OpenAt == nil || r.refusedWrite(w).Code != ""):
		// Waiting there costs nothing, and another node would do no better.
	case p.OpenAt == nil && w.awaitedLabel(n) != "" && due(p.ReadyAt, r.labelTimeout(n)):
		return r.labelNeverCame(w, n)
	case due(p.OpenAt, t.Bind):
		return reasons.New(reasons.BindTimeout, "its nodes were ready, and its pods did not bind within %s (the pool's spec.timeouts.bind): %s", t.Bind, r.whyNotBound(w).Message)
	case p.OpenAt == nil && due(p.ReadyAt, t.Hold) && r.awaitsVictims(w):
		p.ReadyAt = r.stamp()
	case p.OpenAt == nil && due(p.ReadyAt, t.Hold) && w.draining:
		return reasons.New(reasons.HoldTimeout, "a node was ready for %s for a pod whose old node is still being drained; Weft launches another once the pod is created again", t.Hold)
	case p.OpenAt == nil && due(p.ReadyAt, t.Hold):
		return reasons.New(reasons.HoldTimeout, "its nodes were ready, and waited %s for the rest of it (twice the pool's spec.timeouts.join and devices); it last waited because of %s",
			t.Hold, cmp.Or(w.status.Reason, "nodes that were not ready"))
	}
	return reasons.Reason{}
}

// awaitsVictims reports whether preempted pods are still stopping on one of the workload's nodes.
func (r *Round) awaitsVictims(w *workload) bool {
	return slices.ContainsFunc(w.status.PendingNodes, func(p v1beta1.PendingNode) bool { return r.View.Stopping[p.Name] })
}

// startClocks brings a pending node's clocks in line with what the plan has there.
func (r *Round) startClocks(p *v1beta1.PendingNode, u *use) {
	if len(u.pods) > 0 && !u.works && p.BoundAt == nil {
		p.BoundAt = r.stamp()
	}
	if u.booked {
		p.ReadyAt = nil
	} else if p.ReadyAt == nil && u.State == planner.Ready {
		p.ReadyAt = r.stamp()
	}
	switch {
	case !u.open:
		p.OpenAt = nil
	case p.OpenAt == nil:
		p.OpenAt = r.steeredAt(u.waiting)
	}
	p.MismatchAt = nil
	t := r.timeouts(u.node)
	// These only ask for the round in which the next clock can run out.
	switch {
	case p.BoundAt != nil:
		r.wakeAt(p.BoundAt.Add(min(t.Bind, t.Start)))
	case p.OpenAt != nil:
		r.wakeAt(p.OpenAt.Add(t.Bind))
	case p.ReadyAt != nil:
		r.wakeAt(p.ReadyAt.Add(t.Hold))
		if u.ReservationType == v1beta1.ReservationCapacityBlock {
			r.wakeAt(p.ReadyAt.Add(r.labelTimeout(u.node)))
		}
	}
}

func (r *Round) wakeAt(deadline time.Time) { r.Tracker.Due(deadline) }

// steeredAt is now, unless an earlier version of Weft had started the clock on a pod before this controller took over.
func (r *Round) steeredAt(pods []demand.Pod) *metav1.MicroTime {
	if len(pods) > 0 && r.View.Unbound[pods[0].UID] != nil && r.now.Before(r.LeadingSince.Add(takeoverGrace)) {
		if at, err := time.Parse(time.RFC3339, r.View.Unbound[pods[0].UID].Annotations[v1beta1.AnnotationSteeredAt]); err == nil && at.Before(r.now) {
			r.wakeAt(r.LeadingSince.Add(takeoverGrace))
			return new(metav1.NewMicroTime(at.Truncate(time.Microsecond)))
		}
	}
	return r.stamp()
}

func (w *workload) whyNotStarted() string {
	var first *corev1.Pod
	for _, pod := range w.pods {
		if pod.Spec.NodeName != "" && !demand.Started(pod) && (first == nil || pod.Name < first.Name) {
			first = pod
		}
	}
	if first == nil {
		return "the kubelet rejected them, or they were deleted"
	}
	return fmt.Sprintf("pod %s is in %s; see its events", first.Name, demand.WhyNotStarted(first))
}

// whyGone explains a node whose claim has gone. Its launch remembers one that never became ready.
func (r *Round) whyGone(p *v1beta1.PendingNode) reasons.Reason {
	for _, launch := range r.View.Cluster.Launches {
		if failure := launch.Status.NodeFailure; failure != nil && failure.InstanceID == p.Name {
			return reasons.New(reasonNodeGone, "node %s went away: %s", p.Name, failure.Message)
		}
	}
	return reasons.New(reasonNodeGone, "node %s went away", p.Name)
}

func whyLeaving(n *node) reasons.Reason {
	cause := condition.Get(n.managed.Claim.Status.Conditions, v1beta1.ConditionDisrupted)
	if cause.Reason == disruption.ReasonInstanceGone && !n.managed.IsTrue(v1beta1.ConditionInitialized) {
		cause.Message += disruption.EarlyTerminationHint
	}
	return reasons.New(cmp.Or(cause.Reason, reasonNodeGone), "node %s was removed: %s%s", n.ID, cmp.Or(cause.Message, "it was deleted"), undeclaredTaint(n))
}
