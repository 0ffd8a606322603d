package workloads_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/scheduling/clustertest"
	"github.com/weft-efa/weft/internal/scheduling/workloads"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

func TestEveryCauseCostsTwoSetsAndThenSingleNodes(t *testing.T) {
	const size = 4
	for c, says := range map[cause]string{
		neverReady: "it did not join", tainted: "the taint surprise:NoSchedule", smaller: "offers 20 where", cordoned: "cordoned it",
		failsUnseen: "it did not join", vanishing: "went away", neverBind: "did not bind", neverStart: "did not start", foreignPods: "pod ml/intruder takes 10",
	} {
		for _, gangSize := range []int{0, size} {
			t.Run(fmt.Sprintf("%s, gang size %d", c, gangSize), func(t *testing.T) {
				w := newWorld(c)
				w.submit("job", size, gangSize)
				for i := 0; i < 400 && w.status().Phase != v1beta1.WorkloadPaused; i++ {
					w.run(step)
				}
				if s := w.status(); s.Phase != v1beta1.WorkloadPaused || !strings.Contains(s.Message, says) || w.bought() != 2*size {
					t.Fatalf("after launches of %v it is %s: %s; want it paused after %d nodes, and %q", w.launches, s.Phase, s.Message, 2*size, says)
				}

				before := len(w.launches)
				w.run(24 * time.Hour)
				// The pauses last 15 and 30 minutes, and 1, 2, 4, 6 and 6 hours.
				if later := w.launches[before:]; len(later) < 6 || len(later) > 7 || slices.Max(later) > 1 {
					t.Errorf("a day brings launches of %v, want 6 or 7 of one node", later)
				}
				checkAllWasted(t, w)

				w.cause = none
				w.run(8 * time.Hour)
				if s := w.status(); s.Phase != v1beta1.WorkloadRunning || s.Fruitless != nil || len(w.ManagedNodes) != size {
					t.Errorf("without the cause it is %s on %d nodes: %s", s.Phase, len(w.ManagedNodes), s.Message)
				}
			})
		}
	}
}

func checkAllWasted(t *testing.T, w *world) {
	t.Helper()
	s := w.status()
	total, wasted := workloads.CostAt(&s.Cost, w.Now)
	paid := w.nodeTime.Hours() * price
	least := 0.7 * paid
	if w.cause == failsUnseen {
		// A record's cost starts with the first round that sees the node.
		least = paid - float64(w.bought())*step.Hours()*price - 0.01
	}
	if total > paid || total < least || wasted < 0.9*total {
		t.Errorf("the record has $%.2f, of which $%.2f wasted, and the nodes cost $%.2f", total, wasted, paid)
	}
}

func TestGangIsPausedAlthoughNoRoundSeesItsClaims(t *testing.T) {
	w := newWorld(goneUnseen)
	w.submit("job", 4, 4)
	if w.run(10 * time.Minute); w.status().Phase != v1beta1.WorkloadPaused || w.bought() != 8 {
		t.Errorf("after launches of %v it is %s, want it paused after 8 nodes", w.launches, w.status().Phase)
	}
}

func TestSetCountsAlthoughTheControllerWasAwayForHoursAfterItsLaunch(t *testing.T) {
	w := newWorld(tainted)
	w.submit("job", 4, 4)
	w.round()
	w.Now = w.Now.Add(3 * time.Hour)
	// One leader has marked the claims, and ended before it wrote the record.
	w.advanceNodes()
	for _, managed := range w.ManagedNodes {
		w.Set(managed, v1beta1.ConditionIdle, condition.True("Idle", ""), 0)
	}
	w.leadingSince = w.Now
	for i := 0; i < 400 && w.status().Phase != v1beta1.WorkloadPaused; i++ {
		w.run(step)
	}
	if w.status().Phase != v1beta1.WorkloadPaused || w.bought() != 8 {
		t.Errorf("after launches of %v it is %s, want it paused after 8 nodes", w.launches, w.status().Phase)
	}
}

func TestHealthyJobIsWrittenOnChangeAndCostsWhatItsNodesDo(t *testing.T) {
	w := newWorld(none)
	w.submit("job", 3, 3)
	w.run(10 * time.Minute)
	writes := w.writes
	w.run(10 * time.Hour)
	if w.writes != writes || w.bought() != 3 {
		t.Errorf("ten hours bring %d writes, and %d nodes were bought", w.writes-writes, w.bought())
	}
	paid := w.nodeTime.Hours() * price
	w.remove("job")
	w.run(time.Hour)
	s := w.status()
	if total := workloads.Dollars(s.Cost.Total); s.Phase != v1beta1.WorkloadFinished || math.Abs(total/paid-1) > 0.001 || s.Cost.Wasted != "0.00" {
		t.Errorf("it is %s, and cost $%.2f with $%s wasted; want $%.2f", s.Phase, total, s.Cost.Wasted, paid)
	}
	if w.run(24 * time.Hour); len(w.records) > 0 {
		t.Errorf("a day later %d records are left", len(w.records))
	}
}

func TestWhatEndsAPause(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		ends   bool
	}{
		"nothing":                {change: func(*world) {}},
		"the pods are made anew": {change: func(w *world) { w.remove("job"); w.submit("job", 2, 2) }},
		"the job is renamed":     {change: func(w *world) { w.remove("job"); w.submit("other", 2, 2) }},
		"the pool":               {func(w *world) { w.Pool.Generation++ }, true},
		"the class":              {func(w *world) { w.Class.Generation++ }, true},
		"the node image":         {func(w *world) { w.Class.Status.AMIs[0].ID = "ami-2" }, true},
		"the pods' image":        {func(w *world) { w.Pods[0].Spec.Containers[0].Image = "fixed" }, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(neverReady)
			w.submit("job", 2, 2)
			w.run(8 * time.Minute)
			c.change(w)
			w.run(time.Minute)
			if want := map[bool]int{false: 4, true: 5}[c.ends]; w.bought() != want {
				t.Errorf("the launches are of %v nodes, want %d in all", w.launches, want)
			}
		})
	}
}

func TestStreamOfShortLivedJobsCannotKeepANodeForEver(t *testing.T) {
	w := newWorld(neverStart)
	for i := range 12 * 24 {
		w.remove(fmt.Sprint("job-", i-1))
		w.submit(fmt.Sprint("job-", i), 1, 0)
		w.run(5 * time.Minute)
	}
	// Each node lasts as long as the pool's timeouts add up to, which is 95 minutes, and the pauses between them grow.
	if w.bought() > 8 || w.nodeTime > 13*time.Hour {
		t.Errorf("a day of jobs that never start bought %d nodes, for %s", w.bought(), w.nodeTime)
	}
}

func TestGangIsNotHeldForEverForANodeThatCannotBeHad(t *testing.T) {
	w := newWorld(none)
	w.submit("job", 3, 3)
	w.run(10 * time.Minute)
	w.Pool.Spec.Limits.Nodes, w.ManagedNodes = new(int32(2)), w.ManagedNodes[1:]
	w.run(24 * time.Hour)
	if s := w.status(); s.Phase != v1beta1.WorkloadDegraded || len(w.ManagedNodes) != 2 {
		t.Fatalf("with two members running it is %s on %d nodes", s.Phase, len(w.ManagedNodes))
	}

	w.remove("job")
	w.submit("job", 3, 3)
	if w.run(45 * time.Minute); len(w.ManagedNodes) != 2 {
		t.Errorf("45 minutes after a restart it has %d nodes, want both", len(w.ManagedNodes))
	}
	if w.run(10 * time.Minute); len(w.ManagedNodes) != 0 {
		t.Errorf("after 55 minutes it has %d nodes, want none", len(w.ManagedNodes))
	}
}

func TestBlockedDrainCostsTwoNodesAndDoesNotHoldUpTheSuccessor(t *testing.T) {
	for _, gangSize := range []int{0, 2} {
		w := newWorld(none)
		w.submit("job", 2, gangSize)
		w.run(10 * time.Minute)
		w.ManagedNodes[0].Claim.DeletionTimestamp = new(metav1.NewTime(w.Now))
		if w.run(45 * time.Minute); len(w.ManagedNodes) != 3 {
			t.Errorf("gang size %d: 45 minutes into the drain there are %d nodes, want a replacement too", gangSize, len(w.ManagedNodes))
		}
		if w.run(70 * time.Minute); w.bought() != 4 || len(w.ManagedNodes) != 2 {
			t.Errorf("gang size %d: after two hours %d nodes were bought and %d are left, want 4 and 2", gangSize, w.bought(), len(w.ManagedNodes))
		}
		w.ManagedNodes = w.ManagedNodes[1:]
		if w.run(5 * time.Minute); w.status().Phase != v1beta1.WorkloadRunning {
			t.Errorf("gang size %d: 5 minutes after the eviction it is %s: %s", gangSize, w.status().Phase, w.status().Message)
		}
	}
}

func TestJobsThatGoBeforeTheirNodesDoShareAPause(t *testing.T) {
	w := newWorld(neverStart)
	for i := range 48 {
		w.submit(fmt.Sprint("job-", i), 2, 2)
		w.run(5 * time.Minute)
		w.remove(fmt.Sprint("job-", i))
		w.run(25 * time.Minute)
	}
	if w.bought() > 2*2+8 {
		t.Errorf("a day of jobs that never start brings launches of %v", w.launches)
	}
}

func TestPodThatAWorkingNodeDoesNotTakeGetsAnother(t *testing.T) {
	w := newWorld(neverBind)
	w.Node(clustertest.Small, 1)
	w.submit("job", 1, 0)
	if w.run(11 * time.Minute); w.bought() != 1 {
		t.Fatalf("a minute after the bind timeout %d nodes were bought, want 1", w.bought())
	}
	w.cause = none
	small := w.Pod(nil, 1)
	small.Name, small.UID = "small", "small"
	if w.run(5 * time.Minute); w.status().Phase != v1beta1.WorkloadRunning || small.Spec.NodeName != "a" {
		t.Errorf("the job is %s, and another pod went to node %q, want a", w.status().Phase, small.Spec.NodeName)
	}
}

func TestLeaderThatStartsSlowlyKeepsItsGangsNodes(t *testing.T) {
	w := newWorld(neverStart)
	w.submit("job", 1, 3)
	w.run(25 * time.Minute)
	w.cause = none
	w.submit("job", 2, 3)
	if w.run(2 * time.Minute); w.status().Phase != v1beta1.WorkloadRunning || w.bought() != 3 {
		t.Errorf("it is %s after launches of %v", w.status().Phase, w.launches)
	}
}

func TestResourceQuota(t *testing.T) {
	priorityClass := &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
		{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{"high"}},
	}}
	for name, c := range map[string]struct {
		entry      corev1.ResourceName
		hard, used string
		spec       corev1.ResourceQuotaSpec
		blocks     bool
	}{
		"exactly enough":           {entry: "requests.cpu", hard: "90", used: "30"},
		"one short":                {entry: "requests.cpu", hard: "89", used: "30", blocks: true},
		"the short name":           {entry: "cpu", hard: "90", used: "31", blocks: true},
		"pods":                     {entry: "count/pods", hard: "2", used: "1", blocks: true},
		"what the pods do not use": {entry: "requests.nvidia.com/gpu", hard: "0", used: "8"},
		"another priority class":   {entry: "pods", hard: "0", used: "0", spec: corev1.ResourceQuotaSpec{ScopeSelector: priorityClass}},
		"a scope that matches":     {"pods", "1", "1", corev1.ResourceQuotaSpec{Scopes: []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeNotTerminating}}, true},
		"an unknown scope":         {entry: "pods", hard: "1", used: "1", spec: corev1.ResourceQuotaSpec{Scopes: []corev1.ResourceQuotaScope{"Future"}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(none)
			w.ResourceQuotas = []*corev1.ResourceQuota{{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "team"}, Spec: c.spec, Status: corev1.ResourceQuotaStatus{
				Hard: corev1.ResourceList{c.entry: resource.MustParse(c.hard)}, Used: corev1.ResourceList{c.entry: resource.MustParse(c.used)},
			}}}
			w.submit("job", 1, 3)
			w.run(time.Minute)
			if s := w.status(); (w.bought() == 0) != c.blocks || strings.Contains(s.Message, "ResourceQuota team") != c.blocks {
				t.Errorf("%d nodes were bought, and the record says %q", w.bought(), s.Message)
			}
		})
	}
}

func BenchmarkRoundWith2000WaitingGangs(b *testing.B) {
	w := newWorld(none)
	w.Pool.Spec.Limits.Nodes = new(int32(1))
	for i := range 2000 {
		w.submit(fmt.Sprint("job-", i), 2, 2)
	}
	w.round()
	b.ReportAllocs()
	for b.Loop() {
		w.round()
	}
}

func TestPodThatBecomesPartOfAGangLeavesNoRecordBehind(t *testing.T) {
	w := newWorld(none)
	w.Pool.Spec.Limits.Nodes = new(int32(0))
	w.submit("job", 1, 0)
	w.run(step)
	w.remove("job")
	w.submit("job", 2, 2)
	w.run(step)
	if records := slices.Collect(maps.Values(w.records)); len(records) != 1 || records[0].Spec.Gang == "" {
		t.Errorf("got the records %+v, want only the gang's", records)
	}
}
