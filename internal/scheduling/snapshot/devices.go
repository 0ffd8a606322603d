package snapshot

import (
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/node/health"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

func slicesByNode(all []*resourcev1.ResourceSlice) map[string][]*resourcev1.ResourceSlice {
	return lo.GroupBy(all, func(slice *resourcev1.ResourceSlice) string { return lo.FromPtr(slice.Spec.NodeName) })
}

func amount(n int64) resource.Quantity { return *resource.NewQuantity(max(n, 0), resource.DecimalSI) }

// addClaimable adds to a node's room the devices that pods can claim. While it is young its drivers may still be
// starting, so the expected ones count. A ready node has all its EFAs.
func (b *nodeBuilder) addClaimable(node *planner.Node, managed *state.ManagedNode) {
	spec, allocatable := &managed.Claim.Spec, node.Free
	var declared []v1beta1.DeviceClass
	if class := b.Cluster.Classes[spec.NodeClass]; class != nil {
		declared = class.Spec.DeviceClasses
	}
	if len(declared) == 0 && !health.OffersClaims(managed.Claim) {
		return
	}
	published := health.Publish(managed.Node, b.published[managed.Node.Name]).Untainted()
	// A class may have been declared since the node was launched.
	for _, class := range declared {
		name := model.ClassResource(class.Name)
		if n, _ := published.Count(name, declared); n > 0 && (len(class.InstanceTypes) == 0 || slices.Contains(class.InstanceTypes, spec.InstanceType)) {
			allocatable[name] = lo.ValueOr(allocatable, name, amount(min(n, int64(class.Count))))
		}
	}
	for name, expected := range claimedIn(spec.Allocatable) {
		allocatable[name] = expected.DeepCopy()
		switch n, known := published.Count(name, declared); {
		case !known || name == model.ResourceDRAEFA || n >= expected.Value():
		case managed.IsTrue(v1beta1.ConditionReady) && !Young(b.Cluster, managed, b.Tracker):
			allocatable[name] = amount(n)
		case n == 0:
			node.Unpublished = append(node.Unpublished, name)
		}
	}
	slices.Sort(node.Unpublished)
	// A device plugin that has strayed onto the node would hand out the same GPUs.
	if _, claimed := spec.Allocatable[model.ResourceDRAGPU]; claimed {
		delete(allocatable, v1beta1.ResourceNVIDIAGPU)
	}
	alignAsPublished(allocatable, published)
	node.Claimable = claimedIn(allocatable)
}

func claimedIn(list corev1.ResourceList) corev1.ResourceList {
	return lo.PickBy(list, func(name corev1.ResourceName, _ resource.Quantity) bool { return model.Claimed(name) })
}

// alignAsPublished replaces the expected PCIe roots by the real ones, once the drivers have published every GPU and EFA
// that the node is counted on for.
func alignAsPublished(allocatable corev1.ResourceList, published health.Published) {
	for _, name := range []corev1.ResourceName{model.ResourceDRAGPU, model.ResourceDRAEFA} {
		if n, _ := published.Count(name, nil); n < new(allocatable[name]).Value() {
			return
		}
	}
	maps.DeleteFunc(allocatable, func(name corev1.ResourceName, _ resource.Quantity) bool {
		_, aligned := model.AlignedOf(name)
		return aligned
	})
	model.AddAligned(allocatable, published.Roots(nil))
}

// takeHeld takes from a node's room what its pods hold through DRA.
func (b *nodeBuilder) takeHeld(node *planner.Node, managed *state.ManagedNode) {
	held := b.Demand.Held[node.Name]
	if held == nil {
		return
	}
	for name, count := range held.Counts {
		if free, ok := node.Free[name]; ok {
			node.Free[name] = amount(free.Value() - count)
		}
	}
	// Pods that ask for no alignment, or for another, can leave free devices on no common root.
	published := health.Publish(managed.Node, b.published[node.Name]).Untainted()
	all, left := corev1.ResourceList{}, corev1.ResourceList{}
	model.AddAligned(all, published.Roots(nil))
	model.AddAligned(left, published.Roots(held.Devices))
	for name := range all {
		if free, ok := node.Free[name]; ok && free.Cmp(left[name]) > 0 {
			node.Free[name] = left[name]
		}
	}
}

// FreeClaimed counts a node's DRA devices as free, unless work that stays there has a resource claim.
func FreeClaimed(node *planner.Node, staying []*corev1.Pod) {
	if slices.ContainsFunc(staying, func(pod *corev1.Pod) bool { return len(pod.Spec.ResourceClaims) > 0 && !demand.IsDaemon(pod) }) {
		return
	}
	maps.Copy(node.Free, node.Claimable)
}
