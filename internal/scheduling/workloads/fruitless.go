package workloads

import (
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1 "k8s.io/api/core/v1"

	owners "github.com/weft-efa/weft/internal/demand/workload"
	"github.com/weft-efa/weft/internal/scheduling/backoff"
	"github.com/weft-efa/weft/internal/scheduling/disruption"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// What one node must achieve after a pause.
const (
	probeReady   = "Ready"
	probeBound   = "Bound"
	probeRunning = "Running"
)

// maxDigests bounds the templates and the settings that a record remembers.
const maxDigests = 16

// losses gathers the nodes that a workload gives up at one time.
type losses struct {
	round *Round
	w     *workload
	// setSize is how many nodes it was waiting on.
	setSize, nodes int
	timedOut       bool
	reason         reasons.Reason
	// open and bound say how far the nodes had got that went away with no known cause.
	open, bound bool
}

func (r *Round) newLosses(w *workload) *losses {
	return &losses{round: r, w: w, setSize: r.setSize(w)}
}

// setSize is how many nodes a workload waits on at once. A launch that is new to the record counts apart, since it may
// replace nodes whose loss was never stored.
func (r *Round) setSize(w *workload) (size int) {
	newLaunches, sets := r.newLaunches(w), map[string]int{}
	for _, p := range w.status.PendingNodes {
		if active(p) && p.HourlyPrice != "" {
			set := lo.Ternary(newLaunches[p.Launch], p.Launch, "")
			sets[set]++
			size = max(size, sets[set])
		}
	}
	return size
}

// newLaunches are those whose first nodes have entered the workload's record in this round.
func (r *Round) newLaunches(w *workload) map[string]bool {
	if len(w.status.PendingNodes) == 0 {
		return nil
	}
	launches := map[string]bool{}
	for _, p := range w.status.PendingNodes {
		launches[p.Launch] = p.Launch != ""
	}
	if record := r.Records[w.name]; record != nil {
		for _, p := range record.Status.PendingNodes {
			delete(launches, p.Launch)
		}
	}
	return launches
}

// giveUp stops counting on a node. It is fruitless if it was launched for the workload, or has run out of time.
func (l *losses) giveUp(p *v1beta1.PendingNode, reason reasons.Reason, timedOut bool) {
	if !active(*p) {
		return
	}
	p.GivenUp = reason.Code
	if p.HourlyPrice == "" || p.Launch == "" && !timedOut {
		p.HourlyPrice, p.Since = "", *l.round.stamp()
		return
	}
	l.w.markWasted(p, l.round.now)
	l.w.setOutcome(p.Launch, v1beta1.AttemptFruitless, reason)
	l.round.Fruitless[reason.Code]++
	if reason.Code == reasonNodeGone {
		l.open, l.bound = l.open || p.OpenAt != nil, l.bound || p.BoundAt != nil
	}
	if l.nodes++; l.reason.Code == "" || timedOut && !l.timedOut {
		l.reason, l.timedOut = reason, timedOut
	}
}

// settle adds the losses to the record, and starts a wait or a pause if they call for one. It reports whether it did.
func (l *losses) settle() (stopped bool) {
	if l.nodes == 0 {
		return false
	}
	r, w := l.round, l.w
	if w.status.Fruitless == nil {
		w.status.Fruitless = &v1beta1.Fruitless{}
	}
	f := w.status.Fruitless
	wasPaused, wasWaiting := paused(f), f.Until != nil
	f.SetSize = max(f.SetSize, int32(l.setSize))
	f.Reason, f.Message, f.Time = l.reason.Code, condition.Trim(l.reason.Message), metav1.NewTime(r.now.Truncate(time.Second))
	f.Templates, f.Settings = remember(f.Templates, w.status.Templates...), remember(f.Settings, r.settingsOf(w.name.Namespace))
	most := f.SetSize + l.extraReplacements()
	if w.startsAsOne() && w.running == 0 && (l.timedOut || f.Nodes+int32(l.nodes) > most) {
		l.giveUpTheRest()
	}
	switch f.Nodes += int32(l.nodes); {
	case wasPaused:
	case f.Nodes > most:
		f.Pauses++
		f.Until, f.Probe = new(metav1.NewMicroTime(r.now.Add(r.Backoff.Pause(int(f.Pauses))))), l.probe()
	case l.timedOut && !wasWaiting:
		f.Until = new(metav1.NewMicroTime(r.now.Add(r.Backoff.AfterTimeout())))
	}
	if f.Until != nil {
		r.wakeAt(f.Until.Time)
	}
	return f.Until != nil && !wasWaiting
}

// extraReplacements lets a large gang replace a few bad nodes of its second set while others of it are ready. Some
// nodes in a hundred fail at boot, and that is no cause to give the rest back.
func (l *losses) extraReplacements() int32 {
	const nodesPerExtra = 8
	if l.timedOut || !slices.ContainsFunc(l.w.status.PendingNodes, func(p v1beta1.PendingNode) bool { return active(p) && p.ReadyAt != nil }) {
		return 0
	}
	return l.w.status.Fruitless.SetSize / nodesPerExtra
}

// giveUpTheRest releases the other nodes of a gang that is not going to start now. Those on which it has run before, or
// on which a pod is starting, keep their own clocks.
func (l *losses) giveUpTheRest() {
	reason := l.reason
	if !l.timedOut || !releases(reason.Code) {
		reason.Code = reasons.Paused
	}
	for i := range l.w.status.PendingNodes {
		p := &l.w.status.PendingNodes[i]
		n := l.round.nodes[p.Name]
		if p.BoundAt != nil && reason.Code != reasons.StartTimeout || p.BoundAt == nil && n.Booking.Started {
			continue
		}
		if !n.works && n.Booking.Gang != nil {
			l.giveUp(p, reason, true)
		}
	}
}

// paused reports whether the workload waits because another set of nodes would be the third.
func paused(f *v1beta1.Fruitless) bool { return f != nil && f.Until != nil && f.Nodes > f.SetSize }

// probe returns the least that one node must achieve to show that the cause has gone.
func (l *losses) probe() string {
	switch reason := l.reason.Code; {
	case !l.w.startsAsOne():
		return probeRunning
	case slices.ContainsFunc(l.w.pods, scheduledAsGroup):
		return probeReady
	case reason == reasons.StartTimeout || reason == disruption.ReasonNoWork || l.bound:
		return probeRunning
	case reason == reasons.BindTimeout || l.open:
		return probeBound
	}
	return probeReady
}

// scheduledAsGroup reports whether a scheduler binds none of the pod's gang until it can bind all.
func scheduledAsGroup(pod *corev1.Pod) bool {
	group, grouped := owners.GroupOf(pod)
	return grouped && group.Kind.Known()
}

// passProbe allows one more set.
func (r *Round) passProbe(w *workload) {
	if f := w.status.Fruitless; f.Probe != "" && f.Until == nil {
		f.Probe, f.Nodes = "", f.SetSize
		r.Tracker.In(time.Millisecond)
	}
}

// changesTrusted is the number of pauses after which a change no longer makes the probe easier. Something that keeps
// changing would otherwise let set after set through.
const changesTrusted = 3

// endWait ends a wait or pause whose time is up, or whose cause may have been removed.
func (r *Round) endWait(w *workload) {
	f := w.status.Fruitless
	switch {
	case f == nil:
	case len(f.Templates) == 0 && w.oldestWaiting() != nil:
		// The nodes were for pods that had yet to be evicted, so no pod has failed.
		w.status.Fruitless = nil
	case f.Until == nil:
		if len(w.status.PendingNodes) == 0 && r.Tracker.Due(f.Time.Add(2*backoff.LongestPause)) {
			w.status.Fruitless = nil
		}
	case r.Tracker.Due(f.Until.Time):
		f.Until = nil
	case len(w.shapes) > 0:
		settings := r.settingsOf(w.name.Namespace)
		newTemplates := lo.Without(r.templatesOf(w), f.Templates...)
		if slices.Contains(f.Settings, settings) && (len(newTemplates) == 0 || len(f.Templates) >= maxDigests) {
			return
		}
		f.Until, f.Settings, f.Templates = nil, remember(f.Settings, settings), remember(f.Templates, newTemplates...)
		if f.Probe != "" && w.startsAsOne() && f.Pauses <= changesTrusted {
			f.Probe = probeReady
		}
	}
}

// remember adds digests to a list, and drops the oldest beyond maxDigests.
func remember(list []string, digests ...string) []string {
	list = lo.Union(list, digests)
	return list[max(len(list)-maxDigests, 0):]
}

// maxAttempts is how many launches a record lists.
const maxAttempts = 8

// attempt returns the entry for a launch, and adds it if there is none.
func (w *workload) attempt(launch string, machine *v1beta1.Machine, at time.Time) *v1beta1.Attempt {
	attempts := &w.status.Attempts
	i := slices.IndexFunc(*attempts, func(a v1beta1.Attempt) bool { return a.Launch == launch })
	if i < 0 {
		*attempts = append((*attempts)[max(len(*attempts)+1-maxAttempts, 0):], v1beta1.Attempt{
			Launch: launch, Time: metav1.NewTime(at.Truncate(time.Second)), InstanceType: machine.InstanceType, Zone: machine.Zone, Outcome: v1beta1.AttemptPending,
		})
		i = len(*attempts) - 1
	}
	return &(*attempts)[i]
}

// setOutcome records what came of a launch. One node that ran outweighs others that did not.
func (w *workload) setOutcome(launch string, outcome v1beta1.AttemptOutcome, reason reasons.Reason) {
	for i := range w.status.Attempts {
		if a := &w.status.Attempts[i]; a.Launch == launch && (a.Outcome == v1beta1.AttemptPending || outcome == v1beta1.AttemptRan) {
			a.Outcome, a.Reason, a.Message = outcome, reason.Code, condition.Trim(reason.Message)
		}
	}
}
