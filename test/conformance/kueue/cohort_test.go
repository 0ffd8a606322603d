//go:build conformance

package kueue

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

// The settings are those of docs/kueue.md: two teams have four nodes each of a pool of eight.
func TestATeamBorrowsFromItsCohortAndGivesBack(t *testing.T) {
	env := start(t, h.Options{})
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) {
		pool.Limits.Nodes, pool.Queue.Preemption = new(int32(8)), "Never"
	})
	apply(env, "admission-check.yaml")
	// Both queues name the flavor p5, so the second copy of the example makes one that is not used.
	for team, flavor := range map[string]string{"a": "p5", "b": "unused"} {
		apply(env, "queue.yaml", "metadata:\n  name: p5", "metadata:\n  name: "+flavor, "training", team, "nominalQuota: 64", "nominalQuota: 32",
			"nominalQuota: 256", "nominalQuota: 128", "namespaceSelector: {}", `namespaceSelector: {}
  cohortName: reservation
  preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}`)
	}
	submit := func(job, team string) {
		apply(env, "job.yaml", "name: train\n", "name: "+job+"\n", "queue-name: training", "queue-name: "+team)
		env.WaitForPods(4, corev1.PodRunning, podsOf(job))
	}
	submit("own", "a")
	submit("borrowing", "a")
	submit("lender", "b")
	env.WaitForPods(4, corev1.PodRunning, podsOf("own"))
	env.WaitForPods(0, corev1.PodRunning, podsOf("borrowing"))
	env.BuysNoMore(8)
}
