package planner

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/scheduling/planner/affinity"
	"github.com/weft-efa/weft/internal/scheduling/planner/bitset"
	"github.com/weft-efa/weft/internal/scheduling/planner/quota"
	"github.com/weft-efa/weft/internal/scheduling/planner/resources"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
)

// podPlacer places loose pods, given what could be launched when it was made.
type podPlacer struct {
	*cluster
	sets []*podSetState
	// available are the offerings of which at least one more node can be launched. shortages are the others.
	available bitset.Set
	shortages []quota.Shortage
	// reuseAtAnyPrice uses idle nodes even where new ones would be far cheaper.
	reuseAtAnyPrice bool
	// prices has, for a set, the lowest price of a new node by the number of its pods that fit on the node.
	prices map[*podSetState]map[int]float64
	// bestZones has, for a set, the zones in which its new nodes rank first.
	bestZones map[*podSetState][]string
}

func newPodPlacer(c *cluster, sets []*podSetState) *podPlacer {
	p := &podPlacer{cluster: c, sets: sets, available: bitset.New(c.offerings.Len())}
	for _, ps := range sets {
		p.available.Merge(ps.fit.Launchable())
	}
	p.refreshAvailable()
	return p
}

// refreshAvailable drops the offerings that have run out.
func (p *podPlacer) refreshAvailable() {
	p.prices, p.bestZones = map[*podSetState]map[int]float64{}, map[*podSetState][]string{}
	p.available = p.available.Where(func(i int) bool {
		_, headroom := p.looseHeadroom(p.offerings.At(i))
		if headroom.Nodes == 0 {
			p.shortages = append(p.shortages, quota.Shortage{Offering: p.offerings.At(i), Needed: 1, Headroom: headroom})
		}
		return headroom.Nodes > 0
	})
	for _, ps := range p.sets {
		ps.constraints.SetLaunchable(func(key string) []string { return p.offerings.Labels.Domains(key, p.availableTo(ps)) })
	}
}

func (p *podPlacer) availableTo(ps *podSetState) bitset.Set {
	return ps.fit.Launchable().And(p.available)
}

// hostsWithRoom returns the hosts that loose pods may use: the soonest ready first, and of those the ones in use anyway.
func (p *podPlacer) hostsWithRoom() []*host {
	hosts := slices.DeleteFunc(p.allHosts(), func(h *host) bool { return !h.openToLoose() })
	slices.SortStableFunc(hosts, betterRoom)
	return hosts
}

func betterRoom(a, b *host) int {
	return cmp.Or(readyFirst(a, b), falseFirst(!a.paidFor(), !b.paidFor()), cmp.Compare(a.price, b.price))
}

// equallyGood cuts a list of hosts wherever two neighbors differ by more than their zone.
func equallyGood(hosts []*host) (runs [][]*host) {
	first := 0
	for i := range hosts {
		if i+1 == len(hosts) || betterRoom(hosts[i], hosts[i+1]) != 0 {
			runs, first = append(runs, hosts[first:i+1]), i+1
		}
	}
	return runs
}

// fillNearestHosts gives each set what room some hosts have in the zone of its neighbors. The sets are in order of
// priority, so it stops at the first that is left waiting: no later set may take room that this one could use.
func (p *podPlacer) fillNearestHosts(hosts []*host, sets []*podSetState) {
	byZone := lo.GroupBy(hosts, func(h *host) string { return h.at.Zone() })
	if len(byZone) < 2 {
		return
	}
	zones := slices.Sorted(maps.Keys(byZone))
	for i, ps := range sets {
		if i > 0 && sets[i-1].waits() && slices.ContainsFunc(hosts, func(h *host) bool { return sets[i-1].space(h) > 0 }) {
			return
		}
		for _, h := range byZone[ps.nearestZone(zones)] {
			if ps.waits() {
				p.fillHost(h, sets[i:i+1])
			}
		}
	}
}

func (p *podPlacer) useFreeRoom(sets []*podSetState, hosts []*host) {
	if len(hosts) == 0 {
		return
	}
	sets = stillWaiting(sets)
	slices.SortStableFunc(sets, func(a, b *podSetState) int { return cmp.Or(cmp.Compare(b.Priority, a.Priority), largestFirst(a, b)) })
	for len(sets) > 0 {
		before := waiting(sets)
		for _, alike := range equallyGood(hosts) {
			p.fillNearestHosts(alike, sets)
			for _, h := range alike {
				if p.fillHost(h, sets) {
					sets = slices.DeleteFunc(sets, func(ps *podSetState) bool { return !ps.waits() })
				}
			}
		}
		sets = stillWaiting(sets)
		if waiting(sets) == before {
			return
		}
		// Only for pods with constraints can one placement open the way for another.
		sets = slices.DeleteFunc(sets, func(ps *podSetState) bool { return len(ps.constraints.Constraints) == 0 })
	}
}

// fillHost puts what fits on the host, unless it is an idle node that costs far more than new ones for those pods, or
// would part them from their neighbors.
func (p *podPlacer) fillHost(h *host, sets []*podSetState) bool {
	worthwhile, worth := p.reuseAtAnyPrice || h.paidFor(), 0.0
	merelyIdle := !worthwhile
	return p.journal.Try(func() bool {
		placed := false
		for _, ps := range sets {
			if !ps.mayMoveTo(h) {
				continue
			}
			if n := ps.room(h, affinity.InOrder); n > 0 && (!merelyIdle || ps.prepaid(h) || !p.leavesNeighbors(ps, h)) {
				ps.place(h, n, "")
				if placed, worthwhile = true, worthwhile || ps.prepaid(h); !worthwhile {
					worth += p.replacementCost(ps, n)
				}
			}
		}
		return placed && (worthwhile || h.price <= worth*reuseMargin)
	})
}

// replacementCost is what new nodes for n of the set's pods would cost, and infinite if none can be launched.
func (p *podPlacer) replacementCost(ps *podSetState, n int) float64 {
	prices, ok := p.prices[ps]
	if !ok {
		prices = map[int]float64{}
		for i := range p.availableTo(ps).All() {
			o := p.offerings.At(i)
			each := max(min(ps.fit.PerNode(p.offerings.EmptyNode(o)), ps.constraints.MaxPerNode()), 1)
			if price, ok := prices[each]; !ok || o.RankedPrice() < price {
				prices[each] = o.RankedPrice()
			}
		}
		p.prices[ps] = prices
	}
	cost := math.Inf(1)
	for each, price := range prices {
		cost = min(cost, price*float64(resources.DivideUp(n, each)))
	}
	return cost
}

// explain says why the placer found no room for a set.
func (p *podPlacer) explain(ps *podSetState) reasons.Reason {
	allowed := ps.fit.Launchable()
	if allowed.Empty() {
		return ps.fit.Mismatch()
	}
	var last *affinity.Constraint
	for c := range ps.constraints.Enforced(affinity.InOrder) {
		if last, allowed = c, allowed.And(c.Admitting(p.offerings.Labels)); allowed.Empty() {
			break
		}
	}
	if shortages := where(p.shortages, func(s quota.Shortage) bool { return allowed.Has(s.Offering.Index) }); len(shortages) > 0 {
		return p.quotas.Explain(ps.fit, shortages)
	}
	return affinity.Explain(last, p.offerings.Labels)
}
