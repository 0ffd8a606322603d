package planner

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/weft-efa/weft/internal/scheduling/planner/affinity"
	"github.com/weft-efa/weft/internal/scheduling/planner/journal"
	"github.com/weft-efa/weft/internal/scheduling/planner/offerings"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// keyPrefixLength is how much of a shape's key goes into a booking ID.
const keyPrefixLength = 10

// role is the members of a gang that have one shape, apart from their labels and volumes. Its nodes are of one type.
type role struct {
	sets []*podSetState
	// typeName is set if the role has nodes already.
	typeName journal.Value[string]
	// ultraServer is set if it has nodes, and all must be in one.
	ultraServer journal.Value[*offerings.UltraServer]
	bookingID   string
}

func rolesOf(members []*podSetState) []*role {
	var roles []*role
	for _, ps := range slices.SortedStableFunc(slices.Values(members), largestFirst) {
		i := slices.IndexFunc(roles, func(r *role) bool { return sameRole(r.sets[0], ps) })
		if i < 0 {
			i, roles = len(roles), append(roles, &role{})
		}
		roles[i].sets = append(roles[i].sets, ps)
	}
	return roles
}

func sameRole(a, b *podSetState) bool {
	if a.Key == b.Key {
		return true
	}
	sameRequests := slices.Equal(a.fit.Size, b.fit.Size) && slices.Equal(a.ClaimsAll, b.ClaimsAll) && slices.Equal(a.HostPorts, b.HostPorts)
	return sameRequests && maps.Equal(a.NodeSelector, b.NodeSelector) && reflect.DeepEqual(a.Tolerations, b.Tolerations) &&
		reflect.DeepEqual(a.Affinity, b.Affinity) && reflect.DeepEqual(a.Spread, b.Spread)
}

// shapeBookingID is the ID of nodes that only the gang's pods of one shape tolerate. All tolerate the gang's own ID.
func (g *gang) shapeBookingID(key string) string {
	return strings.TrimRight(g.ID+"-"+key[:min(len(key), keyPrefixLength)], "-_.")
}

func (g *gang) bookedForOneShape(h *host) bool {
	return strings.HasPrefix(string(h.node.Booking.ID), g.ID+"-")
}

// bookingIDFor names the nodes of a role that has none. Each shape has its own, to keep small pods off big pods' nodes.
func (g *gang) bookingIDFor(r *role) string {
	if len(g.roles) == 1 && !slices.ContainsFunc(g.own, func(h *host) bool { return g.contains(h) && h.busy() }) {
		return g.ID
	}
	return g.shapeBookingID(r.sets[0].Key)
}

// bookedFor reports whether one of the gang's nodes was planned for the role.
func (g *gang) bookedFor(r *role, h *host) bool {
	booking := &h.node.Booking
	return slices.ContainsFunc(r.sets, func(ps *podSetState) bool {
		return slices.ContainsFunc(booking.Pods, func(pods v1beta1.PlannedPods) bool { return pods.Shape == ps.Key }) ||
			g.bookedForOneShape(h) && string(booking.ID) == g.shapeBookingID(ps.Key)
	})
}

// mayBorrow reports whether a role may use one of the gang's nodes that was not planned for it, as happens when the
// real pods differ a little from their template.
func (g *gang) mayBorrow(h *host) bool {
	return !g.bookedForOneShape(h) || !h.busy() && !slices.ContainsFunc(g.roles, func(r *role) bool { return g.bookedFor(r, h) })
}

// useOwnNodes puts the gang's pods on the nodes that are booked for it.
func (g *gang) useOwnNodes() {
	if g.dissolved || len(g.members)+len(g.companions) == 0 {
		return
	}
	g.roles = rolesOf(g.members)
	g.sortCompanions()
	own := g.ownNodesInZone()
	hostsOf := make([][]*host, len(g.roles))
	for i, r := range g.roles {
		hostsOf[i] = g.assignNodes(r, own)
		planned := hostsOf[i]
		if slices.ContainsFunc(planned, func(h *host) bool { return h.spare && h.is(Ready) }) {
			// No member waits for a node to boot, or to reboot, while a spare is ready.
			slices.SortStableFunc(hostsOf[i], readyFirst)
			planned = where(planned, func(h *host) bool { return h.is(Ready) })
		}
		for _, h := range planned {
			refill(h, func(shape string) []*podSetState {
				return where(r.sets, func(ps *podSetState) bool { return ps.Key == shape })
			})
		}
	}
	for _, h := range own {
		if unused := h.unused(); h.filled() || h.busy() || waiting(g.members) == 0 {
			refill(h, func(shape string) []*podSetState {
				return where(g.companions, func(ps *podSetState) bool { return ps.Key == shape && (ps.needed || !unused) })
			})
		}
	}
	for i, r := range g.roles {
		for _, h := range hostsOf[i] {
			g.fill(h, r)
		}
	}
	g.hosts.Set(g.cluster.journal, where(own, func(h *host) bool { return h.serves(g) }))
	g.placeCompanions(own)
	g.detachIfEmpty()
}

// detachIfEmpty lets an incomplete gang leave its zone at once if no node would have to be terminated for that.
// It can take the same nodes again in its turn, and until then others may have them.
func (g *gang) detachIfEmpty() {
	if g.immovable() || g.requested || !g.located() || g.whole() {
		return
	}
	onlyFixed := !slices.ContainsFunc(g.hosts.Get(), func(h *host) bool { return !h.inFixedGroup() })
	if len(g.hosts.Get()) == 0 || onlyFixed && g.mayGrow() && !g.ZoneOnly {
		g.clearZone()
	}
}

// ownNodesInZone returns the gang's live nodes in its zone, those that it should fill first at the front.
func (g *gang) ownNodesInZone() []*host {
	own := where(g.own, func(h *host) bool { return g.contains(h) && h.live() && !g.shuns(h) })
	inGroup := map[string]int{}
	for _, h := range own {
		inGroup[h.at.Group()]++
	}
	// The record of a busy node is stale: the pods that it lists have bound.
	slices.SortStableFunc(own, func(a, b *host) int {
		return cmp.Or(falseFirst(a.spare, b.spare), falseFirst(a.busy(), b.busy()), cmp.Compare(inGroup[b.at.Group()], inGroup[a.at.Group()]), readyFirst(a, b))
	})
	return own
}

// assignNodes gives the role the type and booking of the nodes that it has, and returns those nodes.
func (g *gang) assignNodes(r *role, own []*host) []*host {
	fit := r.sets[0].fit
	feasible := fit.PreferNonAccelerated(fit.Feasible)
	// A gang with one role left may be running it on nodes that were booked for another key.
	couldBeOnlyRoles := func(typeName string) bool {
		return len(g.roles) == 1 && feasible.Overlaps(g.cluster.offerings.OfType(typeName))
	}
	var hosts []*host
	running, booked, room := map[string]int{}, map[string]int{}, map[string]int{}
	for _, h := range own {
		forRole, pods := g.bookedFor(r, h), mostPodsOn(h, r.sets)
		runsRole := h.busy() && (forRole || couldBeOnlyRoles(h.typeName))
		if !forRole && !g.mayBorrow(h) || pods == 0 && !runsRole {
			continue
		}
		hosts = append(hosts, h)
		room[h.typeName] += pods
		if forRole {
			booked[h.typeName] += pods
		}
		if runsRole && g.immovable() {
			running[h.typeName]++
		}
	}
	typeName := highest(running, booked, room)
	r.bookingID = g.bookingIDFor(r)
	if len(hosts) == 0 && r.bookingID == g.ID && len(g.boundTypes) == 1 && couldBeOnlyRoles(g.boundTypes[0]) {
		typeName = g.boundTypes[0]
	}
	r.typeName = journal.Of(typeName)
	hosts = g.keepToOneUltraServer(r, where(hosts, func(h *host) bool { return h.typeName == typeName }))
	slices.SortStableFunc(hosts, func(a, b *host) int {
		return cmp.Or(falseFirst(a.spare, b.spare), falseFirst(g.bookedFor(r, b), g.bookedFor(r, a)))
	})
	if len(hosts) > 0 {
		r.bookingID = cmp.Or(string(hosts[0].node.Booking.ID), r.bookingID)
	}
	return hosts
}

// fill puts as many of the role's pods on a host as fit. Companions that must share a node with one get in after the first.
func (g *gang) fill(h *host, r *role) {
	for _, ps := range r.sets {
		if len(g.companions) > 0 && ps.room(h, affinity.AnyOrder) > 0 {
			ps.place(h, 1, r.bookingID)
			for _, companion := range where(g.companions, g.requiresSameNode) {
				companion.place(h, companion.room(h, affinity.InOrder), r.bookingID)
			}
		}
		ps.place(h, ps.room(h, affinity.AnyOrder), r.bookingID)
	}
}
