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

const threeInEachZone = `{throttle: false, capacity: [{instanceType: p5.48xlarge, count: 3}]}`

func TestGangThatFitsInNoZoneHoldsNothingAndBacksOff(t *testing.T) {
	env := suite.New(t, h.Options{Scenario: threeInEachZone, ControllerEnv: []string{"RETRY_AFTER=1s"}})
	job := h.Gang("train", 4, h.WholeNode)
	env.Create(job)
	env.WaitForEvent(job, "InsufficientCapacity", "4 x "+h.P5)

	var tries []time.Time
	env.Eventually(func() error {
		tries = nil
		for _, call := range env.Calls("CreateFleet") {
			if at := asked(env, call); at.zone == zoneA && at.group != "" {
				tries = append(tries, call.Time)
			}
		}
		return h.Is("the first zone was tried three times", len(tries) >= 3, true)
	})
	for i, least := range []time.Duration{time.Second, 2 * time.Second} {
		if gap := tries[i+1].Sub(tries[i]); gap < least {
			t.Errorf("retry %d came after %s, want at least %s", i+1, gap, least)
		}
	}
	env.Must(h.Is("instances", env.Bought(), 0))

	env.SetScenario("throttle: false")
	runsTogether(env, "train", 4)
	env.Must(h.Is("instances", env.Bought(), 4))
}

func TestGangMovesWholeToTheZoneThatHasRoom(t *testing.T) {
	env := suite.New(t, h.Options{
		Scenario: `capacity: [{instanceType: p5.48xlarge, count: 3}, {instanceType: p5.48xlarge, zone: us-east-1d, count: 4}]`,
	})
	env.Create(h.Gang("train", 4, h.WholeNode))
	at := runsTogether(env, "train", 4)
	env.Must(errors.Join(h.Is("zone", at.zone, zoneD), h.Is("in a group", at.group != "", true), h.Is("instances", env.Bought(), 4)))
	for _, call := range env.Calls("CreateFleet") {
		env.Must(errors.Join(h.Is("minimum", param(call, ".MinTargetCapacity"), "4"), h.Is("one zone", param(call, ".SingleAvailabilityZone"), "true"),
			h.Is("one type", param(call, ".SingleInstanceType"), "true")))
	}
	t.Log("the groups of the refused launches go")
	waitForGroups(env, 1)
}

func TestGangMovesWholeToTheNextType(t *testing.T) {
	env := suite.New(t, h.Options{Scenario: `{throttle: false, capacity: [{instanceType: p4d.24xlarge, count: 1}]}`})
	env.Create(h.Gang("train", 2, h.Needs("nvidia.com/gpu=8", "vpc.amazonaws.com/efa=4"), h.Selects(v1beta1.LabelInstanceGPUName, "a100")))
	runsTogether(env, "train", 2)
	for _, instance := range env.Cloud.Instances() {
		env.Must(h.Is("type", instance.Type.Name, "p4de.24xlarge"))
	}
}

func TestRefusedGangDoesNotStopASmallerOne(t *testing.T) {
	env := suite.New(t, h.Options{Scenario: threeInEachZone, ControllerEnv: []string{"RETRY_AFTER=1h"}})
	large := h.Pod("large", h.WholeNode, memberOf("large", 64))
	env.Create(large)
	const everyZoneWithAndWithoutAGroup = 12
	waitForMetric(env, everyZoneWithAndWithoutAGroup, "weft_launches_total", "outcome=InsufficientCapacity")
	env.WaitForEvent(large, "InsufficientCapacity", "64 x "+h.P5)
	waitForMetric(env, 1, "weft_gangs", "state=Waiting")

	env.Create(h.Gang("small", 2, h.WholeNode))
	runsTogether(env, "small", 2)
	env.Must(errors.Join(h.Is("instances", env.Bought(), 2), h.Is("Fleet calls", len(env.Calls("CreateFleet")), everyZoneWithAndWithoutAGroup+1)))
}

func TestShapeThatIsRefusedRollsBackTheOthers(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true, Scenario: `capacity: [{instanceType: p4d.24xlarge, zone: us-east-1a, count: 1}]`})
	shapes := map[string][]h.PodOption{
		"actor":   {h.WholeNode},
		"learner": {h.Needs("nvidia.com/gpu=8", "vpc.amazonaws.com/efa=4"), h.OnType("p4d.24xlarge")},
	}
	for name, shape := range shapes {
		for i := range 2 {
			env.Create(h.Pod(fmt.Sprint(name, i), append(shape, memberOf("mixed", 4), labelled("app", "mixed"))...))
		}
	}
	waitUntilUnschedulable(env, 4)
	configure(env, func(pool *v1beta1.EFANodePoolSpec) { onlyZones(pool, zoneA, zoneB) })

	env.Must(h.Is("zone", runsTogether(env, "mixed", 4).zone, zoneB))
	env.WaitForInstances(4)
	rolledBack := countOf(env.Cloud.Instances(), func(i awssim.Instance) bool { return i.Zone == zoneA && i.Type.Name == h.P5 })
	env.Must(errors.Join(h.Is("instances rolled back", rolledBack, 2), h.Is("instances", env.Bought(), 6)))
	waitForMetric(env, 1, "weft_gang_rollbacks_total", "reason=Rollback")
	waitForGroups(env, 1)
}

func TestMembersConstraintsAreIntersected(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true})
	inZones := func(zones ...string) h.PodOption {
		return func(pod *corev1.PodTemplateSpec) {
			pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: zoneIn(zones...)}}
		}
	}
	env.Create(h.Pod("early", h.WholeNode, memberOf("pair", 2), labelled("app", "pair"), inZones(zoneA, zoneC)),
		h.Pod("late", h.WholeNode, memberOf("pair", 2), labelled("app", "pair"), inZones(zoneB, zoneC)))
	waitUntilUnschedulable(env, 2)
	env.StartController()
	env.Must(errors.Join(h.Is("zone", runsTogether(env, "pair", 2).zone, zoneC), h.Is("instances", env.Bought(), 2)))
}

func zoneIn(zones ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
		{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: zones},
	}}}}
}
