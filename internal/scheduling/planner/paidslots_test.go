package planner_test

import (
	"testing"
	"time"

	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// idleSlots leaves a reservation of 2 full of idle nodes, and changes those.
func idleSlots(w *world, change func(*planner.Node), options ...poolOption) {
	w.pool(append(options, reserving("cr-1", 2))...)
	w.end(w.running("first", 2, 0))
	for _, n := range w.nodes {
		n.Since = w.Now
		change(n)
	}
}

func drifted(n *planner.Node) { n.Outdated = true }
func leaving(n *planner.Node) { n.State = planner.Leaving }

func TestPaidSlotsComeFirst(t *testing.T) {
	waits, freed, pays := "job: 2 wait: AwaitingReserved", "give up 2 in b: MakingRoom", "job: buy 2 p5.48xlarge in b, new group"
	paysInA := "job: buy 2 p5.48xlarge in a, new group"
	job := func(change func(*planner.Node), options ...poolOption) func(*world) {
		return func(w *world) {
			idleSlots(w, change, options...)
			w.gang("job", 2, whole())
		}
	}
	runScenarios(t, []scenario{
		{name: "idle nodes that suit are used", given: job(func(*planner.Node) {}), want: lines("job: use 2 p5.48xlarge in b")},
		{name: "drifted ones are removed", given: job(drifted), want: lines(waits, freed)},
		{name: "leaving ones are waited for", given: job(leaving), want: lines(waits)},
		{name: "not one that has been leaving for too long", given: job(func(n *planner.Node) {
			n.State, n.Since = planner.Leaving, n.Since.Add(-11*time.Minute)
		}), want: lines(paysInA)},
		{name: "nor a protected one", given: job(func(n *planner.Node) { n.Outdated, n.Lasting = true, true }), want: lines(pays)},
		{name: "nor with a wait of 0", given: job(drifted, queueing(v1beta1.QueuePolicy{WaitForReserved: "0s"})), want: lines(pays)},
		{name: "those of another pool", given: func(w *world) {
			idleSlots(w, func(*planner.Node) {})
			w.Pools = append(w.Pools, newPool("other", reserving("cr-1", 2)))
			w.gang("job", 2, whole(selecting(v1beta1.LabelPool, "other")))
		}, want: lines(waits, freed)},
		{name: "the slots go to the gang that waited, and the next pays", given: func(w *world) {
			job(leaving)(w)
			w.gang("next", 2, whole())
		}, want: lines(waits, "next: buy 2 p5.48xlarge in a, new group")},
		{name: "a larger gang waits for its part", given: func(w *world) {
			idleSlots(w, leaving)
			w.gang("job", 3, whole())
		}, want: lines("job: 3 wait: AwaitingReserved")},
		{name: "a gang that cannot use them does not", given: func(w *world) {
			idleSlots(w, drifted)
			w.gang("job", 2, whole(selecting(zoneKey, "a")))
		}, want: lines(paysInA)},
		{name: "a heavier pool still comes first", given: func(w *world) {
			job(drifted)(w)
			w.Pools = append(w.Pools, newPool("heavy", weight(1)))
		}, want: lines("job: buy 2 p5.48xlarge in b from heavy, new group")},
		{name: "a running gang that lost a node does not wait", given: func(w *world) {
			w.pool(reserving("cr-1", 2))
			w.running("job", 2, 0)
			w.nodes[0].Since = w.Now
			w.lose(w.nodes[0])
		}, want: lines("job: buy 1 p5.48xlarge in b")},
		{name: "as many loose pods wait as get slots", given: func(w *world) {
			idleSlots(w, drifted)
			w.loose(3, whole())
		}, want: lines("2 wait: AwaitingReserved", freed, "buy 1 p5.48xlarge in b")},
	})
}

func TestGangWaitsForTheRestOfOneThatIsEnding(t *testing.T) {
	ending := func(ago time.Duration, s shapeOption) func(*world) {
		return func(w *world) {
			w.pool(maxNodes(7))
			w.running("first", 4, 0)
			w.node(w.pods[0].node).Since = w.Now.Add(-ago)
			w.pods = w.pods[1:]
			w.gang("next", 4, whole(s))
		}
	}
	runScenarios(t, []scenario{
		{name: "a node has just come free", given: func(w *world) {
			ending(time.Second, tolerant)(w)
			w.gang("last", 1, whole())
		}, want: lines("next: 4 wait: GangEnding", "last: 1 wait: LimitReached"), says: "ml/first, which is ending"},
		{name: "its pods ended before their start was recorded", given: func(w *world) {
			ending(time.Second, tolerant)(w)
			for _, n := range w.nodes {
				n.Booking.Started = false
			}
		}, want: lines("next: 4 wait: GangEnding")},
		{name: "no other has followed", given: ending(time.Minute, tolerant),
			want: lines("next: use 1 p5.48xlarge in a", "next: buy 3 p5.48xlarge in a, group-first")},
		{name: "its nodes are of no use", given: ending(time.Second, selecting(zoneKey, "b")),
			want: lines("next: 4 wait: MakingRoom", "give up 1 in a: MakingRoom")},
	})
}

func TestGangWaitsToLearnWhetherAnotherHasFinished(t *testing.T) {
	ended := func(ago time.Duration) func(*world) {
		return func(w *world) {
			idleSlots(w, func(n *planner.Node) { n.HeldForRestart, n.Since = true, w.Now.Add(-ago) })
			w.gang("job", 2, whole())
		}
	}
	runScenarios(t, []scenario{
		{name: "its last pod has just ended", given: ended(time.Second), want: lines("job: 2 wait: GangEnding"), says: "ml/first, which has just ended"},
		{name: "it is restarting", given: ended(time.Minute), want: lines("job: buy 2 p5.48xlarge in b, new group")},
	})
}
