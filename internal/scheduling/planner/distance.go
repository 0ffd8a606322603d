package planner

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/weft-efa/weft/internal/scheduling/planner/offerings"
	"github.com/weft-efa/weft/internal/scheduling/planner/selector"
)

// layerLabels are set by the AWS cloud controller manager, from the top of the network down. Few types have the last.
var layerLabels = [...]string{
	selector.NetworkLayerPrefix + "1", selector.NetworkLayerPrefix + "2", selector.NetworkLayerPrefix + "3", selector.NetworkLayerPrefix + "4",
}

// networkPath has the network node at each layer, and is empty from where that is not known.
type networkPath [len(layerLabels)]string

var unknownPath networkPath

func (h *host) networkPath() *networkPath {
	if h.path == nil {
		h.path = &unknownPath
		if h.node != nil && h.node.NodeLabels[layerLabels[0]] != "" {
			h.path = &networkPath{}
			for layer, key := range layerLabels {
				h.path[layer] = h.node.NodeLabels[key]
			}
		}
	}
	return h.path
}

func pathOf(o *offerings.Offering) (path networkPath) {
	if o.Reservation != nil && o.Reservation.NetworkNodes != "" {
		copy(path[:], strings.Split(o.Reservation.NetworkNodes, ","))
	}
	return path
}

// distance counts the network nodes that some hosts and new nodes are below. One at a layer outweighs all at the next.
func distance(hosts []*host, parts []launchPart) (total int64) {
	const bitsPerLayer, commonLayers = 15, 3
	names := make([]string, 0, 32)
	for layer := range layerLabels {
		names = names[:0]
		unknown := 0
		add := func(name string, ifUnknown int) {
			if name != "" {
				names = append(names, name)
			} else if layer < commonLayers {
				unknown += ifUnknown
			}
		}
		for _, h := range hosts {
			add(h.networkPath()[layer], 1)
		}
		for _, part := range parts {
			// EC2 leaves out the layers at which a reservation is below several.
			add(pathOf(part.offering)[layer], min(part.nodes, 2))
		}
		slices.Sort(names)
		total = total<<bitsPerLayer + int64(min(len(slices.Compact(names))+unknown, 1<<bitsPerLayer-1))
	}
	return total
}

// closestFirst orders the reservations that would top up the first by how much of its path they share.
func closestFirst(topUps []*offerings.Offering) []*offerings.Offering {
	first := pathOf(topUps[0])
	if first[0] == "" {
		return topUps
	}
	shared := func(o *offerings.Offering) (layers int) {
		for path := pathOf(o); layers < len(path) && path[layers] != "" && path[layers] == first[layers]; {
			layers++
		}
		return layers
	}
	slices.SortStableFunc(topUps[1:], func(a, b *offerings.Offering) int { return shared(b) - shared(a) })
	return topUps
}

// byNetworkPath returns those of the group's hosts that have one, so that each branch of the network is in one piece.
func (g *reusableNodeGroup) byNetworkPath() []*host {
	if g.sorted == nil {
		g.sorted = where(g.hosts, func(h *host) bool { return h.networkPath()[0] != "" })
		slices.SortStableFunc(g.sorted, func(a, b *host) int { return slices.Compare(a.path[:], b.path[:]) })
	}
	return g.sorted
}

// swapForCloser replaces the last of the chosen hosts, and those that are like it, with others like it that are closer
// to each other and to the rest.
func (g *reusableNodeGroup) swapForCloser(chosen, mates []*host, alike func(*host) bool) []*host {
	if chosen[len(chosen)-1].networkPath()[0] == "" {
		return chosen
	}
	swappable := func(h *host) bool { return h.networkPath()[0] != "" && alike(h) }
	kept := slices.DeleteFunc(slices.Clone(chosen), swappable)
	return append(kept, closest(where(g.byNetworkPath(), swappable), len(chosen)-len(kept), slices.Concat(mates, kept), 0)...)
}

// branch is the hosts and mates that are below one network node.
type branch struct {
	hosts, mates []*host
	distance     int64
}

// branchesOf divides hosts that are sorted by their paths at a layer, in the order of compareBranches.
func branchesOf(hosts, mates []*host, layer int) (branches []branch) {
	for len(hosts) > 0 {
		name := hosts[0].path[layer]
		size := sort.Search(len(hosts), func(i int) bool { return hosts[i].path[layer] != name })
		b := branch{hosts: hosts[:size:size], mates: where(mates, func(h *host) bool { return name != "" && h.networkPath()[layer] == name })}
		branches, hosts = append(branches, b), hosts[size:]
	}
	slices.SortStableFunc(branches, compareBranches)
	return branches
}

// compareBranches puts first those with mates, and then the largest.
func compareBranches(a, b branch) int {
	return cmp.Or(falseFirst(len(a.mates) == 0, len(b.mates) == 0), len(b.hosts)-len(a.hosts), cmp.Compare(a.distance, b.distance))
}

// closest picks n of some sorted hosts that share the layers above one. It takes whole branches until one holds the
// rest, and then the closest such branch or, to leave the large ones whole, the smallest.
func closest(hosts []*host, n int, mates []*host, layer int) (picked []*host) {
	if n >= len(hosts) || *hosts[0].path == *hosts[len(hosts)-1].path {
		return hosts[:n:n]
	}
	branches := branchesOf(hosts, mates, layer)
	if len(branches[0].hosts) < n {
		for i := range branches {
			branches[i].distance = distance(branches[i].hosts, nil)
		}
		slices.SortStableFunc(branches, compareBranches)
	}
	for len(branches[0].hosts) < n {
		picked, n, branches = append(picked, branches[0].hosts...), n-len(branches[0].hosts), branches[1:]
	}
	var best []*host
	var least int64
	for _, b := range slices.Backward(branches) {
		if len(b.hosts) < n || len(b.mates) == 0 && len(branches[0].mates) > 0 {
			continue
		}
		some := closest(b.hosts, n, b.mates, layer+1)
		if len(b.mates) == 0 && !slices.ContainsFunc(some, func(h *host) bool { return *h.path != *some[0].path }) {
			return append(picked, some...) // None could be closer.
		}
		if added := distance(slices.Concat(b.mates, some), nil) - distance(b.mates, nil); best == nil || added < least {
			best, least = some, added
		}
	}
	return append(picked, best...)
}
