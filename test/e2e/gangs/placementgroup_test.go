package gangs

import (
	"errors"
	"fmt"
	"testing"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

func TestPlacementGroupPolicy(t *testing.T) {
	const (
		smallGroups = `capacity: [{instanceType: p5.48xlarge, inPlacementGroup: true, count: 1}]`
		atQuota     = `quotas: {placementGroups: 0}`
	)
	tests := map[string]struct {
		policy   v1beta1.PlacementGroupPolicy
		scenario string
		// tries says, for each Fleet call, whether it named a group.
		tries string
		// refusal is the reason for which the gang waits, if it does.
		refusal string
	}{
		"Preferred tries every zone with a group first": {policy: v1beta1.PlacementGroupPreferred, scenario: smallGroups, tries: "[true true false]"},
		"Preferred goes without at the quota":           {policy: v1beta1.PlacementGroupPreferred, scenario: atQuota, tries: "[false]"},
		"Required waits for room in a group":            {v1beta1.PlacementGroupRequired, smallGroups, "[true true]", "InsufficientCapacity"},
		"Required waits at the quota":                   {v1beta1.PlacementGroupRequired, atQuota, "[]", "PlacementGroupQuotaExceeded"},
		"None makes none":                               {policy: v1beta1.PlacementGroupNone, tries: "[false]"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			env := suite.New(t, h.Options{NoController: true, Scenario: test.scenario, ControllerEnv: []string{"RETRY_AFTER=1h"}})
			configure(env, func(pool *v1beta1.EFANodePoolSpec) {
				pool.Gang.PlacementGroup = test.policy
				onlyZones(pool, zoneA, zoneB)
			})
			job := h.Gang("train", 2, h.WholeNode)
			env.Create(job)
			if test.refusal == "" {
				env.Must(h.Is("group", runsTogether(env, "train", 2).group, ""))
			} else {
				env.WaitForEvent(job, test.refusal)
				waitForMetric(env, 2, "weft_pods_waiting", "reason="+test.refusal)
				env.Must(h.Is("instances", env.Bought(), 0))
			}
			tries := []bool{}
			for _, call := range env.Calls("CreateFleet") {
				tries = append(tries, asked(env, call).group != "")
			}
			env.Must(h.Is("tries with a group", fmt.Sprint(tries), test.tries))
			waitForGroups(env, 0)
		})
	}
}

func TestClassOwnGroupIsUsedAndKept(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true, Scenario: `placementGroups: [ours]`, ControllerEnv: []string{"SWEEP_EVERY=500ms"}})
	env.UpdateClass(func(class *v1beta1.EFANodeClassSpec) {
		class.PlacementGroup = &v1beta1.PlacementGroupReference{Name: "ours"}
	})
	configure(env, func(pool *v1beta1.EFANodePoolSpec) { pool.Disruption.IdleAfter = "0s" })
	one, two := h.Gang("one", 2, h.WholeNode), h.Gang("two", 2, h.WholeNode)
	env.Create(one, two)
	at := runsTogether(env, "one", 2)
	env.Must(errors.Join(h.Is("group", at.group, "ours"), h.Is("the second gang's place", runsTogether(env, "two", 2), at)))

	env.Delete(one, two)
	env.WaitUntilEmpty()
	env.Consistently(h.Quiet, func() error {
		return errors.Join(h.Is("groups made", len(env.Calls("CreatePlacementGroup")), 0), h.Is("groups deleted", len(env.Calls("DeletePlacementGroup")), 0))
	})
}
