package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "github.com/weft-efa/weft/test/harness"
)

// fleetRefill is how long EC2 takes to allow another call that changes something. Jobs that came faster than this
// would measure the wait for its request buckets.
const fleetRefill = 600 * time.Millisecond

// BenchmarkJobToCreateFleet times an Indexed Job from just before it is sent to the API server until EC2 has carried
// out its CreateFleet. That includes the Job controller, the scheduler and the creation of a placement group. The launch
// template exists already, and no node boots.
func BenchmarkJobToCreateFleet(b *testing.B) {
	for _, bench := range []struct {
		nodes int32
		jobs  int
		// A throttled account gets 1000 instances at once, and then two a second.
		throttle bool
	}{{4, 21, true}, {256, 3, false}} {
		b.Run(fmt.Sprintf("nodes=%d", bench.nodes), func(b *testing.B) {
			env := suite.New(b, h.Options{Scenario: fmt.Sprintf("{bootSeconds: 3600, throttle: %t}", bench.throttle)})
			submit(env, "warm-up", 1)
			var total, toUnschedulable []time.Duration
			for b.Loop() {
				for range bench.jobs {
					launched, unschedulable := submit(env, fmt.Sprint("job-", len(total)), bench.nodes)
					total, toUnschedulable = append(total, launched), append(toUnschedulable, unschedulable)
				}
			}
			env.Must(h.Is("templates created", len(env.Calls("CreateLaunchTemplate")), 1))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(total), "median-ms")
			b.ReportMetric(slices.Max(total).Seconds()*1000, "max-ms")
			b.ReportMetric(median(toUnschedulable), "kubernetes-median-ms")
			b.ReportMetric(float64(len(env.Calls("CreateFleet"))-1)/float64(len(total)), "fleet-calls/gang")
		})
	}
}

// submit creates a Job, and waits until the cluster is at rest again. It returns the time until the first CreateFleet,
// and the part of that which passed before any pod was unschedulable.
func submit(env *h.Env, name string, size int32) (launched, unschedulable time.Duration) {
	calls, bought := len(env.Calls("CreateFleet")), env.Bought()
	start := time.Now()
	env.Create(h.Gang(name, size, h.WholeNode))
	env.WaitForInstances(bought + int(size))
	env.WaitForPods(int(size), corev1.PodPending, h.App(name))
	env.EventuallyWithin(5*time.Minute, func() error {
		return h.Is("booting nodes", int(env.Metric("weft_nodes", "state=Booting")), env.Bought())
	})
	env.Consistently(fleetRefill, func() error { return h.Is("instances", env.Bought(), bought+int(size)) })
	return env.Calls("CreateFleet")[calls].Time.Sub(start), firstRefusal(env, name).Sub(start)
}

// firstRefusal is when the scheduler first found no node for one of a Job's pods.
func firstRefusal(env *h.Env, job string) (first time.Time) {
	env.Eventually(func() error {
		var events corev1.EventList
		env.Must(env.Client.List(env.Context(), &events, client.InNamespace(env.Namespace), client.MatchingFields{"reason": "FailedScheduling"}))
		for _, event := range events.Items {
			if at := event.EventTime.Time; strings.HasPrefix(event.InvolvedObject.Name, job+"-") && (first.IsZero() || at.Before(first)) {
				first = at
			}
		}
		return h.Is("the scheduler has refused a pod", !first.IsZero(), true)
	})
	return first
}

func median(times []time.Duration) (milliseconds float64) {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
