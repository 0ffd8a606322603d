package planner_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

const inB = " " + gb200 + " in b"

// cliqueGang gives a world some UltraServers, and a gang of n that must be in one.
func cliqueGang(n int, options ...poolOption) func(*world) {
	return func(w *world) {
		w.pool(options...)
		w.gang("job", n, inClique("job"))
	}
}

func TestGangsInOneUltraServer(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "the fullest that holds it", given: cliqueGang(4, ultraServer("A", 18), ultraServer("B", 3), ultraServer("C", 9)), want: lines("job: buy 4" + inB + ", C1")},
		{
			name: "a block of several reservations", given: cliqueGang(12, ultraServer("A", 18), ultraServer("B", 9, 4)),
			want: lines("job: buy 9"+inB+", B1", "job: buy 3"+inB+", B2"),
		},
		{name: "none is large enough", given: cliqueGang(19, ultraServer("A", 9), ultraServer("B", 18)), want: lines("job: 19 wait: ReservationFull"),
			says: "needs 19 p6e-gb200.36xlarge in one UltraServer, for a required pod affinity over nvidia.com/gpu.clique, and the largest that it can use, B, has 18 slots"},
		{name: "none has the room now", given: func(w *world) {
			w.pool(ultraServer("A", 9), ultraServer("B", 9))
			w.gang("first", 5, inClique("first"))
			w.gang("second", 5, inClique("second"))
			w.run()
			w.gang("job", 5, inClique("job"))
		}, want: lines("job: 5 wait: ReservationFull"), says: "none has that many slots free; wait, or select another Capacity Block. It fits once other work ends"},
		{name: "no top-up on demand", given: cliqueGang(4, ultraServer("A", 3), func(s *poolSpec) {
			sold := *s.types[len(s.types)-1]
			sold.OnDemand, sold.Zones, sold.Price = true, []string{"b"}, 40
			s.types[len(s.types)-1] = &sold
		}), want: lines("job: 4 wait: ReservationFull")},
		{name: "a limit is named", given: cliqueGang(4, ultraServer("A", 3), ultraServer("B", 9), maxNodes(2)), want: lines("job: 4 wait: LimitReached"), says: "spec.limits.nodes"},
		{name: "no block is selected", given: cliqueGang(2), want: lines("job: 2 wait: NoMatchingType"), says: "select a Capacity Block of UltraServers"},
		{name: "a block of p5 is no UltraServer", given: cliqueGang(2, reserving("cr", 4, block(-1, 1e15))), want: lines("job: 2 wait: NoMatchingType")},
		{name: "an impaired one is skipped", given: cliqueGang(2, ultraServer("A", 9), ultraServer("B", 18), impaired("A")), want: lines("job: buy 2" + inB + ", B1")},
		{name: "and named", given: cliqueGang(9, ultraServer("A", 9), ultraServer("B", 4), impaired("A")), want: lines("job: 9 wait: ReservationFull"),
			says: "Capacity Block A1 has an impaired interconnect"},
		{name: "an unlaunchable one", given: cliqueGang(2, ultraServer("A", 9), editReservations("A", func(r *v1beta1.CapacityReservation) { r.State = "unlaunchable" })),
			want: lines("job: 2 wait: OfferingUnavailable"), says: "Capacity Block A1 is unlaunchable"},
		{name: "idle nodes of an impaired one are not taken", given: func(w *world) {
			cliqueGang(2, ultraServer("A", 2), ultraServer("B", 9), impaired("A"))(w)
			w.idleIn(2, "A1")
		}, want: lines("job: buy 2" + inB + ", B1")},
		{name: "work that runs there stays", given: func(w *world) {
			cliqueGang(2, ultraServer("A", 2), ultraServer("B", 9))(w)
			w.run()
			w.pool(ultraServer("A", 2), ultraServer("B", 9), impaired("A"))
		}},
		{name: "a gang that restarts leaves it", given: func(w *world) {
			cliqueGang(2, ultraServer("A", 2), ultraServer("B", 9))(w)
			w.run()
			for _, p := range w.pods {
				p.node = ""
			}
			w.pool(ultraServer("A", 2), ultraServer("B", 9), impaired("A"))
		}, want: lines("job: buy 2" + inB + ", B1")},
		{name: "and so does one whose nodes are booting", given: func(w *world) {
			cliqueGang(2, ultraServer("A", 2), ultraServer("B", 9))(w)
			w.rounds(1)
			w.pool(ultraServer("A", 2), ultraServer("B", 9), impaired("A"))
		}, want: lines("job: buy 2" + inB + ", B1")},
		{name: "idle nodes of two are not mixed", given: func(w *world) {
			cliqueGang(4, ultraServer("A", 3), ultraServer("B", 5))(w)
			w.idleIn(3, "A1")
			w.idleIn(2, "B1")
		}, want: lines("job: use 2"+inB, "job: buy 2"+inB+", B1")},
		{name: "idle nodes do not draw it into an emptier one", given: func(w *world) {
			cliqueGang(2, ultraServer("A", 18), ultraServer("B", 9))(w)
			w.idleIn(18, "A1")
		}, want: lines("job: buy 2" + inB + ", B1")},
		{name: "a leader takes its workers to one that holds them all", given: func(w *world) {
			cliqueGang(4, ultraServer("A", 1), ultraServer("B", 4), ultraServer("C", 5))(w)
			w.members(w.gangs[0], 1, shape("gpu=4 efa=8", app("job"), near("job", cliqueKey)))
		}, want: lines("job: buy 1"+inB+", C1", "job: buy 4"+inB+", C1")},
		{name: "roles that each want their own", given: func(w *world) {
			w.pool(ultraServer("A", 9), ultraServer("B", 18))
			g := w.gang("job", 3, inClique("left", avoiding("right", cliqueKey)))
			w.members(g, 3, inClique("right", avoiding("left", cliqueKey)))
		}, want: lines("job: buy 3"+inB+", A1", "job: buy 3"+inB+", B1")},
		{name: "Trainium's label", given: func(w *world) {
			trn2u := func(s *poolSpec) {
				known, _ := catalog.Lookup("trn2.48xlarge")
				renamed := *known
				renamed.Name = "trn2u.48xlarge"
				s.types = append(s.types, &renamed)
				editReservations("", func(r *v1beta1.CapacityReservation) { r.InstanceType = renamed.Name })(s)
			}
			w.pool(ultraServer("A", 3), ultraServer("B", 4), trn2u)
			w.gang("job", 4, shape("efa=16", app("job"), near("job", neuronServerKey)))
		}, want: lines("job: buy 4 trn2u.48xlarge in b, B1")},
	})
}

func TestGangsStayInTheirUltraServer(t *testing.T) {
	// running starts a gang of 4 in A, and then adds a fuller UltraServer.
	running := func(w *world, slots int32, options ...poolOption) {
		cliqueGang(4, ultraServer("A", slots))(w)
		w.run()
		w.pool(append([]poolOption{ultraServer("A", slots), ultraServer("B", 2)}, options...)...)
	}
	runScenarios(t, []scenario{
		{name: "a replacement", given: func(w *world) {
			running(w, 9)
			w.idleIn(1, "B1")
			w.lose(w.nodes[0])
		}, want: lines("job: buy 1" + inB + ", A1")},
		{name: "waits for the slot of the node that leaves", given: func(w *world) {
			running(w, 4)
			w.lose(w.nodes[0])
		}, want: lines("job: 1 wait: MakingRoom")},
		{name: "or for one that someone else has", given: func(w *world) {
			running(w, 4, editReservations("A", func(r *v1beta1.CapacityReservation) { r.FreeSlots = 0 }))
			w.lose(w.nodes[0])
			w.reap()
		}, want: lines("job: 1 wait: ReservationFull"), says: "A, where it must be, has too few slots free"},
		{name: "on nodes that an earlier version launched", given: func(w *world) {
			running(w, 9)
			for _, n := range w.nodes {
				n.CapacityBlockID = ""
			}
			w.lose(w.nodes[0])
		}, want: lines("job: buy 1" + inB + ", A1")},
		{name: "a spare", given: func(w *world) {
			running(w, 9, spares("1"))
			w.idleIn(1, "B1")
		}, want: lines("job: buy 1" + inB + ", A1, spare")},
		{name: "no spare elsewhere", given: func(w *world) { running(w, 4, spares("1")) }, want: lines("job: lacks spares: ReservationFull")},
		{name: "unless the pods could use it", given: func(w *world) {
			w.pool(ultraServer("A", 4), ultraServer("B", 2), spares("1"))
			w.gang("job", 4, anyClique())
			w.run()
		}, want: lines("job: buy 1" + inB + ", B1, spare")},
		{name: "one that has not started moves as a whole", given: func(w *world) {
			cliqueGang(4, ultraServer("A", 4))(w)
			w.rounds(1)
			w.lose(w.nodes[0])
			w.reap()
			w.pool(ultraServer("A", 3), ultraServer("B", 9))
		}, want: lines("give up 3 in b: "+planner.RemovalRollback, "job: buy 4"+inB+", B1")},
	})
}

func TestAGangLetsGoOfItsNodesInOtherUltraServers(t *testing.T) {
	w := newWorld()
	w.pool(ultraServer("A", 3), ultraServer("B", 2))
	w.gang("job", 5, anyClique())
	w.rounds(2)
	// The job is submitted again, smaller and with an affinity.
	w.end(w.gangs[0])
	w.gang("job", 3, inClique("job"))
	plan := validPlan(t, w)
	if strays := plan.Gangs[0].Strays; len(plan.Placements) != 3 || len(strays) != 2 || strays[0].CapacityBlockID != "B" {
		t.Errorf("got %q and %d strays, want the 3 nodes of A, and those of B let go", summarise(plan), len(strays))
	}
}

func TestWorkWithoutAnAffinityOnUltraServers(t *testing.T) {
	three := func(w *world) {
		w.pool(ultraServer("A", 9), ultraServer("B", 18), ultraServer("C", 18), ultraServer("D", 4))
	}
	runScenarios(t, []scenario{
		{name: "spans few, and leaves one whole", given: func(w *world) {
			three(w)
			w.gang("job", 27, anyClique())
		}, want: lines("job: buy 18"+inB+", B1", "job: buy 9"+inB+", A1")},
		{name: "a fixed group", given: func(w *world) {
			w.pool(ultraServer("A", 4), ultraServer("B", 18), ultraServer("C", 3, 3), replicas(6), requiring(typeKey, gb200))
		}, want: lines("buy 3"+inB+", C1", "buy 3"+inB+", C2")},
		{name: "a loose pod fills the fullest", given: func(w *world) {
			three(w)
			w.loose(1, anyClique())
		}, want: lines("buy 1" + inB + ", D1")},
		{name: "loose pods that must be together", given: func(w *world) {
			three(w)
			w.loose(6, inClique("web"))
		}, want: lines("buy 6" + inB + ", A1")},
		{name: "a pod that names no architecture stays off", given: func(w *world) {
			three(w)
			w.loose(1, shape("gpu=4 efa=4"))
		}, want: lines("buy 1 p4d.24xlarge in a")},
		{name: "a clique that a node has shown", given: func(w *world) {
			three(w)
			w.idleIn(1, "C1")
			w.gang("job", 3, shape("gpu=4 efa=4", selecting(cliqueKey, "clique-of-C")))
		}, want: lines("job: use 1"+inB, "job: buy 2"+inB+", C1")},
		{name: "one that none has", given: func(w *world) {
			three(w)
			w.gang("job", 3, shape("gpu=4 efa=4", selecting(cliqueKey, "guess")))
		}, want: lines("job: 3 wait: NoMatchingType"), says: "cannot be known before launch"},
		{name: "the type with no block", given: func(w *world) {
			w.pool(ultraServer("A"))
			w.gang("job", 3, shape("gpu=4 efa=4", selecting(typeKey, gb200)))
		}, want: lines("job: 3 wait: NoMatchingType"), says: "sold only in Capacity Blocks"},
	})
}

func TestPlacementsAwaitTheirLabel(t *testing.T) {
	other := corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: "NotIn", Values: []string{"x"}}}}
	for name, test := range map[string]struct {
		shape demand.Shape
		want  string
	}{
		"an affinity":            {inClique("job"), cliqueKey},
		"a selector":             {anyClique(), cliqueKey},
		"one term of two":        {shape("efa=1", needing(term(cliqueKey, corev1.NodeSelectorOpExists), other)), ""},
		"no need":                {shape("efa=1"), ""},
		"a label that Weft sets": {shape("efa=1", near("job", ultraServerKey)), ""},
	} {
		node := &planner.Node{Machine: &v1beta1.Machine{ReservationID: "cr-1"}, State: planner.Ready, NodeLabels: map[string]string{ultraServerKey: "A"}}
		p := planner.Placement{Node: node, Fills: []planner.Fill{{Set: &demand.PodSet{Shape: test.shape}}}}
		if got := p.AwaitedLabel(); got != test.want || p.Ready() != (got == "") {
			t.Errorf("%s: awaits %q, want %q", name, got, test.want)
		}
		if addClique(node.NodeLabels); !p.Ready() {
			t.Errorf("%s: is not ready with the label", name)
		}
	}
}
