package planner

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/scheduling/planner/journal"
	"github.com/weft-efa/weft/internal/scheduling/planner/offerings"
)

// maxShapesCompared bounds the search for a zone that suits all of some waiting work. So many shapes have no common zone.
const maxShapesCompared = 64

// neighborhood is the work of one application or namespace, which is better off in one zone.
type neighborhood struct {
	// placed counts its bound and planned pods, by zone.
	placed journal.Map[string, int]
	sets   []*podSetState
	// suited counts, by zone, the waiting shapes that can do no better in another. It is made on first use.
	suited map[string]int
}

// addNeighborhoods gives each set its application's and its namespace's. Only those with waiting pods are made.
func (c *cluster) addNeighborhoods(running []demand.RunningPod) {
	all := map[demand.Application]*neighborhood{}
	for _, ps := range c.podSets {
		if ps.Companion {
			continue
		}
		for i, key := range [...]demand.Application{ps.Application, {Namespace: ps.Namespace}} {
			if key == (demand.Application{}) {
				continue
			}
			if all[key] == nil {
				all[key] = &neighborhood{}
			}
			ps.neighborhoods[i], all[key].sets = all[key], append(all[key].sets, ps)
		}
	}
	if len(all) == 0 {
		return
	}
	for _, pod := range running {
		zone, known := c.nodes.Domain(pod.Spec.NodeName, corev1.LabelTopologyZone)
		for _, key := range append(pod.Applications[:], demand.Application{Namespace: pod.Namespace}) {
			if known {
				all[key].add(c.journal, zone, 1)
			}
		}
	}
}

func (n *neighborhood) add(j *journal.Journal, zone string, pods int) {
	if n != nil {
		n.placed.Set(j, zone, n.placed.Get(zone)+pods)
	}
}

// suits keeps the first of several workloads that come together from a zone in which the others cannot run, or cost more.
func (n *neighborhood) suits(zone string) int {
	if n.suited == nil {
		n.suited = map[string]int{}
		shapes := lo.UniqBy(n.sets, func(ps *podSetState) *offerings.Fit { return ps.fit })
		if len(shapes) > 1 && len(shapes) <= maxShapesCompared {
			for _, ps := range shapes {
				for _, best := range ps.fit.BestZones(ps.fit.Launchable(), ps.Count()) {
					n.suited[best]++
				}
			}
		}
	}
	return n.suited[zone]
}

// neighbors counts what a zone has of the work that some sets may talk to. With no set, that is any of Weft's nodes.
func (c *cluster) neighbors(zone string, sets ...*podSetState) (count offerings.Neighbors) {
	for _, ps := range sets {
		for i, n := range ps.neighborhoods {
			if n != nil {
				count.Related[i].Placed += n.placed.Get(zone)
				count.Related[i].Waiting += n.suits(zone)
			}
		}
	}
	count.Nodes = c.zoneNodes.Get(zone)
	return count
}

// nearestZone returns the zone, of some, in which the set has the most neighbors.
func (ps *podSetState) nearestZone(zones []string) string {
	return slices.MinFunc(zones, func(a, b string) int { return ps.cluster.neighbors(a, ps).Compare(ps.cluster.neighbors(b, ps)) })
}

// leavesNeighbors reports whether idle nodes would draw a gang out of its neighbors' zone, only to save a boot.
func (c *candidate) leavesNeighbors(fresh *candidate) bool {
	return c.Cost > 0 && fresh.Neighbors.Outnumbers(c.Neighbors) && c.Cost*reuseMargin > fresh.Cost-offerings.Tolerance
}

// leavesNeighbors reports whether a host is further from a set's neighbors than its best new nodes would be.
func (p *podPlacer) leavesNeighbors(ps *podSetState, h *host) bool {
	zones, ok := p.bestZones[ps]
	if !ok {
		zones = ps.fit.BestZones(p.availableTo(ps), ps.left())
		p.bestZones[ps] = zones
	}
	there := p.neighbors(h.at.Zone(), ps)
	return slices.ContainsFunc(zones, func(zone string) bool { return p.neighbors(zone, ps).Outnumbers(there) })
}
