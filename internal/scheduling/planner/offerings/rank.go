package offerings

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft-efa/weft/internal/scheduling/planner/bitset"
	"github.com/weft-efa/weft/internal/scheduling/planner/resources"
)

// Rank orders the ways to get nodes, for gangs, fixed groups and loose pods alike. The fields are in order of importance.
type Rank struct {
	// Unplaced counts the pods that are left without room.
	Unplaced int
	// Nodes is set only where few nodes matter more than cheap ones.
	Nodes int
	// Preference sums the weights of the pods' preferences that are met. Weight is the pool's.
	Preference, Weight int
	// Cost leaves out what is paid for already, and ignores how spot prices differ between zones. Price does neither.
	Cost float64
	// Ungrouped is true for a gang that goes without its placement group.
	Ungrouped bool
	Price     float64
	// UltraServers counts those that the work would be spread over.
	UltraServers int
	Neighbors    Neighbors
	// Room counts the free slots and idle nodes of those UltraServers. Taking the fullest keeps others whole for large jobs.
	Room     int
	Launches int
	// Distance grows with the number of network nodes that the work's nodes are below, and most with those at the top.
	Distance int64
}

// Neighbors counts what a zone has of the work that some pods may talk to. EFA traffic cannot leave a zone.
type Neighbors struct {
	// Related is for the pods' application, and then for their namespace: the pods that are there or planned there, and
	// the waiting shapes that can do no better elsewhere.
	Related [2]struct{ Placed, Waiting int }
	// Nodes counts all of Weft's.
	Nodes int
}

// Compare puts the zone with more neighbors first.
func (n Neighbors) Compare(other Neighbors) int {
	for i, related := range n.Related {
		if order := cmp.Or(other.Related[i].Placed-related.Placed, other.Related[i].Waiting-related.Waiting); order != 0 {
			return order
		}
	}
	return other.Nodes - n.Nodes
}

// Outnumbers reports whether the zone has more of the application's pods, or as many and more of the namespace's.
func (n Neighbors) Outnumbers(other Neighbors) bool {
	return cmp.Or(n.Related[0].Placed-other.Related[0].Placed, n.Related[1].Placed-other.Related[1].Placed) > 0
}

// Rank ranks one launch of an offering for the pods.
func (f *Fit) Rank(o *Offering, nodes int) Rank {
	r := Rank{Weight: int(o.Pool.Spec.Weight), Price: o.RankedPrice() * float64(nodes), Launches: 1}
	if o.Reservation == nil {
		r.Cost = o.lowestPrice * float64(nodes)
	}
	for _, preferred := range f.preferences {
		if preferred.offerings.Has(o.Index) {
			r.Preference += preferred.weight
		}
	}
	return r
}

// BestTier returns the offerings of a set that rank first when amounts are left to the packer. What counts of cost and
// price is only whether a node is paid for, and whether its price is known.
func (f *Fit) BestTier(offerings bitset.Set) bitset.Set {
	tier := make(bitset.Set, len(offerings))
	var best, r Rank
	var last *Offering
	isBest := false
	for i := range offerings.All() {
		// Most neighbours are in one tier, and this runs for each node of a spread.
		if o := f.index.At(i); last == nil || len(f.preferences) > 0 || !o.paidForLike(last) {
			r, last = f.Rank(o, 1), o
			r.Cost, r.Price = min(math.Ceil(r.Cost), 1), math.Floor(r.Price/unknownPrice)
			if best == (Rank{}) || r.Compare(best) < 0 {
				best = r
				clear(tier)
			}
			isBest = r == best
		}
		if isBest {
			tier.Add(i)
		}
	}
	return tier
}

// BestZones returns the zones in which new nodes for a number of the pods rank first, among some offerings.
func (f *Fit) BestZones(among bitset.Set, pods int) (zones []string) {
	var best Rank
	for i := range among.All() {
		o := f.index.At(i)
		r := f.Rank(o, resources.DivideUp(pods, f.PerNode(f.index.EmptyNode(o))))
		switch order := r.Compare(best); {
		case zones == nil || order < 0:
			best, zones = r, []string{o.Zone}
		case order == 0 && !slices.Contains(zones, o.Zone):
			zones = append(zones, o.Zone)
		}
	}
	return zones
}

func (o *Offering) paidForLike(other *Offering) bool {
	return o.Pool == other.Pool && (o.Reservation == nil) == (other.Reservation == nil) && (o.Price == 0) == (other.Price == 0)
}

// ListRank is Rank at the on-demand price, so that a reason does not change with spot prices.
func (f *Fit) ListRank(o *Offering, nodes int) Rank {
	r := f.Rank(o, nodes)
	r.Cost, r.Price = o.listPrice()*float64(nodes), 0
	return r
}

// Compare puts the better rank first.
func (r Rank) Compare(other Rank) int {
	switch {
	case r.Unplaced != other.Unplaced:
		return r.Unplaced - other.Unplaced
	case r.Nodes != other.Nodes:
		return r.Nodes - other.Nodes
	case r.Preference != other.Preference:
		return other.Preference - r.Preference
	case r.Weight != other.Weight:
		return other.Weight - r.Weight
	case math.Abs(r.Cost-other.Cost) >= Tolerance:
		return cmp.Compare(r.Cost, other.Cost)
	}
	return cmp.Or(FalseFirst(r.Ungrouped, other.Ungrouped), compareCosts(r.Price, other.Price), r.UltraServers-other.UltraServers,
		r.Neighbors.Compare(other.Neighbors), r.Room-other.Room, r.Launches-other.Launches, cmp.Compare(r.Distance, other.Distance))
}

// CompareReuse is Compare between ways that use existing nodes, for which pool and preference were settled at launch.
func (r Rank) CompareReuse(other Rank) int {
	return cmp.Or(cmp.Compare(r.Unplaced, other.Unplaced), FalseFirst(r.Ungrouped, other.Ungrouped),
		compareCosts(r.Cost, other.Cost), r.UltraServers-other.UltraServers, cmp.Compare(r.Launches, other.Launches),
		r.Neighbors.Compare(other.Neighbors), r.Room-other.Room, cmp.Compare(r.Distance, other.Distance))
}

// ReuseWins reports whether a way that uses existing nodes is no worse than one with new nodes alone.
func (r Rank) ReuseWins(fresh Rank) bool {
	if r.Unplaced != fresh.Unplaced {
		return r.Unplaced < fresh.Unplaced
	}
	// A block's nodes stay warm, so taking those that are ready would soon leave no UltraServer whole.
	if fresh.UltraServers > 0 && cmp.Or(r.UltraServers-fresh.UltraServers, r.Room-fresh.Room) > 0 && compareCosts(r.Cost, fresh.Cost) >= 0 {
		return false
	}
	losesGroup, free := r.Ungrouped && !fresh.Ungrouped, r.Launches == 0 && r.Cost == 0
	return compareCosts(r.Cost, fresh.Cost) <= 0 && (!losesGroup || free)
}

// Add adds the rank of another part of the same work.
func (r *Rank) Add(other Rank) {
	r.Unplaced += other.Unplaced
	r.Preference += other.Preference
	r.Weight += other.Weight
	r.Cost += other.Cost
	r.Price += other.Price
	r.Launches += other.Launches
}

// Tolerance absorbs the rounding in a sum of prices.
const Tolerance = 1e-7

func compareCosts(a, b float64) int {
	if math.Abs(a-b) < Tolerance {
		return 0
	}
	return cmp.Compare(a, b)
}

// FalseFirst compares two flags.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
