package workloads

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/scheduling/booking"
	"github.com/weft-efa/weft/internal/scheduling/disruption"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
	"github.com/weft-efa/weft/internal/scheduling/snapshot"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// judge brings the pending nodes in line with a plan. It reports whether that has stopped a workload, so that the plan
// has to be made again.
func (r *Round) judge(plan *planner.Plan) (stopped bool) {
	r.readPlan(plan)
	r.findUnseenNodes()
	removals := lo.KeyBy(plan.Removals, func(removal planner.NodeRemoval) string { return removal.Node.ID })
	for _, w := range r.all {
		if w.launching {
			r.noteTemplates(w)
		}
		if len(w.status.PendingNodes) == 0 && !lo.SomeBy(lo.Values(w.uses), (*use).pending) {
			continue
		}
		r.trackUsedNodes(w)
		if len(w.status.PendingNodes) > 0 {
			r.noteTemplates(w)
		}
		// What the plan gives up while it replaces a node that is to be kept does not count.
		if r.keepMismatched(w) {
			stopped = true
			continue
		}
		stopped = r.checkUnusedNodes(w, removals) || stopped
		if probing(w) && slices.ContainsFunc(w.status.PendingNodes, func(p v1beta1.PendingNode) bool { return r.provesProbe(w, p) }) {
			r.passProbe(w)
		}
	}
	return stopped
}

// noteTemplates remembers which pods the nodes are for, since those may be gone when the nodes are given up.
func (r *Round) noteTemplates(w *workload) {
	if templates := r.templatesOf(w); len(templates) > 0 {
		w.status.Templates = remember(nil, templates...)
	}
}

func (r *Round) provesProbe(w *workload, p v1beta1.PendingNode) bool {
	u, probe := w.uses[p.Name], w.status.Fruitless.Probe
	if !active(p) || u == nil {
		return false
	}
	if len(u.pods) > 0 {
		return probe != probeRunning
	}
	// A node whose pod does not exist yet can show no more than that it is ready.
	return u.State == planner.Ready && (probe == probeReady || len(u.waiting) == 0)
}

// readPlan notes where each workload's pods are placed, and which have no node yet.
func (r *Round) readPlan(plan *planner.Plan) {
	for _, w := range r.all {
		w.short, w.launching, w.optional, w.place = false, false, 0, nil
		for id, u := range w.uses {
			if u.placed, u.waiting, u.open, u.booked = 0, nil, false, false; len(u.pods) == 0 && !u.HeldForRestart {
				u.users--
				delete(w.uses, id)
			}
		}
	}
	for _, unplaced := range plan.Unplaced {
		r.eachWorkload(unplaced.Gang, unplaced.Fill, func(w *workload, _ []demand.Pod, count int) {
			if w.short = true; unplaced.Optional {
				w.optional += count
			}
		})
	}
	for _, outcome := range plan.Gangs {
		if outcome.Place != nil {
			r.byName[gangName(&outcome.Gang.GangReference)].place = outcome.Place
		}
	}
	for _, launch := range plan.Launches {
		for _, planned := range launch.Nodes {
			for _, fill := range planned.Fills {
				r.eachWorkload(launch.Gang, fill, func(w *workload, _ []demand.Pod, _ int) { w.short, w.launching = true, true })
			}
		}
	}
	r.readPlacements(plan)
	r.readSpares(plan)
}

func (r *Round) readPlacements(plan *planner.Plan) {
	placements := lo.GroupBy(plan.Placements, func(p planner.Placement) *demand.Gang { return p.Gang })
	released := map[*demand.Gang]bool{}
	for _, outcome := range plan.Gangs {
		if len(outcome.Zones) > 1 && !outcome.Dissolved {
			r.byName[gangName(&outcome.Gang.GangReference)].split = []string{
				"its pods run in " + reasons.List(outcome.Zones) + ", and EFA traffic cannot cross zones; restart the job"}
		}
		if gang := outcome.Gang; len(placements[gang]) > 0 {
			released[gang] = booking.Releases(r.View, gang, placements[gang], outcome.Whole && !r.byName[gangName(&gang.GangReference)].launching)
		}
	}
	for _, placement := range plan.Placements {
		for _, fill := range placement.Fills {
			r.eachWorkload(placement.Gang, fill, func(w *workload, pods []demand.Pod, count int) {
				u := w.use(r.nodes[placement.Node.ID])
				u.placed, u.waiting = u.placed+count, append(u.waiting, pods...)
				if placement.Ready() && (placement.Gang == nil || released[placement.Gang]) {
					u.booked = len(w.pods) == 0
					u.open = u.open || len(pods) > 0 || w.shouldCreatePods()
				}
			})
		}
	}
}

// shouldCreatePods reports whether its owner has no known cause to wait with the pods that are absent. Those that replace
// others come after the drain, and some owners create each pod only once the last has started.
func (w *workload) shouldCreatePods() bool {
	return len(w.pods) > 0 && !w.draining && w.bound == w.running
}

// findUnseenNodes finds the new nodes that turned out not to suit their pods before any round saw those placed there.
func (r *Round) findUnseenNodes() {
	var known map[string]bool
	for i := range r.View.Nodes {
		n := r.nodes[r.View.Nodes[i].ID]
		if n.users > 0 || n.managed == nil || n.managed.Leaving() || n.Booking.Started || n.managed.IsTrue(v1beta1.ConditionIdle) || len(n.Booking.Pods) == 0 {
			continue
		}
		if known == nil {
			known = r.pendingNodeNames()
		}
		if w := r.plannedFor(n); w != nil && w.short && !known[n.ID] && w.waitedFor(n) {
			w.status.PendingNodes = append(w.status.PendingNodes, r.newPendingNode(w, n))
		}
	}
}

func (r *Round) plannedFor(n *node) *workload {
	if n.Booking.Gang != nil {
		return r.byName[gangName(n.Booking.Gang)]
	}
	for _, set := range r.View.Demand.Loose {
		if len(set.Pods) > 0 && set.Key == n.Booking.Pods[0].Shape {
			return r.ofPod[set.Pods[0].UID]
		}
	}
	return nil
}

// waitedFor reports whether a node was launched while the workload waited, and so in all likelihood for it.
func (w *workload) waitedFor(n *node) bool {
	claim := n.managed.Claim
	if !n.managed.IsTrue(v1beta1.ConditionInitialized) {
		// An adopted instance may have been failing since long before the workload came.
		return claim.Annotations[v1beta1.AnnotationAdopted] == "" || w.waitedAt(state.LaunchedAt(claim))
	}
	return !n.Booking.Started && w.waitedAt(claim.CreationTimestamp.Time)
}

func (r *Round) newPendingNode(w *workload, n *node) v1beta1.PendingNode {
	p := v1beta1.PendingNode{Name: n.ID, Since: *r.stamp()}
	if n.works {
		return p
	}
	p.HourlyPrice = formatDollars(n.Price() / float64(max(n.users, 1)))
	if w.waitedFor(n) {
		p.Launch = n.managed.Claim.Spec.Launch
		if a := w.attempt(p.Launch, n.Machine, r.now); a.Outcome == v1beta1.AttemptPending {
			a.Nodes++
		}
	}
	return p
}

// trackUsedNodes puts each node on a clock on which the workload's pods should run, and do not yet.
func (r *Round) trackUsedNodes(w *workload) {
	index := make(map[string]int, len(w.status.PendingNodes))
	for i, p := range w.status.PendingNodes {
		index[p.Name] = i
	}
	var ids []string
	for id, u := range w.uses {
		if u.pending() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	wasOpen := slices.ContainsFunc(w.status.PendingNodes, func(p v1beta1.PendingNode) bool { return active(p) && (p.OpenAt != nil || p.BoundAt != nil) })
	opens := false
	for _, id := range ids {
		u := w.uses[id]
		i, known := index[id]
		switch {
		case !known:
			i, w.status.PendingNodes = len(w.status.PendingNodes), append(w.status.PendingNodes, r.newPendingNode(w, u.node))
		case active(w.status.PendingNodes[i]):
		case u.placed == 0 || u.works:
			continue
		default:
			w.status.PendingNodes[i] = v1beta1.PendingNode{Name: id, Since: *r.stamp(), HourlyPrice: formatDollars(u.Price() / float64(u.users))}
		}
		r.startClocks(&w.status.PendingNodes[i], u)
		opens = opens || u.open
	}
	if oldest := w.oldestWaiting(); opens && !wasOpen && w.gang != nil && !snapshot.Running(w.gang) && oldest != nil {
		r.GangWaits = append(r.GangWaits, r.now.Sub(oldest.CreationTimestamp.Time))
	}
}

// pending reports whether the use needs a clock. On a node that works anyway, only pods that wait to bind do.
func (u *use) pending() bool {
	if u.managed == nil || u.managed.Leaving() {
		return false
	}
	return len(u.waiting) > 0 || !u.works && u.placed+len(u.pods) > 0
}

// keepMismatched keeps the workload's new nodes that do not suit its pods, if the difference may pass and another node
// would have it too. It reports whether the workload has to wait for them from now on.
func (r *Round) keepMismatched(w *workload) (newly bool) {
	before := w.mismatch
	w.mismatch = reasons.Reason{}
	for i := range w.status.PendingNodes {
		p := &w.status.PendingNodes[i]
		n := r.nodes[p.Name]
		passedOver := active(*p) && p.Launch != "" && n.users == 0 && (w.short || r.View.Kept[n.ID])
		if !passedOver || n.State == planner.Unusable || n.State == planner.Leaving || n.Outdated || w.hasReadyNodeLike(n) {
			continue
		}
		if difference, mayPass := r.compare(w, n); mayPass {
			p.MismatchAt, p.OpenAt, p.ReadyAt = cmp.Or(p.MismatchAt, r.stamp()), nil, nil
			until := p.MismatchAt.Add(r.timeouts(n).Bind)
			r.wakeAt(until)
			r.View.Kept[n.ID] = true
			w.mismatch = cmp.Or(w.mismatch, reasons.New(reasons.NodeMismatch, "new node %s does not suit its pods: %s. Another would come back the same, so Weft keeps it until %s in case that passes",
				n.ID, difference, until.UTC().Format(time.RFC3339)))
		}
	}
	if before.Code != "" && w.mismatch.Code == "" {
		r.Tracker.In(time.Millisecond)
	}
	return before.Code == "" && w.mismatch.Code != ""
}

// hasReadyNodeLike reports whether another node of the same launch has turned out to suit the pods.
func (w *workload) hasReadyNodeLike(n *node) bool {
	for _, u := range w.uses {
		if u.State == planner.Ready && u.managed.Claim.Spec.Launch == n.managed.Claim.Spec.Launch {
			return true
		}
	}
	return false
}

// checkUnusedNodes settles the pending nodes on which the plan has none of the workload's pods. It reports whether
// that starts a wait or a pause.
func (r *Round) checkUnusedNodes(w *workload, removals map[string]planner.NodeRemoval) bool {
	losses := r.newLosses(w)
	// The round that made a launch has given up the nodes that it replaces, but that record may have been lost.
	newLaunches := r.newLaunches(w)
	replacing := lo.Uniq(lo.FilterMap(w.status.PendingNodes, func(p v1beta1.PendingNode, _ int) (string, bool) {
		return p.Launch, newLaunches[p.Launch] && w.uses[p.Name] != nil
	}))
	kept := w.status.PendingNodes[:0]
	for _, p := range w.status.PendingNodes {
		n, u := r.nodes[p.Name], w.uses[p.Name]
		removal, removed := removals[p.Name]
		replaced := w.launching || slices.ContainsFunc(replacing, func(launch string) bool { return launch != p.Launch })
		switch {
		case !active(p):
			if !r.remembersGivenUp(w, &p, n) {
				continue
			}
		case u != nil && u.pending(), r.View.Kept[p.Name]:
		case n.works || n.spare || n.users > 0 && u == nil || !removed && !w.short && r.leftToPool(n):
			// It is of use, if not to these pods.
			w.setOutcome(p.Launch, v1beta1.AttemptRan, reasons.Reason{})
			continue
		case removed:
			losses.giveUp(&p, reasons.Reason{Code: removal.Cause, Message: removal.Message}, false)
		case (w.short || replaced) && p.Launch != "":
			if difference, _ := r.compare(w, n); difference != "" {
				losses.giveUp(&p, reasons.New(reasons.PassedOver, "new node %s did not suit its pods: %s", p.Name, difference), false)
			} else if fault := n.managed.Claim.Status.Fault; replaced && fault != nil {
				losses.giveUp(&p, reasons.New(reasons.PassedOver, "node %s was replaced before it ran anything: %s", p.Name, fault.Message), false)
			} else if replaced {
				losses.giveUp(&p, reasons.New(reasons.PassedOver, "node %s could not be used, and was replaced before it ran anything", p.Name), false)
			}
			fallthrough
		default:
			// It is idle, and that has a clock of its own.
			p.ReadyAt, p.OpenAt, p.BoundAt, p.MismatchAt = nil, nil, nil, nil
			if active(p) && p.Launch == "" {
				continue
			}
		}
		kept = append(kept, p)
	}
	w.status.PendingNodes = kept
	return losses.settle()
}

// leftToPool reports whether a node stays only to be warm, which the workload that it was bought for should not pay for.
func (r *Round) leftToPool(n *node) bool {
	idleSince := condition.Since(n.managed.Claim.Status.Conditions, v1beta1.ConditionIdle)
	return disruption.KeptWarm(n.managed) && r.Tracker.Due(idleSince.Add(r.View.Cluster.PoolSpec(n.Pool).IdleAfter()))
}

// remembersGivenUp reports whether a node that was given up still bears on the workload: by its cost, or because the
// workload must not be sent there again yet.
func (r *Round) remembersGivenUp(w *workload, p *v1beta1.PendingNode, n *node) bool {
	waits := w.status.Fruitless != nil && w.status.Fruitless.Until != nil
	switch {
	case n.managed.Leaving():
		return p.HourlyPrice != ""
	case n.works:
		return p.HourlyPrice == "" && len(w.shapes) > 0 && !r.Tracker.Due(p.Since.Add(r.timeouts(n).Hold))
	case n.users > 0 && w.uses[p.Name] == nil:
		return false
	case r.View.Cluster.PoolSpec(n.Pool).Replicas != nil:
		p.HourlyPrice = ""
		return waits
	}
	return p.HourlyPrice != ""
}
