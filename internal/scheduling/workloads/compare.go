package workloads

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/node/health"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/scheduling/planner/resources"
	"github.com/weft-efa/weft/internal/scheduling/planner/selector"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// compare says how a node differs from what was predicted for it, in a way that keeps the workload's pods off it.
// It is empty if the node has not joined, or shows no such difference.
func (r *Round) compare(w *workload, n *node) (difference string, mayPass bool) {
	if n.managed == nil || n.managed.Node == nil {
		return "", false
	}
	for _, set := range w.shapesFor(n) {
		if taint := selector.Untolerated(&set.Shape, n.NodeTaints); taint != nil {
			return fmt.Sprintf("it has the taint %s, which pool %s does not declare and the pods do not tolerate; add a toleration, "+
				"or list it in the pool's spec.startupTaints if something removes it", taint.ToString(), n.Pool), true
		}
		if label := labelDifference(&set.Shape, n); label != "" {
			return label, true
		}
		if difference, mayPass := r.roomDifference(set, n); difference != "" {
			return difference, mayPass
		}
	}
	if n.managed.CordonedByOthers() || n.managed.HasKeepOut() {
		return "someone has cordoned it, or marked it keep-out", false
	}
	return "", false
}

// undeclaredTaint is a clause about a taint that nothing explains on a node that has never been ready, or else empty.
func undeclaredTaint(n *node) string {
	if n == nil || n.managed == nil || n.managed.Node == nil || n.managed.IsTrue(v1beta1.ConditionInitialized) {
		return ""
	}
	for _, taint := range health.LastingTaints(n.managed.Claim, n.managed.Node) {
		declared := slices.ContainsFunc(n.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
		if !declared && taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, "node.kubernetes.io/") {
			return fmt.Sprintf("; node %s has the taint %s, which pool %s does not declare, and which may keep a device plugin off it", n.ID, taint.ToString(), n.Pool)
		}
	}
	return ""
}

// shapesFor returns the shapes that a node was planned for. An adopted claim does not say, which matters only if there are several.
func (w *workload) shapesFor(n *node) []*demand.PodSet {
	if len(w.shapes) == 1 && lostBooking(n.managed.Claim) {
		return w.shapes
	}
	return lo.Filter(w.shapes, func(set *demand.PodSet, _ int) bool {
		return slices.ContainsFunc(n.managed.Claim.Spec.Booking.Pods, func(pods v1beta1.PlannedPods) bool { return pods.Shape == set.Key })
	})
}

func labelDifference(shape *demand.Shape, n *node) string {
	now := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.NodeLabels}}
	if matches, err := nodeaffinity.NewRequiredNodeAffinity(shape.NodeSelector, shape.Affinity).Match(now); matches || err != nil {
		return ""
	}
	for _, requirement := range selector.Requirements(shape) {
		has, present := n.NodeLabels[requirement.Key]
		switch predicted, expected := n.Labels[requirement.Key]; {
		case present && (!expected || has != predicted):
			return fmt.Sprintf("it has the label %s=%s, which the pods' selectors rule out", requirement.Key, has)
		case !present && requirement.Operator != corev1.NodeSelectorOpNotIn && requirement.Operator != corev1.NodeSelectorOpDoesNotExist:
			return fmt.Sprintf("it lacks the label %s, which the pods select", requirement.Key)
		}
	}
	return ""
}

// roomDifference finds a resource of which the node has too little left, and says where it went.
func (r *Round) roomDifference(set *demand.PodSet, n *node) (difference string, mayPass bool) {
	requests := lo.Assign(set.Requests, corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(1, resource.DecimalSI)})
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		asked, free := requests[name], n.Free[name]
		if n.Free == nil || free.Cmp(asked) >= 0 {
			continue
		}
		short := fmt.Sprintf("a pod asks for %s %s, and it has %s left", format(name, asked), name, format(name, free))
		predicted, has := n.Allocatable[name], n.managed.Node.Status.Allocatable[name]
		if taker := r.unexpectedTaker(n, name); taker != "" && has.Cmp(asked) >= 0 {
			return short + ", since " + taker, true
		}
		// The kubelet settles these when it starts. Devices and huge pages can still appear.
		settled := slices.Contains([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage}, name)
		if has.Cmp(predicted) < 0 && !model.Claimed(name) {
			return fmt.Sprintf("%s, since it offers %s where %s was predicted", short, format(name, has), format(name, predicted)), !settled
		}
		return short, true
	}
	for _, port := range set.HostPorts {
		if resources.PortsClash([]demand.HostPort{port}, n.UsedPorts) {
			return fmt.Sprintf("another pod there takes host port %d", port.Port), true
		}
	}
	return "", false
}

// unexpectedTaker names the pod or DaemonSet that takes the most of a resource on a node beyond what was predicted.
func (r *Round) unexpectedTaker(n *node, name corev1.ResourceName) (taker string) {
	var most resource.Quantity
	for _, pod := range n.managed.Pods {
		takes := demand.Requests(pod)[name]
		extra, who := takes.DeepCopy(), fmt.Sprintf("pod %s/%s takes %s", pod.Namespace, pod.Name, format(name, takes))
		for _, set := range r.View.Cluster.DaemonSets {
			if !metav1.IsControlledBy(pod, set) {
				continue
			}
			who = fmt.Sprintf("DaemonSet %s/%s takes %s", set.Namespace, set.Name, format(name, takes))
			for _, daemon := range demand.Daemons([]*appsv1.DaemonSet{set}) {
				says := daemon.Requests[name]
				if wasExpected(set, &daemon, n) {
					extra.Sub(says)
				}
				if takes.Cmp(says) > 0 {
					who += fmt.Sprintf(" where its template says %s; look for a LimitRange or a webhook", format(name, says))
				}
			}
		}
		if extra.Cmp(most) > 0 {
			most, taker = extra, who
		}
	}
	// Room is kept for a DaemonSet's pod before it lands.
	for _, set := range r.View.Cluster.DaemonSets {
		for _, daemon := range demand.Daemons([]*appsv1.DaemonSet{set}) {
			if takes := daemon.Requests[name]; takes.Cmp(most) > 0 && runsOn(&daemon, n) && !wasExpected(set, &daemon, n) {
				most, taker = takes, fmt.Sprintf("DaemonSet %s takes %s", daemon.Name, format(name, takes))
			}
		}
	}
	return taker
}

func runsOn(daemon *demand.Daemon, n *node) bool {
	return selects(daemon, n.managed.Node.Labels) && selector.Untolerated(&daemon.Shape, n.NodeTaints) == nil
}

func selects(daemon *demand.Daemon, labels map[string]string) bool {
	matches, _ := nodeaffinity.NewRequiredNodeAffinity(daemon.NodeSelector, daemon.Affinity).Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
	return matches
}

// wasExpected reports whether the DaemonSet was known, and selected the node as predicted, when the node was launched.
// Timestamps have whole seconds, so a DaemonSet from the same second may have come later.
func wasExpected(set *appsv1.DaemonSet, daemon *demand.Daemon, n *node) bool {
	return selects(daemon, n.Labels) && set.CreationTimestamp.Before(&n.managed.Claim.CreationTimestamp)
}

func format(name corev1.ResourceName, amount resource.Quantity) string {
	return resources.Format(name, resources.Dimensions{name}.Vector(corev1.ResourceList{name: amount})[0])
}
