package plan

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/catalog/data"
	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/scheduling/planner/offerings"
	"github.com/weft-efa/weft/internal/scheduling/planner/resources"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

const (
	// The one built-in type that is sold only in Capacity Blocks, and the larger of its two UltraServers.
	ultraServerType, ultraServerName, ultraServerSlots = "p6e-gb200.36xlarge", "u-p6e-gb200x72", 18
	// mostAssumedBlocks bounds the search, at some 14,000 GPUs.
	mostAssumedBlocks = 200
)

// plan assumes UltraServers offline, where no reservation is known, if some pods can run on nothing else.
func (e *estimate) plan() *planner.Plan {
	plan := planner.Make(&e.snapshot)
	if e.live || len(plan.Unplaced) == 0 {
		return plan
	}
	shapes := lo.Map(plan.Unplaced, func(u planner.Unplaced, _ int) *demand.Shape { return &u.Set.Shape })
	index := offerings.NewIndex(offerings.Input{Pools: e.poolsWithBlocks(1), Daemons: e.snapshot.Daemons, Dimensions: resources.NewDimensions(shapes)})
	var onlyThere []planner.Unplaced
	for i := range plan.Unplaced {
		u := &plan.Unplaced[i]
		switch fit := index.Fit(&u.Set.Shape); {
		case fit.Feasible.Empty() && !u.Set.Companion:
			// A pod that not even an UltraServer suits must not be told to buy one.
			u.Reason = fit.Mismatch()
		case !fit.Feasible.Empty() && fit.Feasible.Without(index.OfType(ultraServerType)).Empty():
			onlyThere = append(onlyThere, *u)
		}
	}
	if len(onlyThere) == 0 {
		return plan
	}
	// A gang may want one to itself.
	gangs := lo.UniqMap(onlyThere, func(u planner.Unplaced, _ int) *demand.Gang { return u.Gang })
	pods := lo.SumBy(onlyThere, func(u planner.Unplaced) int { return u.Count() })
	e.snapshot.Pools = e.poolsWithBlocks(min(len(gangs)+resources.DivideUp(pods, ultraServerSlots), mostAssumedBlocks))
	plan = planner.Make(&e.snapshot)
	used := lo.Uniq(lo.FilterMap(plan.Launches, func(l planner.Launch, _ int) (string, bool) {
		return l.Offering.UltraServerID, l.Offering.UltraServerID != ""
	}))
	e.note("%s is sold only in Capacity Blocks, which you buy in advance and select in the class's spec.capacityReservationSelectorTerms. "+
		"This plan assumes blocks of %s (%d nodes each), and uses %d; their zone is the one that you buy them in",
		ultraServerType, ultraServerName, ultraServerSlots, len(used))
	return plan
}

func (e *estimate) poolsWithBlocks(count int) []offerings.Pool {
	blocks := make([]v1beta1.CapacityReservation, count)
	for i := range blocks {
		blocks[i] = v1beta1.CapacityReservation{
			ID: fmt.Sprintf("assumed-%03d", i+1), ReservationType: v1beta1.ReservationCapacityBlock, InstanceType: ultraServerType,
			AvailabilityZone: data.Zones()[0].Name, State: "active", TotalSlots: ultraServerSlots, FreeSlots: ultraServerSlots,
		}
	}
	pools := slices.Clone(e.snapshot.Pools)
	for i := range pools {
		pools[i].Options = model.Build(model.Input{Class: pools[i].Options.Class, Types: catalog.Embedded(), Offline: true, Assumed: blocks})
	}
	return pools
}
