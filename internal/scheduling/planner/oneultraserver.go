package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/scheduling/planner/affinity"
	"github.com/weft-efa/weft/internal/scheduling/planner/journal"
	"github.com/weft-efa/weft/internal/scheduling/planner/offerings"
	"github.com/weft-efa/weft/internal/scheduling/planner/quota"
	"github.com/weft-efa/weft/internal/scheduling/planner/selector"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
)

// overUltraServers returns the role's first constraint over UltraServers that passes a test, or nil.
func (r *role) overUltraServers(test func(*affinity.Constraint) bool) *affinity.Constraint {
	for _, ps := range r.sets {
		for c := range ps.constraints.Enforced(affinity.InOrder) {
			if model.IsUltraServerLabel(c.Key) && test(c) {
				return c
			}
		}
	}
	return nil
}

// towards returns the role's constraint of a kind, over UltraServers, that selects another role's pods, or nil.
func (r *role) towards(other *role, kind affinity.Kind) *affinity.Constraint {
	return r.overUltraServers(func(c *affinity.Constraint) bool {
		return c.Kind == kind && slices.ContainsFunc(other.sets, func(ps *podSetState) bool { return c.Counts(ps.constraints) })
	})
}

// oneUltraServer returns the pod affinity that keeps a role in one UltraServer: its own, or another role's to it.
func (g *gang) oneUltraServer(r *role) *affinity.Constraint {
	if len(g.cluster.offerings.UltraServers) == 0 {
		return nil
	}
	found := r.overUltraServers(func(c *affinity.Constraint) bool { return c.Kind == affinity.Affinity })
	for i := 0; found == nil && i < len(g.roles); i++ {
		found = g.roles[i].towards(r, affinity.Affinity)
	}
	return found
}

// allows reports whether a role may be in an UltraServer, given the pods that have a place and the other roles' choices.
func (g *gang) allows(r *role, u *offerings.UltraServer) bool {
	// The pods that an affinity is to may be yet to come.
	refuses := func(c *affinity.Constraint) bool { return c.Kind != affinity.Spread && !c.Unmatched() && !c.Admits(u) }
	return r.overUltraServers(refuses) == nil && !slices.ContainsFunc(g.roles, func(other *role) bool {
		theirs, clashing := other.ultraServer.Get(), affinity.Affinity
		if theirs == u {
			clashing = affinity.AntiAffinity
		}
		if other == r {
			return theirs != nil && theirs != u
		}
		return theirs != nil && cmp.Or(r.towards(other, clashing), other.towards(r, clashing)) != nil
	})
}

// keepToOneUltraServer returns those of the gang's own nodes that a role can use together.
func (g *gang) keepToOneUltraServer(r *role, own []*host) []*host {
	if g.oneUltraServer(r) == nil || len(ultraServersOf(own)) == 0 {
		return own
	}
	running, room := map[string]int{}, map[string]int{}
	for _, h := range own {
		if u := h.ultraServer; u != nil && g.allows(r, u) {
			room[u.ID] += mostPodsOn(h, r.sets)
			if h.busy() {
				running[u.ID]++
			}
		}
	}
	chosen := g.cluster.offerings.UltraServer(highest(running, room))
	r.ultraServer = journal.Of(chosen)
	return where(own, func(h *host) bool { return chosen != nil && h.ultraServer == chosen })
}

// choose is chooseNodes, in the best UltraServer for a role that must be in one.
func (p *gangPlacer) choose(r *pendingRole, s *site, taken []*host, failed *failure) (best choice) {
	var usable []*offerings.UltraServer
	if r.oneUltraServer != nil {
		usable = p.ultraServersAt(s, func(u *offerings.UltraServer) bool { return p.couldHold(u, r.role) })
	}
	if len(usable) == 0 {
		return p.chooseNodes(r, s, taken)
	}
	compare := offerings.Rank.Compare
	if s.reuse != nil {
		compare = offerings.Rank.CompareReuse
	}
	var shortages []quota.Shortage
	for _, u := range where(usable, func(u *offerings.UltraServer) bool { return p.gang.allows(r.role, u) }) {
		c := p.chooseNodes(r, new(s.within(u)), taken)
		shortages = append(shortages, c.shortages...)
		if p.rankSpread(&c.Rank, r.mates, c); c.found && (!best.found || compare(c.Rank, best.Rank) < 0) {
			best = c
		}
	}
	if used := ultraServersOf(best.reused, best.parts...); len(used) > 0 {
		r.ultraServer.Set(p.journal, used[0])
	} else if !best.found && len(shortages) == 0 {
		failed.violated = cmp.Or(failed.violated, r.oneUltraServer)
	}
	best.shortages = shortages
	return best
}

// requiredUltraServers returns those that the gang is in, if its pods cannot go to others.
func (g *gang) requiredUltraServers() []*offerings.UltraServer {
	if len(g.cluster.offerings.UltraServers) == 0 || g.dissolved {
		return nil
	}
	if slices.ContainsFunc(g.Bound, func(m demand.BoundMember) bool { return m.OneUltraServer && !m.Companion }) ||
		slices.ContainsFunc(g.roles, func(r *role) bool { return g.oneUltraServer(r) != nil }) {
		return ultraServersOf(slices.Concat(g.boundHosts, g.hosts.Get()))
	}
	return nil
}

// shuns reports whether a host is in an impaired UltraServer, where the gang may go on running but may not start.
func (g *gang) shuns(h *host) bool { return len(g.boundHosts) == 0 && h.ultraServer.Impaired() }

// strays returns the gang's nodes in other or impaired UltraServers. The scheduler could put its first pod there, and then no other.
func (g *gang) strays() (nodes []*Node) {
	within := site{ultraServers: g.requiredUltraServers()}
	for _, h := range g.own {
		if (!within.includes(h.ultraServer) || g.shuns(h)) && !h.busy() {
			nodes = append(nodes, h.node)
		}
	}
	return nodes
}

// explainShortages speaks of UltraServers, and not of one reservation, if those are too full for pods that must share one.
func (c *cluster) explainShortages(r *nodeRequest, shortages []quota.Shortage) reasons.Reason {
	full, others := lo.FilterReject(shortages, func(s quota.Shortage, _ int) bool { return s.Offering.UltraServer != nil && s.LacksSlots() })
	if r.oneUltraServer == nil || len(full) == 0 {
		return c.quotas.Explain(r.fit, shortages)
	}
	if slices.ContainsFunc(others, func(s quota.Shortage) bool { return s.Code != reasons.Unavailable }) {
		return c.quotas.Explain(r.fit, others)
	}
	largest := slices.MaxFunc(full, func(a, b quota.Shortage) int {
		return cmp.Or(a.Offering.UltraServer.Slots()-b.Offering.UltraServer.Slots(), a.Needed-b.Needed)
	})
	u := largest.Offering.UltraServer
	why := "none has that many slots free; wait, or select another Capacity Block"
	switch {
	case slices.Contains(ultraServersOf(r.mates), u) || len(r.oneUltraServer.Bound) > 0:
		why = fmt.Sprintf("%s, where it must be, has too few slots free", u.ID)
	case largest.Needed > u.Slots():
		why = fmt.Sprintf("the largest that it can use, %s, has %s; make the job smaller, or drop the affinity to let it span several", u.ID, reasons.Count(u.Slots(), "slot"))
	}
	if len(others) > 0 {
		why += "; " + cmp.Or(others[0].Offering.Unavailable, c.quotas.Explain(r.fit, others).Message)
	}
	return reasons.New(reasons.ReservationFull, "needs %d %s in one UltraServer, for a %s, and %s", largest.Needed, largest.Offering.TypeName(), r.oneUltraServer, why)
}

// AwaitedLabel returns a label of its UltraServer that the node has yet to show, and without which its pods cannot bind.
func (p *Placement) AwaitedLabel() string {
	for i := 0; i < len(p.Fills) && p.Node.ReservationID != ""; i++ {
		if key := selector.MissingUltraServerLabel(&p.Fills[i].Set.Shape, p.Node.NodeLabels); key != "" {
			return key
		}
	}
	return ""
}

// Ready reports whether the pods could bind to the node once it is open to them.
func (p *Placement) Ready() bool {
	return p.Node.State == Ready && p.AwaitedLabel() == "" && p.AwaitedClass() == ""
}
