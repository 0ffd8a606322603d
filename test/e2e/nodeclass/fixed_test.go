package nodeclass

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/sandbox/awssim"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

// addFixedGroup creates the pool "fixed". Its nodes would be reclaimed at once if they counted as idle.
func addFixedGroup(env *h.Env, replicas int, more string) *v1beta1.EFANodePool {
	env.CreateYAML(fmt.Sprintf(`
apiVersion: weft.sh/v1beta1
kind: EFANodePool
metadata: {name: fixed}
spec:
  nodeClassRef: {name: default}
  replicas: %d
  requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [p5.48xlarge]}]
  disruption: {idleAfter: 0s}
  %s
`, replicas, more))
	pool := &v1beta1.EFANodePool{ObjectMeta: metav1.ObjectMeta{Name: "fixed"}}
	env.Must(env.Get(pool))
	return pool
}

// waitForGroup waits until the pool has exactly count nodes, all ready, and requires them to be together.
func waitForGroup(env *h.Env, pool *v1beta1.EFANodePool, count int) []awssim.Instance {
	var instances []awssim.Instance
	env.Eventually(func() error {
		instances = slices.DeleteFunc(env.LiveInstances(), func(i awssim.Instance) bool { return i.Tags[v1beta1.TagPool] != pool.Name })
		return errors.Join(env.Get(pool), h.Is("instances", len(instances), count),
			h.Is("status.nodes", int(pool.Status.Nodes), count), h.Is("status.readyNodes", int(pool.Status.ReadyNodes), count))
	})
	for _, instance := range instances {
		env.Must(errors.Join(h.Is("zone", instance.Zone, instances[0].Zone), h.Is("is in a group", instance.PlacementGroup != "", true),
			h.Is("placement group", instance.PlacementGroup, instances[0].PlacementGroup), h.Is("EFAs", instance.EFAs, 32)))
	}
	return instances
}

func scale(env *h.Env, replicas int) {
	env.Kubectl("scale", "efanodepool", "fixed", fmt.Sprint("--replicas=", replicas))
}

func TestFixedGroupKeepsItsCount(t *testing.T) {
	env := start(t, `capacity: [{instanceType: p5.48xlarge, count: 1}, {instanceType: p5.48xlarge, zone: us-east-1c, count: 8}]`)
	pool := addFixedGroup(env, 2, "")
	first := waitForGroup(env, pool, 2)[0]
	env.Must(h.Is("zone", first.Zone, "us-east-1c"))
	env.BuysNoMore(2)

	t.Log("it grows in place, even after a restart and with room elsewhere")
	env.SetScenario("")
	env.RestartController()
	scale(env, 4)
	env.Must(h.Is("the oldest instance", waitForGroup(env, pool, 4)[0].ID, first.ID))

	t.Log("a lost node is replaced in place")
	env.Must(env.Cloud.Inject(awssim.Terminate, first.ID, 0))
	env.Eventually(func() error { return h.Is("instances ever launched", env.Bought(), 5) })
	env.Must(h.Is("placement group", waitForGroup(env, pool, 4)[0].PlacementGroup, first.PlacementGroup))

	t.Log("it shrinks by idle nodes, and a busy one stays until its work ends")
	pods := []*corev1.Pod{podIn("fixed", "a", h.P5), podIn("fixed", "b", h.P5)}
	env.Create(pods[0], pods[1])
	busy := []string{machineOf(env, pods[0]).ID, machineOf(env, pods[1]).ID}
	scale(env, 1)
	for _, instance := range waitForGroup(env, pool, 2) {
		env.Must(h.Is(instance.ID+" is busy", slices.Contains(busy, instance.ID), true))
	}
	env.Delete(pods[0])
	env.WaitForInstances(1)
	env.Must(h.Is("the last instance", waitForGroup(env, pool, 1)[0].ID, busy[1]))

	env.Delete(pods[1])
	scale(env, 0)
	env.WaitUntilEmpty()
	env.Eventually(func() error { return h.Is("placement groups", len(env.Cloud.PlacementGroups()), 0) })
	env.Must(h.Is("instances ever launched", env.Bought(), 5))
}

func TestWorkUsesAFixedGroupBeforeNewNodes(t *testing.T) {
	for name, more := range map[string]string{"open": "", "held": "gang: {hold: true}"} {
		t.Run(name, func(t *testing.T) {
			env := start(t, "")
			pool := addFixedGroup(env, 3, more)
			waitForGroup(env, pool, 3)

			job := h.Gang("train", 2, h.WholeNode)
			env.Create(job, h.Pod("loose", h.WholeNode))
			env.WaitForPods(3, corev1.PodRunning)

			t.Log("pods do not make the group grow")
			extra := h.Pod("extra", h.WholeNode, h.Selects(v1beta1.LabelPool, "fixed"))
			env.Create(extra)
			env.WaitForEvent(extra, "FixedGroupFull", "spec.replicas")
			env.Delete(job)
			machineOf(env, extra)
			waitForGroup(env, pool, 3)
			env.BuysNoMore(3)
		})
	}
}

func TestGangWaitsForAFixedGroupThatIsStillBooting(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true})
	addFixedGroup(env, 2, "")
	env.Create(h.Gang("train", 2, h.WholeNode))
	env.WaitForPods(2, corev1.PodPending)
	env.StartController()
	env.WaitForPods(2, corev1.PodRunning)
	env.BuysNoMore(2)
}

func TestFixedGroupWithoutCapacitySaysSoAndStaysInItsZone(t *testing.T) {
	env := suite.New(t, h.Options{Scenario: `capacity: [{instanceType: p5.48xlarge, count: 2}]`, ControllerEnv: []string{"RETRY_AFTER=1s"}})
	pool := addFixedGroup(env, 2, "gang: {placementGroup: Required}")
	zone := waitForGroup(env, pool, 2)[0].Zone
	scale(env, 3)
	event := env.WaitForEvent(pool, "cannot reach its count", zone)
	env.Must(errors.Join(h.Is("the event names the type", strings.Contains(event.Message, h.P5), true), h.Is("instances", env.Bought(), 2)))

	env.SetScenario("")
	waitForGroup(env, pool, 3)
}
