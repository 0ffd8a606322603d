package gangs

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/sandbox/awssim"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

// outwait ends the wait for a gang's one bad node. The deadlines are short only until a Fleet call follows, whose
// reply the test must hold back, so no healthy node can miss them.
func outwait(env *h.Env) {
	calls := len(env.Calls("CreateFleet"))
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts = v1beta1.Timeouts{Join: "3s", Devices: "3s"} })
	env.Eventually(func() error { return h.Is("Fleet was called again", len(env.Calls("CreateFleet")) > calls, true) })
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts = v1beta1.Timeouts{} })
}

func TestMemberThatIsNeverReadyIsReplacedInPlace(t *testing.T) {
	for _, fault := range []string{"never-joins", "missing-efa"} {
		t.Run(fault, func(t *testing.T) {
			env := suite.New(t, h.Options{Scenario: fmt.Sprintf(`faults: [{node: %s, times: 1}]`, fault)})
			job := h.Gang("train", 3, h.WholeNode)
			env.Create(job)
			waitForClaims(env, 2, v1beta1.ConditionReady)
			first := placeOf(env.LiveInstances()[0])

			env.SetScenario(holdFleet)
			outwait(env)
			env.WaitForEvent(job, "NeverReady")
			env.Must(noneBound(env))
			env.SetScenario("{}")
			env.Cloud.ReleaseReplies()
			env.Must(errors.Join(h.Is("place", runsTogether(env, "train", 3), first), h.Is("instances", env.Bought(), 4)))
			env.WaitForInstances(3)
		})
	}
}

func TestGangThatCannotBeCompletedBeforeItRunsGivesAllBack(t *testing.T) {
	env := suite.New(t, h.Options{Scenario: `faults: [{node: never-joins, times: 1}]`})
	job := h.Gang("train", 3, h.WholeNode, h.InZone(zoneB))
	env.Create(job)
	waitForClaims(env, 2, v1beta1.ConditionReady)

	env.SetScenario(`capacity: [{instanceType: p5.48xlarge, count: 0}]`)
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts.Join = "1s" })
	env.WaitForEvent(job, "GangReleased", "cannot be completed in "+zoneB)
	env.WaitUntilEmpty()
	waitForGroups(env, 0)
	waitForMetric(env, 1, "weft_gang_rollbacks_total", "reason=Rollback")
	env.Must(noneBound(env))
}

func TestDeadMemberIsReplacedInItsZoneAndGroup(t *testing.T) {
	env := suite.New(t, h.Options{})
	set := statefulSet("train", 3, h.WholeNode)
	env.Create(set)
	first, pods := runsTogether(env, "train", 3), env.Pods()

	kill := func(pod *corev1.Pod) awssim.Instance {
		bought := env.Bought()
		env.Must(env.Cloud.Inject(awssim.Terminate, instanceOf(env, pod).ID, 0))
		env.Eventually(func() error {
			instances, now := env.Cloud.Instances(), pod.DeepCopy()
			return errors.Join(h.Is("instances", len(instances), bought+1), env.Get(now),
				h.Is("node", now.Spec.NodeName, instances[len(instances)-1].PrivateDNSName))
		})
		return env.Cloud.Instances()[bought]
	}
	env.Must(h.Is("the replacement's place", placeOf(kill(&pods[0])), first))
	boughtOnly(env, 4, 2)

	t.Log("with no room in the group, a replacement leaves it, but not the zone")
	env.SetScenario(`capacity: [{instanceType: p5.48xlarge, inPlacementGroup: true, count: 2}]`)
	env.Must(h.Is("the replacement's place", placeOf(kill(&pods[1])), place{zone: first.zone}))
	samePods(env, pods[2:])
}

func TestGrowingGangStaysInItsZone(t *testing.T) {
	env := suite.New(t, h.Options{Scenario: `capacity: [{instanceType: p5.48xlarge, count: 3}]`})
	set := statefulSet("train", 2, h.WholeNode)
	env.Create(set)
	first := runsTogether(env, "train", 2)
	env.Update(set, func() { set.Spec.Replicas = new(int32(3)) })
	env.Must(h.Is("place", runsTogether(env, "train", 3), first))

	t.Log("even when only other zones have room")
	env.Update(set, func() { set.Spec.Replicas = new(int32(4)) })
	env.WaitForEvent(set, "GangDegraded")
	env.BuysNoMore(3)
}

func TestRunningGangKeepsItsNodesWhenOneCannotBeReplaced(t *testing.T) {
	const size, patience = 64, 5 * time.Minute
	env := suite.New(t, h.Options{ControllerEnv: []string{"RETRY_AFTER=2s"}})
	set := statefulSet("train", size, h.WholeNode)
	env.Create(set)
	allRun := func() error {
		return errors.Join(env.Get(set), h.Is("ready pods", set.Status.ReadyReplicas, size), h.Is("instances", len(env.LiveInstances()), size))
	}
	env.EventuallyWithin(patience, allRun)
	first, pods := runsTogether(env, "train", size), env.Pods()

	env.SetScenario(`capacity: [{instanceType: p5.48xlarge, count: 0}]`)
	env.Must(env.Cloud.Inject(awssim.Terminate, instanceOf(env, &pods[0]).ID, 0))
	env.WaitForEvent(set, "GangDegraded", "capacity")
	waitForMetric(env, 1, "weft_gangs", "state=Degraded")
	env.Eventually(func() error { return h.Is("Weft has retried", len(env.Calls("CreateFleet")) > 3, true) })
	env.Must(h.Is("instances", len(env.LiveInstances()), size-1))

	env.SetScenario("{}")
	env.EventuallyWithin(patience, allRun)
	for _, call := range env.Calls("CreateFleet") {
		env.Must(h.Is("zone asked for", asked(env, call).zone, first.zone))
	}
	env.Must(h.Is("instances", env.Bought(), size+1))
	samePods(env, pods[1:])
}
