package adoption

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/node/health"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/providers/cluster"
	"github.com/weft-efa/weft/internal/providers/instance"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type change func(*Unclaimed)

// unclaimed returns a day-old instance of this cluster, of which the cluster has nothing.
func unclaimed(changes ...change) *Unclaimed {
	u := &Unclaimed{Instance: instance.Instance{
		ID: "i-1", State: instance.StateRunning, Type: "p5.48xlarge", Zone: "us-east-1a", CapacityType: v1beta1.CapacityOnDemand, EFAs: 32,
		PrivateDNSName: "ip-10-0-0-1.ec2.internal", LaunchTime: now.Add(-24 * time.Hour),
		Tags: map[string]string{
			v1beta1.TagCluster: "ml", v1beta1.TagClusterID: "ours", v1beta1.TagLaunch: "gpu-1", v1beta1.TagPool: "gpu", v1beta1.TagNodeClass: "default",
		},
	}}
	for _, change := range changes {
		change(u)
	}
	return u
}

func joined(u *Unclaimed) {
	u.Nodes = append(u.Nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: "ip-10-0-0-1.example.com", Labels: map[string]string{}, Annotations: map[string]string{},
	}})
}

func tagged(key, value string) change { return func(u *Unclaimed) { u.Instance.Tags[key] = value } }

func openLaunch(u *Unclaimed) { u.Launch = &v1beta1.EFALaunch{} }

func restoredLaunch(u *Unclaimed) {
	u.Launch = &v1beta1.EFALaunch{ObjectMeta: metav1.ObjectMeta{UID: "new", Annotations: map[string]string{v1beta1.AnnotationOriginalUID: "old"}}}
}

func closedLaunch(u *Unclaimed) {
	u.Launch = &v1beta1.EFALaunch{Status: v1beta1.EFALaunchStatus{InstanceIDs: []string{u.Instance.ID}}}
	u.Launch.Spec.Machine = v1beta1.Machine{Pool: "gpu", EFAs: 32, HourlyPrice: "12", ConfigHash: "v1:launch", CapacityType: v1beta1.CapacityOnDemand}
	for _, kind := range []string{v1beta1.ConditionLaunched, v1beta1.ConditionClaimed} {
		condition.Set(&u.Launch.Status.Conditions, kind, condition.True(kind, ""), now)
	}
}

func TestDecide(t *testing.T) {
	noID, otherID := tagged(v1beta1.TagClusterID, ""), tagged(v1beta1.TagClusterID, "theirs")
	misnamed := func(u *Unclaimed) {
		u.Nodes = append(u.Nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "another"}})
	}
	tests := map[string]struct {
		changes  []change
		mismatch string
		want     Action
	}{
		"it has a node":                          {changes: []change{joined}, want: Adopt},
		"it never joined":                        {want: Adopt},
		"it is shutting down":                    {changes: []change{joined, func(u *Unclaimed) { u.Instance.State = instance.StateShuttingDown }}, want: Ignore},
		"no launch made it":                      {changes: []change{tagged(v1beta1.TagLaunch, "")}, want: Ignore},
		"its launch is open":                     {changes: []change{openLaunch}, want: Ignore},
		"its launch is from a backup":            {changes: []change{restoredLaunch, joined}, want: Adopt},
		"no ID, and a node":                      {changes: []change{noID, joined}, want: Adopt},
		"no ID, and no node":                     {changes: []change{noID}, want: Report},
		"no ID, and a launch here lists it":      {changes: []change{noID, closedLaunch}, want: Adopt},
		"no ID, in a namesake that has a backup": {changes: []change{noID, closedLaunch, joined}, mismatch: "no", want: Report},
		"a namesake's":                           {changes: []change{otherID}, want: Report},
		"a namesake's that joined here":          {changes: []change{otherID, joined}, want: Adopt},
		"its cluster tag was changed":            {changes: []change{tagged(v1beta1.TagCluster, "other"), joined}, want: Report},
		"a node of another name claims to be it": {changes: []change{misnamed}, want: Report},
		"that node stands beside its own":        {changes: []change{misnamed, joined}, want: Adopt},
	}
	for name, test := range tests {
		got, why := unclaimed(test.changes...).Decide(cluster.Identity{Name: "ml", ID: "ours", Mismatch: test.mismatch})
		if got != test.want || (why != "") != (got == Report) {
			t.Errorf("%s: got %s (%q), want %s", name, got, why, test.want)
		}
	}
}

func TestClaim(t *testing.T) {
	type summary struct {
		Price, Hash, Booking, Capacity, Reservation string
		EFAs, GPUs                                  int64
		DRA                                         bool
	}
	node := func(edit func(*corev1.Node)) change { return func(u *Unclaimed) { joined(u); edit(u.Nodes[0]) } }
	booked := func(id string) change {
		return node(func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: v1beta1.TaintBooked, Value: id}} })
	}
	class := func(edit func(*v1beta1.EFANodeClassSpec)) change {
		return func(u *Unclaimed) { u.Class = model.DefaultClass(); edit(&u.Class.Spec) }
	}
	steered := []*corev1.Pod{{Spec: corev1.PodSpec{Tolerations: []corev1.Toleration{{Key: v1beta1.TaintBooked, Value: "old"}, {Key: v1beta1.TaintBooked, Value: "train"}}}}}
	tests := map[string]struct {
		changes []change
		pods    []*corev1.Pod
		want    func(*summary)
	}{
		"its pool and class are lost too": {want: func(*summary) {}},
		"its launch is left": {changes: []change{closedLaunch}, want: func(s *summary) {
			*s = summary{Price: "12", Hash: "v1:launch", Booking: "i-1", EFAs: 32}
		}},
		"its node is booked":    {changes: []change{booked("train")}, want: func(s *summary) { s.Booking = "train" }},
		"its node is kept out":  {changes: []change{booked(state.BookedForNobody)}, pods: steered, want: func(s *summary) { s.Booking = "train" }},
		"it has fewer EFAs":     {changes: []change{func(u *Unclaimed) { u.Instance.EFAs = 4 }}, want: func(s *summary) { s.EFAs = 4 }},
		"the class is now DRA":  {changes: []change{joined, class(func(c *v1beta1.EFANodeClassSpec) { c.EFADriver = v1beta1.EFADriverDRA })}, want: func(*summary) {}},
		"the class is unusable": {changes: []change{class(func(c *v1beta1.EFANodeClassSpec) { c.Devices = corev1.ResourceList{"cpu": {}} })}, want: func(*summary) {}},
		"its node uses DRA": {
			changes: []change{node(func(n *corev1.Node) { n.Labels[v1beta1.LabelEFADriver] = "dra" })},
			want:    func(s *summary) { s.DRA = true },
		},
		"its node has its hash": {
			changes: []change{node(func(n *corev1.Node) { n.Annotations[v1beta1.AnnotationConfigHash] = "v1:old" })},
			want:    func(s *summary) { s.Hash = "v1:old" },
		},
		"it is reserved": {
			changes: []change{func(u *Unclaimed) {
				u.Instance.CapacityType, u.Instance.ReservationID = v1beta1.CapacityReserved, "cr-1"
			}},
			want: func(s *summary) { s.Capacity, s.Reservation = "reserved", "cr-1" },
		},
		"its type is not known": {changes: []change{func(u *Unclaimed) { u.Instance.Type = "p9.huge" }}, want: func(s *summary) { s.Price, s.GPUs = "", 0 }},
	}
	for name, test := range tests {
		u := unclaimed(test.changes...)
		claim := u.Claim(model.Input{Types: catalog.Embedded(), Now: now}, test.pods)
		spec := &claim.Spec
		gpus := spec.Capacity[v1beta1.ResourceNVIDIAGPU]
		got := summary{
			Price: spec.HourlyPrice, Hash: spec.ConfigHash, Booking: string(spec.Booking.ID), EFAs: int64(spec.EFAs), GPUs: gpus.Value(),
			Capacity: spec.Labels[v1beta1.LabelCapacityType], Reservation: spec.Labels[v1beta1.LabelReservationID], DRA: health.UsesDRA(claim),
		}
		want := summary{Price: "55.04", Booking: "i-1", Capacity: "on-demand", EFAs: 32, GPUs: 8}
		test.want(&want)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if spec.Pool != "gpu" || spec.Launch != "gpu-1" || !state.LaunchedAt(claim).Equal(u.Instance.LaunchTime) {
			t.Errorf("%s: pool %s, launch %s, launched at %s", name, spec.Pool, spec.Launch, state.LaunchedAt(claim))
		}
	}
}
