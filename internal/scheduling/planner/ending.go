package planner

import (
	"slices"
	"time"

	"github.com/weft-efa/weft/internal/scheduling/planner/quota"
	"github.com/weft-efa/weft/internal/scheduling/reasons"
)

const (
	// endingWait is how long after one of a gang's nodes has come free the next is expected to.
	endingWait = 30 * time.Second
	// finishingWait is how long after its last pod an owner may take to say that it has finished, and will not restart.
	finishingWait = 5 * time.Second
)

// freed reports whether the host's work has ended. A spare or a fixed group's node never becomes idle, so its Since says nothing.
func (h *host) freed() bool {
	return h.is(Ready) && !h.busy() && !h.node.Booking.Spare && !h.inFixedGroup()
}

// ending reports whether the gang's pods are finishing one after another. It does not ask whether the bookings say
// Started, since a pod can end before that is written.
func (g *gang) ending() bool {
	return len(g.members) == 0 && len(g.boundHosts) > 0 && slices.ContainsFunc(g.own, func(h *host) bool {
		return h.freed() && !g.cluster.due(h.node.Since.Add(endingWait))
	})
}

// awaitsEndingGang reports whether the gang would take the first nodes of one that is ending and launch the rest. If
// so, it keeps that room from later work, and waits for the other nodes.
func (g *gang) awaitsEndingGang() bool {
	c := g.cluster
	ofEnding := func(h *host) bool { return h.owner != nil && h.owner != g && h.owner.isEnding }
	if g.located() || !slices.ContainsFunc(c.hosts, ofEnding) {
		return false
	}
	var usage quota.Usage
	var reused []*host
	c.journal.DryRun(func() {
		if usage = c.quotas.Measure(func() { _ = g.grow() }); len(g.launches.Get()) > 0 {
			reused = where(g.hosts.Get(), func(h *host) bool { return h.node != nil })
		}
	})
	i := slices.IndexFunc(reused, ofEnding)
	if i < 0 {
		return false
	}
	c.keepRoom(usage, reused)
	g.awaitsNodes = true
	g.reason = reasons.New(reasons.GangEnding, "waits a moment for the rest of the nodes of gang %s, which is ending", reused[i].owner.Name)
	return true
}

// awaitsFinishingGang reports whether the gang would pay for nodes like those of one whose last pod has just ended.
// They are held for a restart until its owner says that it has finished.
func (g *gang) awaitsFinishingGang() bool {
	if g.located() {
		return false
	}
	c := g.cluster
	finishing := where(c.hosts, func(h *host) bool {
		return h.freed() && h.node.HeldForRestart && !c.due(h.node.Since.Add(finishingWait))
	})
	if len(finishing) == 0 {
		return false
	}
	var usage quota.Usage
	i := -1
	c.journal.DryRun(func() {
		usage = c.quotas.Measure(func() { _ = g.grow() })
		i = slices.IndexFunc(finishing, func(free *host) bool {
			return slices.ContainsFunc(g.hosts.Get(), func(h *host) bool {
				return h.node == nil && h.reservationID() == "" && h.typeName == free.typeName
			})
		})
	})
	if i < 0 {
		return false
	}
	c.keepRoom(usage, nil)
	g.awaitsNodes = true
	g.reason = reasons.New(reasons.GangEnding, "waits a moment for the nodes of gang %s, which has just ended", finishing[i].node.Booking.Gang.Name)
	return true
}
