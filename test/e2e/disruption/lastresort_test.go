package disruption

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

// These tests have the API server refuse Weft's writes to its own objects.

func impatient(pool *v1beta1.EFANodePoolSpec) {
	pool.Timeouts.Bind, pool.Disruption.IdleAfter = "1s", "1s"
}

func TestInstancesGoAndNoneFollowWhileTheirRecordsCannotBeWritten(t *testing.T) {
	for name, writes := range map[string]h.Writes{
		"the launch's answer": h.Updates("efalaunches/status").If("has(object.status) && has(object.status.instanceIDs)"),
		"new claims":          h.Creates("efanodeclaims"),
		"a claim's status":    h.Updates("efanodeclaims/status"),
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, "", "SWEEP_EVERY=500ms")
			c.UpdatePool(impatient)
			denial := c.Deny(writes)
			job := gang("train", 2)
			c.Create(job)
			c.WaitForEvent(job, "WriteRefused", h.DenialMessage)
			c.WaitForInstances(0)
			c.BuysNoMore(2)
			c.Must(h.Is("Fleet calls", len(c.Calls("CreateFleet")), 1))

			c.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts.Bind = "" })
			denial.Lift()
			c.WaitForPods(2, corev1.PodRunning)
			c.WaitForInstances(2)
		})
	}
}

func TestGangWhoseBookingsCannotBeOpenedIsNotBoughtInALoop(t *testing.T) {
	c := start(t, "", "RETRY_AFTER=200ms")
	c.UpdatePool(impatient)
	c.Deny(h.Updates("efanodeclaims").If("object.spec != oldObject.spec"))
	c.Create(gang("train", 2))
	c.Eventually(func() error {
		return errors.Join(h.Is("bought", c.Bought(), 4), h.Is("live", len(c.LiveInstances()), 0))
	})
	c.Consistently(2*h.Quiet, func() error { return h.Is("bought", c.Bought(), 4) })
}

func TestClaimThatCannotBeRemovedCountsForNothing(t *testing.T) {
	for name, writes := range map[string]h.Writes{
		"deletion":  h.Deletes("efanodeclaims"),
		"finalizer": h.Updates("efanodeclaims").If("!has(object.metadata.finalizers)"),
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, "")
			id := c.idleNode("first")
			denial := c.Deny(writes)
			c.UpdatePool(impatient)
			c.waitFor(id, v1beta1.ConditionReady, "Terminated")
			c.waitUntilPoolIsEmpty()
			c.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Limits.Nodes, pool.Timeouts.Bind = new(int32(1)), "" })
			c.run(h.Pod("second", h.WholeNode), 1)
			denial.Lift()
			c.waitUntilGone(id)
		})
	}
}

func TestLastResortSparesWorkFixedGroupsAndKeptNodes(t *testing.T) {
	c := start(t, "")
	fixed := &v1beta1.EFANodePool{ObjectMeta: named("fixed"), Spec: v1beta1.EFANodePoolSpec{
		NodeClassRef: v1beta1.NodeClassReference{Name: "default"}, Replicas: new(int32(1)),
		Requirements: []v1beta1.Requirement{requirement(corev1.LabelInstanceTypeStable, "c5n.18xlarge")},
	}}
	impatient(&fixed.Spec)
	c.Create(fixed)
	pods := c.run(deployment("work", 3, h.WholeNode), 3)
	c.Eventually(func() error { return errors.Join(c.Get(fixed), h.Is("ready nodes", fixed.Status.ReadyNodes, 1)) })
	c.annotate(c.NodeOf(&pods[1]), v1beta1.AnnotationKeepOut, "true")
	empty := c.instanceOf(&pods[2])
	c.Kubectl("delete", "deployment", "work", "--cascade=orphan")
	c.Kubectl("delete", "replicasets", "--all", "--cascade=orphan")

	c.Deny(h.Updates("efanodeclaims/status"))
	c.UpdatePool(impatient)
	c.Delete(&pods[1], &pods[2])
	// Weft now has something to write to each claim.
	claims := c.Claims()
	for i := range claims {
		c.Delete(&claims[i])
	}
	for i := range claims {
		c.WaitForEvent(&claims[i], "WriteRefused", h.DenialMessage)
	}
	c.Eventually(func() error { return h.Is("the empty node is live", c.instance(empty).Live(), false) })
	c.Consistently(2*h.Quiet, func() error {
		errs := []error{c.untouched(pods[0])}
		for _, other := range claims {
			errs = append(errs, h.Is(other.Name+" is live", c.instance(other.Name).Live(), other.Name != empty))
		}
		return errors.Join(errs...)
	})
}

func TestLastResortEndsAFixedGroupsInstanceThatNeverJoins(t *testing.T) {
	c := start(t, `faults: [{node: never-joins}]`)
	c.Deny(h.Creates("efanodeclaims"))
	fixed := &v1beta1.EFANodePool{ObjectMeta: named("fixed"), Spec: v1beta1.EFANodePoolSpec{
		NodeClassRef: v1beta1.NodeClassReference{Name: "default"}, Replicas: new(int32(1)),
		Requirements: []v1beta1.Requirement{requirement(corev1.LabelInstanceTypeStable, "c5n.18xlarge")},
	}}
	fixed.Spec.Timeouts.Join = "2s"
	c.Create(fixed)
	c.WaitForEvent(fixed, "TerminatedAsLastResort", h.DenialMessage)
	c.WaitForInstances(0)
	c.BuysNoMore(1)
}

func TestRefusedRollbackHoldsUpOnlyItsOwnGang(t *testing.T) {
	c := start(t, "")
	small := h.Gang("train", 2, h.WholeNode)
	zone := c.ZonesOf(c.run(small, 2))[0]
	first := c.LiveInstances()
	c.Delete(small)
	c.Eventually(func() error { return h.Is("pods", len(c.Pods()), 0) })

	c.Deny(h.Updates("efanodeclaims/status").If("object.status.conditions.exists(c, c.reason == 'Rollback')"))
	c.SetScenario(`capacity: [{instanceType: ` + h.P5 + `, zone: ` + zone + `, count: 2}]`)
	large := h.Gang("train", 3, h.WholeNode)
	c.Create(large)
	c.WaitForEvent(large, "RollbackRefused", h.DenialMessage)
	c.run(h.Pod("other", h.Needs("vpc.amazonaws.com/efa=1"), h.OnType("c5n.18xlarge")), 1)
	c.Must(h.Is("bought", c.Bought(), 3))

	c.UpdatePool(impatient)
	for _, instance := range first {
		c.waitUntilGone(instance.ID)
	}
}
