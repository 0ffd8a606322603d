package health

import (
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// UsesDRA reports whether a claim's node offers its EFAs in ResourceSlices, and not as an extended resource.
func UsesDRA(claim *v1beta1.EFANodeClaim) bool {
	_, ok := claim.Spec.Allocatable[model.ResourceDRAEFA]
	return ok
}

// OffersClaims reports whether a claim's node was expected to offer any device through DRA, or is booked for one.
func OffersClaims(claim *v1beta1.EFANodeClaim) bool {
	return slices.ContainsFunc(lo.Keys(claim.Spec.Allocatable, claim.Spec.Devices), model.Claimed)
}

// DeviceID names a device that a DRA driver has published.
type DeviceID struct{ Driver, Pool, Name string }

// Published are the devices in a node's ResourceSlices.
type Published []publishedDevice

type publishedDevice struct {
	*resourcev1.Device
	id DeviceID
}

// Publish reads a node's slices as the scheduler does: it passes over pools that are being rewritten.
func Publish(node *corev1.Node, all []*resourcev1.ResourceSlice) Published {
	pools := map[DeviceID][]*resourcev1.ResourceSlice{}
	for _, slice := range all {
		// Node names recur, and the slices of an earlier node take a moment to be collected.
		if slices.ContainsFunc(slice.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "Node" && o.UID != node.UID }) {
			continue
		}
		switch pool := (DeviceID{Driver: slice.Spec.Driver, Pool: slice.Spec.Pool.Name}); {
		case pools[pool] == nil || slice.Spec.Pool.Generation > pools[pool][0].Spec.Pool.Generation:
			pools[pool] = []*resourcev1.ResourceSlice{slice}
		case slice.Spec.Pool.Generation == pools[pool][0].Spec.Pool.Generation:
			pools[pool] = append(pools[pool], slice)
		}
	}
	var published Published
	for id, pool := range pools {
		if int64(len(pool)) < pool[0].Spec.Pool.ResourceSliceCount {
			continue
		}
		for _, slice := range pool {
			for i := range slice.Spec.Devices {
				device := &slice.Spec.Devices[i]
				published = append(published, publishedDevice{device, DeviceID{id.Driver, id.Pool, device.Name}})
			}
		}
	}
	return published
}

// Untainted returns the devices that the scheduler could allocate to a new pod.
func (p Published) Untainted() Published {
	return lo.Reject(p, func(d publishedDevice, _ int) bool { return slices.ContainsFunc(d.Taints, barsPods) })
}

func barsPods(t resourcev1.DeviceTaint) bool {
	return t.Effect == resourcev1.DeviceTaintEffectNoSchedule || t.Effect == resourcev1.DeviceTaintEffectNoExecute
}

// text returns one of the driver's own attributes, whose domain may be left out.
func (d publishedDevice) text(name string) string {
	value, ok := d.Attributes[resourcev1.QualifiedName(name)]
	if !ok {
		value = d.Attributes[resourcev1.QualifiedName(d.id.Driver+"/"+name)]
	}
	return lo.FromPtr(value.StringValue)
}

// class returns the built-in class that selects the device, or "".
func (d publishedDevice) class() string {
	switch {
	case d.id.Driver == model.DriverEFA && d.text("pciDevice") == model.EFAProduct:
		return model.ClassEFA
	case d.id.Driver == model.DriverGPU && d.text("type") == "gpu":
		return model.ClassGPU
	case d.id.Driver == model.DriverChannel && d.text("type") == "channel":
		return model.ClassChannel
	}
	return ""
}

// Count counts the devices of the class that a resource stands for. Those of a declared class are all that its driver
// has and no built-in class selects. It is false if that driver is not known.
func (p Published) Count(name corev1.ResourceName, declared []v1beta1.DeviceClass) (n int64, known bool) {
	class, _ := model.DeviceClass(name)
	if model.BuiltInClass(class) {
		return int64(lo.CountBy(p, func(d publishedDevice) bool { return d.class() == class })), true
	}
	entry, known := lo.Find(declared, func(c v1beta1.DeviceClass) bool { return c.Name == class && c.Driver != "" })
	return int64(lo.CountBy(p, func(d publishedDevice) bool { return d.id.Driver == entry.Driver && d.class() == "" })), known
}

// Roots returns the GPUs and EFAs on each PCIe root, without those that are taken.
func (p Published) Roots(taken map[DeviceID]bool) []model.Aligned {
	roots := map[string]model.Aligned{}
	for _, d := range p {
		name := lo.FromPtr(d.Attributes[model.AttributePCIeRoot].StringValue)
		if name == "" || taken[d.id] {
			continue
		}
		root := roots[name]
		switch d.class() {
		case model.ClassGPU:
			root.GPUs++
		case model.ClassEFA:
			root.EFAs++
		}
		roots[name] = root
	}
	return slices.Collect(maps.Values(roots))
}

// onlyWholeGPUs reports whether NVIDIA's driver lists GPUs, and none is divided by MIG or passed through.
func (p Published) onlyWholeGPUs() bool {
	listed := lo.Filter(p, func(d publishedDevice, _ int) bool { return d.id.Driver == model.DriverGPU })
	return len(listed) > 0 && lo.EveryBy(listed, func(d publishedDevice) bool { return d.class() == model.ClassGPU })
}
