package snapshot_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/scheduling/clustertest"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/scheduling/snapshot"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// draNode is a p4d, with two GPUs and an EFA on each of its four roots.
type draNode struct {
	*clustertest.Cluster
	managed *state.ManagedNode
}

func newDRANode() draNode {
	n := draNode{Cluster: clustertest.New()}
	n.Class.Spec.EFADriver, n.Class.Spec.GPUDriver, n.Prices["p4d.24xlarge"] = v1beta1.EFADriverDRA, v1beta1.GPUDriverDRA, 22
	n.managed = n.Node("p4d.24xlarge")
	n.managed.Node.Status.Allocatable = lo.OmitBy(n.managed.Claim.Spec.Allocatable, func(name corev1.ResourceName, _ resource.Quantity) bool { return model.Claimed(name) })
	n.publish(model.DriverEFA, "pciDevice", model.EFAProduct, 4)
	return n
}

func (n draNode) makeYoung() {
	n.Set(n.managed, v1beta1.ConditionRegistered, condition.False("", ""), 0)
	n.Set(n.managed, v1beta1.ConditionRegistered, condition.True("", ""), time.Minute)
}

func (n draNode) publish(driver, attribute, value string, count int) {
	slice := &resourcev1.ResourceSlice{Spec: resourcev1.ResourceSliceSpec{Driver: driver, NodeName: &n.managed.Node.Name}}
	for i := range count {
		slice.Spec.Devices = append(slice.Spec.Devices, resourcev1.Device{Name: fmt.Sprint(i), Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
			resourcev1.QualifiedName(attribute): {StringValue: &value}, model.AttributePCIeRoot: {StringValue: new(fmt.Sprint(i * 4 / count))},
		}})
	}
	n.Devices.Slices = append(n.Devices.Slices, slice)
}

// holdGPUs adds a pod that has been allocated some GPUs.
func (n draNode) holdGPUs(names ...string) {
	claim := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "gpus"}}
	claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: model.ClassGPU, Count: int64(len(names))}}}
	claim.Status.Allocation = &resourcev1.AllocationResult{}
	for _, name := range names {
		claim.Status.Allocation.Devices.Results = append(claim.Status.Allocation.Devices.Results, resourcev1.DeviceRequestAllocationResult{Driver: model.DriverGPU, Device: name})
	}
	n.Devices.Claims = append(n.Devices.Claims, claim)
	n.Pod(n.managed, 1).Spec.ResourceClaims = []corev1.PodResourceClaim{{ResourceClaimName: &claim.Name}}
}

func TestRoomForClaims(t *testing.T) {
	const gpus = model.ResourceDRAGPU
	pairs, fuse := model.Aligned{GPUs: 1, EFAs: 1}.Resource(), model.ClassResource("fuse.example.com")
	driver := func(n draNode) { n.publish(model.DriverGPU, "type", "gpu", 8) }
	withGPUs := func(change func(i int, gpu *resourcev1.Device)) func(draNode) {
		return func(n draNode) {
			driver(n)
			for i := range n.Devices.Slices[1].Spec.Devices {
				change(i, &n.Devices.Slices[1].Spec.Devices[i])
			}
		}
	}
	rootless := withGPUs(func(_ int, gpu *resourcev1.Device) { delete(gpu.Attributes, model.AttributePCIeRoot) })
	oneRoot := withGPUs(func(_ int, gpu *resourcev1.Device) {
		gpu.Attributes[model.AttributePCIeRoot] = resourcev1.DeviceAttribute{StringValue: new("0")}
	})
	twoTainted := withGPUs(func(i int, gpu *resourcev1.Device) {
		if i < 2 {
			gpu.Taints = []resourcev1.DeviceTaint{{Key: "drain", Effect: resourcev1.DeviceTaintEffectNoSchedule}}
		}
	})
	for name, c := range map[string]struct {
		given    func(draNode)
		resource corev1.ResourceName
		want     int64
	}{
		"an empty node":                 {driver, gpus, 8},
		"a driver that never came":      {func(draNode) {}, gpus, 0},
		"a driver that may be coming":   {draNode.makeYoung, gpus, 8},
		"GPUs that are held":            {func(n draNode) { driver(n); n.holdGPUs("0", "2") }, gpus, 6},
		"a GPU is left on each root":    {func(n draNode) { driver(n); n.holdGPUs("0", "2") }, pairs, 4},
		"no GPU is left on one root":    {func(n draNode) { driver(n); n.holdGPUs("0", "1") }, pairs, 3},
		"the roots that were expected":  {driver, pairs, 4},
		"roots that may be coming":      {draNode.makeYoung, pairs, 4},
		"no roots":                      {rootless, pairs, 0},
		"no roots on a young node":      {func(n draNode) { n.makeYoung(); rootless(n) }, pairs, 0},
		"other roots":                   {oneRoot, pairs, 1},
		"a group that only they hold":   {oneRoot, model.Aligned{GPUs: 8, EFAs: 1}.Resource(), 1},
		"tainted GPUs":                  {twoTainted, gpus, 6},
		"a root with only tainted GPUs": {twoTainted, pairs, 3},
		"a stray device plugin": {func(n draNode) {
			n.managed.Node.Status.Allocatable[v1beta1.ResourceNVIDIAGPU] = resource.MustParse("8")
		}, v1beta1.ResourceNVIDIAGPU, 0},
		"a class declared since": {func(n draNode) {
			n.Class.Spec.DeviceClasses = []v1beta1.DeviceClass{{Name: "fuse.example.com", Driver: "example.com", Count: 3}}
			n.publish("example.com", "type", "fuse", 5)
		}, fuse, 3},
	} {
		t.Run(name, func(t *testing.T) {
			n := newDRANode()
			c.given(n)
			view, _ := n.View()
			if got := view.Nodes[0].Free[c.resource]; got.Value() != c.want {
				t.Errorf("%s of %s are free, want %d", &got, c.resource, c.want)
			}
			if node := &view.Nodes[0]; !node.Busy {
				snapshot.FreeClaimed(node, nil)
				if got := node.Free[c.resource]; got.Value() != c.want {
					t.Errorf("%s of %s would be free with no pods, want %d", &got, c.resource, c.want)
				}
			}
		})
	}
}

func TestAYoungNodeIsNotOpenedToAClaimBeforeItsDriverHasStarted(t *testing.T) {
	n := newDRANode()
	n.makeYoung()
	n.holdGPUs("0")
	waiting := n.Pods[0]
	n.managed.Pods, n.Devices.Claims[0].Status.Allocation = nil, nil
	waiting.Spec.NodeName = ""
	waiting.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	for _, want := range []string{model.ClassGPU, ""} {
		view, _ := n.View()
		plan := planner.Make(&view.Snapshot)
		if len(plan.Launches) > 0 || len(plan.Placements) != 1 {
			t.Fatalf("got %+v, want the pod on the node that there is", plan)
		}
		if p := plan.Placements[0]; p.AwaitedClass() != want || p.Ready() != (want == "") {
			t.Errorf("it awaits %q and is ready: %t; want it to await %q", p.AwaitedClass(), p.Ready(), want)
		}
		n.publish(model.DriverGPU, "type", "gpu", 8)
	}
}

func TestAComputeDomainsDaemonIsNotWork(t *testing.T) {
	c := clustertest.New()
	template := &resourcev1.ResourceClaimTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "daemon"}}
	template.Spec.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: "compute-domain-daemon.nvidia.com"}}}
	c.Devices.Templates = append(c.Devices.Templates, template)
	for _, pod := range []*corev1.Pod{c.Pod(c.Node(clustertest.Small), 1), c.Pod(nil, 1)} {
		pod.OwnerReferences[0].Kind, pod.Spec.NodeSelector = "DaemonSet", nil
		pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{ResourceClaimTemplateName: &template.Name}}
	}
	if view, _ := c.View(); view.Nodes[0].Busy || len(view.Demand.Loose)+len(view.Demand.Gangs) > 0 {
		t.Errorf("the node is busy: %t, and the demand is %+v", view.Nodes[0].Busy, view.Demand)
	}
}
