package provisioner

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/scheduling/planner/quota"
	"github.com/weft-efa/weft/internal/scheduling/report"
	"github.com/weft-efa/weft/internal/scheduling/snapshot"
	"github.com/weft-efa/weft/internal/scheduling/workloads"
	"github.com/weft-efa/weft/internal/util/requeue"
)

// plan makes the round's plan, within what the workloads' records allow.
func (c *Controller) plan(ctx context.Context, view *snapshot.View, tracker *requeue.Tracker) (*workloads.Round, *planner.Plan, error) {
	stored, deleted, err := c.Records.Get(ctx)
	if err != nil {
		return nil, nil, err
	}
	if c.leadingSince.IsZero() {
		c.leadingSince = tracker.Now()
	}
	c.interrupted.Observe(view.Cluster.ManagedNodes, tracker.Now())
	in := workloads.Input{View: view, Records: stored, Deleted: deleted, Refused: c.refused, LeadingSince: c.leadingSince, Tracker: tracker}
	outcomes, plan := c.Workloads.Plan(in, func() *planner.Plan {
		started := c.Clock.Now()
		defer func() { c.Metrics.PlanDuration.Observe(c.Clock.Since(started).Seconds()) }()
		return planAvoiding(view.Snapshot, c.interrupted.Offerings())
	})
	return outcomes, plan, nil
}

// record stores what the round has made of the workloads, and counts it.
func (c *Controller) record(outcomes *workloads.Round, round *report.Round) workloads.Result {
	outcomes.Refused = c.refused
	result := outcomes.Finish(round.Waits())
	c.Records.Set(result.Records, len(outcomes.Deleted))
	// A launch's name marks only one of the workloads that share it. The others find their nodes once their pods are placed.
	if !c.Batch.open() {
		c.Records.SetClaims(round.View.ManagedNodes)
	}
	c.Metrics.Wasted.Add(result.Wasted)
	for reason, nodes := range outcomes.Fruitless {
		c.Metrics.FruitlessNodes.WithLabelValues(reason).Add(float64(nodes))
	}
	for _, wait := range outcomes.GangWaits {
		c.Metrics.GangWait.Observe(wait.Seconds())
	}
	return result
}

// planAvoiding makes a plan without each of the offerings, unless that would leave more pods waiting or remove more nodes.
func planAvoiding(snapshot planner.Snapshot, offerings []quota.Exclusion) *planner.Plan {
	plan := planner.Make(&snapshot)
	for untried := slices.Clone(offerings); ; {
		i := slices.IndexFunc(untried, func(offering quota.Exclusion) bool { return launchesFrom(plan, offering) })
		if i < 0 {
			return plan
		}
		without := snapshot
		without.Exclusions = append(slices.Clip(snapshot.Exclusions), untried[i])
		if other := planner.Make(&without); setbacks(other) <= setbacks(plan) {
			snapshot, plan = without, other
		}
		untried = slices.Delete(untried, i, i+1)
	}
}

func launchesFrom(plan *planner.Plan, offering quota.Exclusion) bool {
	return slices.ContainsFunc(plan.Launches, func(l planner.Launch) bool {
		return l.Model.Type.Name == offering.InstanceType && l.Offering.Zone == offering.Zone && l.Offering.CapacityType == offering.CapacityType
	})
}

// setbacks counts the pods, fixed groups and spares that a plan leaves waiting, and the nodes that it gives up.
func setbacks(plan *planner.Plan) int {
	n := len(plan.Short) + len(plan.Removals)
	n += lo.CountBy(plan.Gangs, func(g planner.GangOutcome) bool { return g.SparesShort.Code != "" })
	for _, unplaced := range plan.Unplaced {
		n += unplaced.Count()
	}
	return n
}
