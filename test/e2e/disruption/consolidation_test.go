package disruption

import (
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

// Each has one EFA, and the large one costs twice as much.
const large, small = "c5n.18xlarge", "c5n.9xlarge"

// smallPod needs a node to itself, and fits the small type.
func smallPod(pod *corev1.PodTemplateSpec) { h.Needs("cpu=20", "vpc.amazonaws.com/efa=1")(pod) }

func only(types ...string) func(*v1beta1.EFANodePoolSpec) {
	return func(pool *v1beta1.EFANodePoolSpec) {
		pool.Requirements = []v1beta1.Requirement{requirement(corev1.LabelInstanceTypeStable, types...)}
	}
}

// consolidating also allows the small type.
func consolidating(budget string) func(*v1beta1.EFANodePoolSpec) {
	return func(pool *v1beta1.EFANodePoolSpec) {
		only(large, small)(pool)
		pool.Disruption = v1beta1.Disruption{Consolidate: true, IdleAfter: "1s", Budgets: []v1beta1.Budget{{Nodes: budget}}}
	}
}

func (c cluster) liveTypes() map[string]int {
	types := map[string]int{}
	for _, instance := range c.LiveInstances() {
		types[instance.Type.Name]++
	}
	return types
}

func TestConsolidationReadiesCheaperNodesFirstAndSurvivesACrash(t *testing.T) {
	c := start(t, "")
	c.UpdatePool(only(large))
	pods := c.run(deployment("serve", 2, smallPod), 2)
	c.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) {
		consolidating("1")(pool)
		pool.Disruption.Consolidate = false
	})
	c.BuysNoMore(2)

	const startupTaint = "example.com/starting"
	c.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) {
		pool.Disruption.Consolidate, pool.StartupTaints = true, []v1beta1.Taint{{Key: startupTaint, Effect: corev1.TaintEffectPreferNoSchedule}}
	})
	c.WaitForInstances(3)
	c.RestartController()
	c.Consistently(h.Quiet, func() error { return errors.Join(c.untouched(pods...), h.Is("bought", c.Bought(), 3)) })

	c.Eventually(func() error {
		for _, node := range c.Nodes() {
			if i := slices.IndexFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == startupTaint }); i >= 0 {
				node.Spec.Taints = slices.Delete(node.Spec.Taints, i, i+1)
				return errors.Join(c.Client.Update(c.Context(), &node), errors.New("a node was still starting"))
			}
		}
		return h.Is("nodes consolidated", c.Metric("weft_nodes_removed_total", "reason=Underutilized"), 2)
	})
	moved := c.WaitForPods(2, corev1.PodRunning)
	c.WaitForEvent(&pods[0], "Underutilized", "$3.89 an hour down to $1.94")
	c.Consistently(2*h.Quiet, func() error {
		return errors.Join(c.untouched(moved...), h.Is("bought", c.Bought(), 4), h.Is("small nodes", c.liveTypes()[small], 2))
	})
}

func TestConsolidationMergesOntoANodeThatStays(t *testing.T) {
	c := start(t, "")
	c.UpdatePool(only(small))
	half := func(pod *corev1.PodTemplateSpec) {
		h.Needs("cpu=15")(pod)
		h.Selects(v1beta1.LabelPool, "default")(pod)
	}
	for _, name := range []string{"a", "b"} {
		c.run(deployment(name, 1, half), 1)
		c.run(h.Pod("filler-"+name, half), 1)
	}
	c.Delete(h.Pod("filler-a"), h.Pod("filler-b"))
	c.UpdatePool(consolidating("1"))
	c.waitForRemovals("Underutilized", 1)
	c.WaitForPods(2, corev1.PodRunning)
	c.BuysNoMore(2)
	c.Must(h.Is("live instances", len(c.LiveInstances()), 1))
}

func TestConsolidationLeavesGuardedPodsAlone(t *testing.T) {
	c := start(t, "")
	c.UpdatePool(only(large))
	owner := deployment("owner", 1, smallPod)
	owner.Annotations = map[string]string{v1beta1.AnnotationDoNotDisrupt: "true"}
	c.Create(h.Pod("bare", smallPod), owner, deployment("budgeted", 1, smallPod), deployment("free", 1, smallPod),
		deployment("marked", 1, smallPod, h.Annotated(karpenterDoNotDisrupt, "true")))
	c.WaitForPods(5, corev1.PodRunning)
	budget := c.protect("budgeted", 1)
	var guarded []corev1.Pod
	for _, app := range []string{"bare", "owner", "marked", "budgeted"} {
		guarded = append(guarded, c.Pods(h.App(app))...)
	}

	c.UpdatePool(consolidating("100%"))
	c.waitForRemovals("Underutilized", 1)
	c.Consistently(2*h.Quiet, func() error { return errors.Join(c.untouched(guarded...), h.Is("bought", c.Bought(), 6)) })
	c.Delete(budget)
	c.waitForRemovals("Underutilized", 2)
	c.Must(c.untouched(guarded[:3]...))
}

func TestConsolidationIsCalledOffWhenOnlyDearNodesCanBeHad(t *testing.T) {
	c := start(t, `capacity: [{instanceType: c5n.9xlarge, count: 0}]`, "RETRY_AFTER=15s")
	c.UpdatePool(only(large))
	pods := c.run(deployment("serve", 1, smallPod, h.InZone("us-east-1a")), 1)
	id := c.instanceOf(&pods[0])
	c.UpdatePool(consolidating("1"))
	c.waitFor(id, v1beta1.ConditionConsolidating, "CalledOff")
	c.Consistently(h.Quiet, func() error {
		return errors.Join(c.untouched(pods...), c.stays(id), h.Is("bought", c.Bought(), 1))
	})
}
