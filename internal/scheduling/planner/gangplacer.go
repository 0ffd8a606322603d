package planner

import (
	"cmp"
	"slices"

	"github.com/weft-efa/weft/internal/scheduling/planner/affinity"
	"github.com/weft-efa/weft/internal/scheduling/planner/journal"
	"github.com/weft-efa/weft/internal/scheduling/planner/offerings"
	"github.com/weft-efa/weft/internal/scheduling/planner/resources"
)

// gangPlacer finds the best site for the rest of a gang. It prices every site without placing a pod, and then places
// them at the best, moving on to the next if a constraint between pods turns out to fail there.
type gangPlacer struct {
	*cluster
	gang    *gang
	anchors []*host
	roles   []*pendingRole
	// partial settles for some of the pods.
	partial bool
	// ruledOut is the last constraint that left a role with no offering.
	ruledOut *affinity.Constraint
}

// pendingRole is a role with pods left, and its request for nodes.
type pendingRole struct {
	*role
	nodeRequest
	maxPerNode int
}

// candidate is one way to serve all of a gang's pending roles, with a choice for each.
type candidate struct {
	site
	offerings.Rank
	choices []choice
}

func newGangPlacer(g *gang, partial bool) *gangPlacer {
	p := &gangPlacer{cluster: g.cluster, gang: g, anchors: g.anchors(), partial: partial}
	for _, r := range g.roles {
		if waiting(r.sets) > 0 {
			p.roles = append(p.roles, p.pending(r))
		}
	}
	if len(p.roles) == 0 {
		for _, ps := range stillWaiting(g.required()) {
			p.roles = append(p.roles, p.companionRole(ps, g.hostLike(ps)))
		}
	}
	return p
}

// companionRole asks for further nodes like one that the gang has.
func (p *gangPlacer) companionRole(companion *podSetState, like *host) *pendingRole {
	return p.pending(&role{sets: []*podSetState{companion}, typeName: journal.Of(like.typeName), bookingID: p.gang.bookingOn(like)})
}

func (p *gangPlacer) pending(of *role) *pendingRole {
	r := &pendingRole{role: of, maxPerNode: resources.Unlimited}
	r.nodeRequest = nodeRequest{
		fit: of.sets[0].fit, allowed: p.offerings.Elastic, ofType: of.typeName.Get(), partial: p.partial,
		mates: p.anchors, oneUltraServer: p.gang.oneUltraServer(of),
		nodesFor: func(o *offerings.Offering, pods int) (int, int) { return p.nodesFor(r, o, pods) },
	}
	for _, ps := range r.sets {
		r.allowed, r.maxPerNode = r.allowed.And(ps.fit.Feasible), min(r.maxPerNode, ps.constraints.MaxPerNode())
	}
	if r.ofType != "" {
		r.allowed = r.allowed.And(p.offerings.OfType(r.ofType))
	}
	if p.gang.immovable() {
		r.allowed = r.allowed.And(p.offerings.InZone(p.gang.zone()))
	}
	r.allowed = r.fit.PreferNonAccelerated(r.allowed)
	for _, ps := range r.sets {
		p.narrowByConstraints(r, ps)
	}
	if p.gang.requested {
		clear(r.allowed)
	}
	return r
}

// narrowByConstraints applies those whose outcome does not depend on where the gang's other pods go.
func (p *gangPlacer) narrowByConstraints(r *pendingRole, ps *podSetState) {
	for c := range ps.constraints.Enforced(affinity.InOrder) {
		followsGang := c.Kind == affinity.Affinity && !c.Self && p.countsAny(c, func(other *podSetState) bool { return other.gang == p.gang })
		if followsGang || r.allowed.Empty() {
			continue
		}
		if r.allowed = r.allowed.And(c.Admitting(p.offerings.Labels)); r.allowed.Empty() {
			p.ruledOut = c
		}
	}
}

func (p *gangPlacer) nodesFor(r *pendingRole, o *offerings.Offering, pods int) (each, nodes int) {
	each = min(r.fit.PerNode(p.offerings.EmptyNode(o)), r.maxPerNode)
	nodes = resources.DivideUp(pods, each)
	// The companions' room is priced with the last role, which has the smallest pods.
	if len(p.gang.companions) == 0 || r.sets[0].Companion || r != p.roles[len(p.roles)-1] {
		return each, nodes
	}
	further, ok := p.gang.companionNodes(o, r.fit.Size, (pods-1)%each+1)
	if !ok {
		return each, 0
	}
	return each, nodes + further
}

// placeBest applies the best candidate that works. If there is none, it returns why new nodes alone would not do.
func (p *gangPlacer) placeBest() *failure {
	failed := p.newFailure()
	if p.placeAtAnySite(failed) {
		return nil
	}
	if p.hasQuotas() && len(p.roles) > 1 {
		// The cheapest nodes for one role may have left the next no room under a limit.
		for _, r := range p.roles {
			r.fewestNodes = true
		}
		if p.placeAtAnySite(p.newFailure()) {
			return nil
		}
	}
	return failed
}

func (p *gangPlacer) newFailure() *failure {
	g := p.gang
	f := &failure{zone: g.zone(), violated: p.ruledOut, crowded: slices.ContainsFunc(g.companions, g.requiresSameNode)}
	for _, r := range p.roles {
		f.requests = append(f.requests, &r.nodeRequest)
	}
	for _, ps := range g.required() {
		if f.mismatch == nil && ps.waits() && !ps.fit.Feasible.Overlaps(p.offerings.Elastic) {
			f.mismatch = ps.fit
		}
	}
	return f
}

func (p *gangPlacer) placeAtAnySite(failed *failure) bool {
	for _, c := range p.candidates(failed) {
		there := failure{hadNodes: true}
		if p.journal.Try(func() bool { return p.apply(c, &there) }) {
			return true
		}
		if c.reuse == nil && !failed.hadNodes {
			there.mismatch, there.violated = failed.mismatch, cmp.Or(there.violated, p.ruledOut)
			*failed = there
		}
	}
	return false
}

// candidates returns the possible ones, best first. Existing nodes lead, unless they cost more than the best new ones.
func (p *gangPlacer) candidates(failed *failure) []*candidate {
	var fresh []*candidate
	for _, s := range p.sites(p.gang.at.Get(), p.anchors) {
		fresh = p.appendPriced(fresh, s, failed)
	}
	slices.SortStableFunc(fresh, func(a, b *candidate) int { return a.Compare(b.Rank) })
	var ahead, behind []*candidate
	for _, c := range p.reuseCandidates() {
		if len(fresh) == 0 || c.ReuseWins(fresh[0].Rank) && !p.gang.mixesSettings(c) && !c.leavesNeighbors(fresh[0]) {
			ahead = append(ahead, c)
		} else {
			behind = append(behind, c)
		}
	}
	return slices.Concat(ahead, fresh, behind)
}

// price returns nil if the site cannot serve the gang, and adds the cause to the failure.
func (p *gangPlacer) price(s site, failed *failure) (priced *candidate) {
	c := &candidate{site: s, Rank: offerings.Rank{Ungrouped: s.ungrouped, Neighbors: p.neighbors(s.at.Zone(), p.gang.members...)}}
	p.journal.DryRun(func() {
		var reused []*host
		progress := false
		for i, r := range p.roles {
			chosen := p.choose(r, &s, reused, failed)
			if !chosen.found {
				if failed.add(&r.nodeRequest, chosen.shortages); !p.partial {
					return
				}
				chosen = choice{Rank: offerings.Rank{Unplaced: waiting(r.sets)}}
			}
			progress, reused = progress || chosen.found, append(reused, chosen.reused...)
			c.Add(chosen.Rank)
			c.choices = append(c.choices, chosen)
			for j := 0; j < len(chosen.parts) && i < len(p.roles)-1; j++ {
				p.countQuotaOf(&chosen.parts[j])
			}
		}
		if progress && (s.reuse == nil || len(reused) > 0) {
			priced = c
		}
	})
	if priced != nil {
		p.rankSpread(&c.Rank, p.anchors, c.choices...)
	}
	return priced
}
