package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/util/canonical"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// Answered reports whether EC2 has given a launch a definite answer.
func Answered(launch *v1beta1.EFALaunch) bool {
	status := condition.Get(launch.Status.Conditions, v1beta1.ConditionLaunched).Status
	return status == metav1.ConditionTrue || status == metav1.ConditionFalse
}

// Open reports whether a launch may have instances that it has yet to give claims.
func Open(launch *v1beta1.EFALaunch) bool {
	if Restored(launch) {
		return false
	}
	if !Answered(launch) {
		return true
	}
	return len(launch.Status.InstanceIDs) > 0 && !condition.IsTrue(launch.Status.Conditions, v1beta1.ConditionClaimed)
}

// NeverReadyMemory is how long after EC2's answer a launch is kept whose nodes all went before they were ready. Their
// claims may have come and gone between two rounds, or two leaders.
const NeverReadyMemory = 30 * time.Second

// AnsweredAt is when a launch's answer was stored.
func AnsweredAt(launch *v1beta1.EFALaunch) time.Time {
	return condition.Since(launch.Status.Conditions, v1beta1.ConditionLaunched)
}

// A launch's name ends in a mark of the workload that it is for, and then a digest. The name is all that an instance's
// tags say of its launch.
const markLength, digestLength = 4, 6

// LaunchSuffix returns the end of a launch's name, given the name of an EFAWorkload.
func LaunchSuffix(workload, digest string) string {
	return WorkloadMark(workload) + digest[:digestLength]
}

// WorkloadMark returns the mark of an EFAWorkload's name. About one name in 65,000 shares it.
func WorkloadMark(workload string) string { return canonical.Digest(workload)[:markLength] }

// LaunchMark returns the mark in a launch's name.
func LaunchMark(launch string) string {
	return lo.Substring(launch, -markLength-digestLength, markLength)
}

// PlannedNode returns what a launch's nth instance was planned for.
func PlannedNode(launch *v1beta1.EFALaunch, n int) v1beta1.PlannedNodes {
	for _, run := range launch.Spec.Nodes {
		if n < int(run.Count) {
			return run
		}
		n -= int(run.Count)
	}
	return v1beta1.PlannedNodes{}
}

// FirstBooking returns the booking that a launch's nth instance starts with, under the given claim name.
func FirstBooking(launch *v1beta1.EFALaunch, n int, claim string) v1beta1.Booking {
	place := PlannedNode(launch, n)
	if launch.Spec.Gang == nil {
		return LooseBooking(claim, place.Pods)
	}
	return v1beta1.Booking{ID: v1beta1.LabelValue(place.BookingID), Gang: launch.Spec.Gang, Pods: place.Pods, Spare: launch.Spec.Spares, Started: launch.Spec.Spares}
}

// NewClaim returns the claim of an instance, with no booking yet.
func NewClaim(instanceID, launch string, machine *v1beta1.Machine, launchedAt time.Time) *v1beta1.EFANodeClaim {
	claim := &v1beta1.EFANodeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Name:        instanceID,
			Labels:      map[string]string{v1beta1.LabelPool: machine.Pool, v1beta1.LabelLaunch: launch},
			Annotations: map[string]string{v1beta1.AnnotationLaunchedAt: launchedAt.UTC().Format(time.RFC3339)},
			Finalizers:  []string{v1beta1.Finalizer},
		},
		Spec: v1beta1.EFANodeClaimSpec{Machine: *machine.DeepCopy(), InstanceID: instanceID, Launch: launch},
	}
	claim.Spec.Labels = lo.Assign(machine.Labels, map[string]string{v1beta1.LabelLaunch: launch})
	return claim
}

// LooseBooking books a node for pods that are in no gang. The ID is the claim's own name, so that the scheduler can
// put each pod only where it was planned.
func LooseBooking(claim string, pods []v1beta1.PlannedPods) v1beta1.Booking {
	return v1beta1.Booking{ID: v1beta1.LabelValue(claim), Pods: pods, Open: true}
}

// CompareLaunches orders launches oldest first.
func CompareLaunches(a, b *v1beta1.EFALaunch) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// PlannedFor reports whether a launch was planned for pods of a shape.
func PlannedFor(launch *v1beta1.EFALaunch, shape string) bool {
	return slices.ContainsFunc(launch.Spec.Nodes, func(run v1beta1.PlannedNodes) bool {
		return slices.ContainsFunc(run.Pods, func(pods v1beta1.PlannedPods) bool { return pods.Shape == shape })
	})
}
