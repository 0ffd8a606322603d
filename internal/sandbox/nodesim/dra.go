package nodesim

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/sandbox/scenario"
)

const draDriverName = "dra.net"

// publish stands in for DRANET: while its pod runs, one ResourceSlice lists the node's interfaces.
func (k *kubelet) publish(ctx context.Context, node *corev1.Node) error {
	var found []resourcev1.Device
	if k.servingPlugins().Has(draDriver) {
		found = k.networkDevices()
	}
	if len(found) == k.published {
		return nil
	}
	slices, name := k.sim.Client.ResourceV1().ResourceSlices(), k.instance.ID+"-"+draDriverName
	slice, err := slices.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && len(found) == 0:
		err = nil
	case apierrors.IsNotFound(err):
		_, err = slices.Create(ctx, &resourcev1.ResourceSlice{
			ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: new(true)},
			}},
			Spec: resourcev1.ResourceSliceSpec{
				Driver: draDriverName, NodeName: &node.Name, Devices: found,
				Pool: resourcev1.ResourcePool{Name: node.Name, Generation: 1, ResourceSliceCount: 1},
			},
		}, metav1.CreateOptions{})
	case err != nil:
	case len(found) == 0:
		err = slices.Delete(ctx, name, metav1.DeleteOptions{})
	default:
		slice.Spec.Devices = found
		slice.Spec.Pool.Generation++
		_, err = slices.Update(ctx, slice, metav1.UpdateOptions{})
	}
	if err == nil {
		k.published = len(found)
	}
	return err
}

// networkDevices are those of a driver with no filter, so an ENA comes before the EFAs.
func (k *kubelet) networkDevices() []resourcev1.Device {
	device := func(bus int, kind string, rdma bool) resourcev1.Device {
		return resourcev1.Device{
			Name: fmt.Sprintf("pci-0000-%02x-00-0", bus),
			Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
				"dra.net/pciDevice": {StringValue: &kind}, "dra.net/rdma": {BoolValue: &rdma},
			},
		}
	}
	efas := k.instance.EFAs - k.instance.LostEFAs
	if k.instance.Fault == scenario.MissingEFA {
		efas--
	}
	found := []resourcev1.Device{device(0, "Elastic Network Adapter (ENA)", false)}
	for n := range efas {
		found = append(found, device(n+1, "Elastic Fabric Adapter (EFA)", true))
	}
	return found
}
