package planner_test

import (
	"testing"

	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/demand"
)

func inNamespace(name string) shapeOption { return func(s *demand.Shape) { s.Namespace = name } }

func partOf(name string, pods ...*pod) []*pod {
	for _, p := range pods {
		p.application = demand.Application{Namespace: p.shape.Namespace, By: "Helm release", Name: name}
	}
	return pods
}

// runIn has pods run in a zone, on nodes that are not Weft's.
func (w *world) runIn(zone string, pods []*pod) {
	for _, p := range pods {
		w.elsewhere(p, zone)
	}
}

func TestWorkGoesToItsNeighbors(t *testing.T) {
	besideOne := func(then func(*world)) func(*world) {
		return func(w *world) {
			w.runIn("c", w.loose(1, whole()))
			then(w)
		}
	}
	onlyIn := func(zones ...string) poolOption {
		return editType(p5en, func(t *catalog.InstanceType) { t.Zones = zones })
	}
	runScenarios(t, []scenario{
		{name: "a gang", given: besideOne(func(w *world) { w.gang("job", 2, whole()) }), want: lines("job: buy 2 p5.48xlarge in c, new group")},
		{name: "loose pods", given: besideOne(func(w *world) { w.loose(2, whole()) }), want: lines("buy 2 p5.48xlarge in c")},
		{name: "pods that are placed node by node", given: besideOne(func(w *world) { w.loose(2, slice(app("x"), near("x", hostKey))) }),
			want: lines("buy 1 p5.48xlarge in c")},
		{name: "each namespace to its own", given: besideOne(func(w *world) {
			w.runIn("b", w.loose(1, whole(inNamespace("other"))))
			w.loose(2, whole())
			w.loose(3, whole(inNamespace("other")))
		}), want: lines("buy 2 p5.48xlarge in c", "buy 3 p5.48xlarge in b")},
		{name: "its application before its namespace", given: func(w *world) {
			w.runIn("a", w.loose(5, whole()))
			w.runIn("c", partOf("serve", w.loose(1, whole())...))
			partOf("serve", w.loose(1, whole())...)
		}, want: lines("buy 1 p5.48xlarge in c")},
		{name: "work that is planned", given: func(w *world) {
			w.gang("prefill", 2, whole(selecting(zoneKey, "b")))
			w.gang("decode", 2, whole())
		}, want: lines("prefill: buy 2 p5.48xlarge in b, new group", "decode: buy 2 p5.48xlarge in b, new group")},
		{name: "work that is next, and has fewer zones", given: func(w *world) {
			w.pool(onlyIn("c"))
			w.gang("prefill", 2, whole())
			w.gang("decode", 2, anyGPUs(selecting(typeKey, p5en)))
		}, want: lines("prefill: buy 2 p5.48xlarge in c, new group", "decode: buy 2 p5en.48xlarge in c, new group")},
		{name: "work that is next, and has a reservation", given: func(w *world) {
			w.pool(reserving("cr-1", 2))
			w.gang("prefill", 2, anyGPUs(selecting(typeKey, p4d)))
			w.gang("decode", 2, whole())
		}, want: lines("prefill: buy 2 p4d.24xlarge in b, new group", "decode: buy 2 p5.48xlarge in b, cr-1")},
		{name: "idle nodes for a gang", given: besideOne(func(w *world) {
			w.idle(2, p5, "a", "")
			w.idle(2, p5, "c", "")
			w.gang("job", 2, whole())
		}), want: lines("job: use 2 p5.48xlarge in c")},
		{name: "idle nodes for loose pods", given: besideOne(func(w *world) {
			w.idle(2, p5, "a", "")
			w.idle(2, p5, "c", "")
			w.loose(3, whole())
		}), want: lines("use 2 p5.48xlarge in c", "buy 1 p5.48xlarge in c")},
		{name: "an idle node elsewhere does not draw a gang", given: besideOne(func(w *world) {
			w.idle(1, p5, "a", "")
			w.gang("job", 8, whole())
		}), want: lines("job: buy 8 p5.48xlarge in c, new group")},
		{name: "nor do enough for all of it", given: besideOne(func(w *world) {
			w.idle(2, p5, "a", "")
			w.gang("job", 2, whole())
		}), want: lines("job: buy 2 p5.48xlarge in c, new group")},
		{name: "with no neighbor, where Weft has the most nodes", given: func(w *world) {
			w.idle(1, c5n, "b", "")
			w.gang("job", 2, whole())
		}, want: lines("job: buy 2 p5.48xlarge in b, new group")},

		{name: "unless it selects another zone", given: besideOne(func(w *world) { w.loose(1, whole(selecting(zoneKey, "a"))) }),
			want: lines("buy 1 p5.48xlarge in a")},
		{name: "or a reservation is elsewhere", given: besideOne(func(w *world) {
			w.pool(reserving("cr-1", 2))
			w.gang("job", 2, whole())
		}), want: lines("job: buy 2 p5.48xlarge in b, cr-1")},
		{name: "or spot is cheaper elsewhere", given: besideOne(func(w *world) {
			w.pool(withSpot())
			w.gang("job", 2, whole())
		}), want: lines("job: buy 2 p5.48xlarge in b, spot, new group")},
		{name: "or the zone is sold out", given: besideOne(func(w *world) {
			w.exclude(soldOut(p5, "c", 1))
			w.gang("job", 2, whole())
		}), want: lines("job: buy 2 p5.48xlarge in a, new group")},
		{name: "and then idle nodes serve", given: besideOne(func(w *world) {
			w.exclude(soldOut(p5, "c", 1))
			w.idle(3, p5, "b", "")
			w.gang("job", 2, whole())
			w.loose(1, whole())
		}), want: lines("job: use 2 p5.48xlarge in b", "use 1 p5.48xlarge in b")},
		{name: "or the pool is at its limit", given: besideOne(func(w *world) {
			w.pool(maxNodes(3))
			w.idle(3, p5, "a", "")
			w.gang("job", 2, whole())
			w.loose(1, whole())
		}), want: lines("job: use 2 p5.48xlarge in a", "use 1 p5.48xlarge in a")},
		{name: "or idle nodes are in a reservation", given: besideOne(func(w *world) {
			w.pool(reserving("cr-1", 3))
			w.idleIn(3, "cr-1")
			w.gang("job", 2, whole())
			w.loose(1, whole())
		}), want: lines("job: use 2 p5.48xlarge in b", "use 1 p5.48xlarge in b")},
	})
}
