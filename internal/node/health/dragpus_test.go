package health_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/weft-efa/weft/internal/node/health"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/util/requeue"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

func publishing(driver, kind string, count int) change {
	return func(e *health.Evidence) {
		device := resourcev1.Device{Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{"type": {StringValue: &kind}}}
		e.Slices = append(e.Slices, &resourcev1.ResourceSlice{Spec: resourcev1.ResourceSliceSpec{
			Driver: driver, Pool: resourcev1.ResourcePool{ResourceSliceCount: 1}, Devices: slices.Repeat([]resourcev1.Device{device}, count),
		}})
	}
}

// tainting taints the first devices of the latest slice.
func tainting(count int, effect resourcev1.DeviceTaintEffect) change {
	return func(e *health.Evidence) {
		for i := range count {
			e.Slices[len(e.Slices)-1].Spec.Devices[i].Taints = []resourcev1.DeviceTaint{{Key: "example.com/drain", Effect: effect}}
		}
	}
}

func TestATaintedDeviceEndsNoWork(t *testing.T) {
	const noSchedule = resourcev1.DeviceTaintEffectNoSchedule
	gpus := func(count int) change { return publishing(model.DriverGPU, "gpu", count) }
	efas := func(e *health.Evidence) {
		e.Claim.Spec.EFAs, e.Claim.Spec.Allocatable[model.ResourceDRAEFA] = 4, resource.MustParse("4")
		publishing(model.DriverEFA, "", 4)(e)
		e.Slices[0].Spec.Devices[0].Attributes["pciDevice"] = resourcev1.DeviceAttribute{StringValue: new(model.EFAProduct)}
	}
	takenForMissing := func(e *health.Evidence) {
		e.Claim.Status.Fault = &v1beta1.Fault{Name: health.FaultMissingEFAs, BootID: e.Node.Status.NodeInfo.BootID}
	}
	for name, c := range map[string]struct {
		changes []change
		fault   string
		action  v1beta1.RepairAction
	}{
		"one GPU":                       {[]change{gpus(8), tainting(1, noSchedule)}, "DevicesTainted", v1beta1.RepairWarn},
		"every GPU":                     {[]change{gpus(8), tainting(8, noSchedule)}, "DevicesTainted", v1beta1.RepairWarn},
		"Kubernetes does the evicting":  {[]change{gpus(8), tainting(1, resourcev1.DeviceTaintEffectNoExecute)}, "DevicesTainted", v1beta1.RepairWarn},
		"one EFA":                       {[]change{efas, tainting(1, noSchedule)}, "DevicesTainted", v1beta1.RepairWarn},
		"a fault from before upgrading": {[]change{efas, tainting(1, noSchedule), takenForMissing}, "DevicesTainted", v1beta1.RepairWarn},
		"another GPU is lost":           {[]change{gpus(7), tainting(7, noSchedule)}, health.FaultMissingDevices, v1beta1.RepairReplace},
		"a taint with no effect":        {[]change{gpus(8), tainting(1, resourcev1.DeviceTaintEffectNone)}, "", ""},
		"the parts of a divided GPU":    {[]change{gpus(7), publishing(model.DriverGPU, "mig", 2), tainting(2, noSchedule)}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			e := healthy()
			e.Claim.Spec.Devices, e.Claim.Spec.Allocatable = nil, corev1.ResourceList{model.ResourceDRAGPU: resource.MustParse("8")}
			delete(e.Node.Status.Allocatable, gpu)
			for _, change := range c.changes {
				change(e)
			}
			got, action := "", v1beta1.RepairAction("")
			if _, fault := table.Check(e, requeue.At(noon)); fault != nil {
				got, action = fault.Name, table.Remedy(fault, true).Action
			}
			if ready, _ := table.CheckNew(e); got != c.fault || action != c.action || ready.IsTrue() != (c.fault == "") {
				t.Errorf("got %q with the action %q, and as a new node %+v; want %q with %q", got, action, ready, c.fault, c.action)
			}
		})
	}
}

func TestDevicesThatComeThroughDRA(t *testing.T) {
	bookedFor := func(name corev1.ResourceName) change {
		return func(e *health.Evidence) { e.Claim.Spec.Devices = corev1.ResourceList{name: resource.MustParse("1")} }
	}
	declaring := func(driver string) change {
		return func(e *health.Evidence) {
			e.DeviceClasses = []v1beta1.DeviceClass{{Name: "fuse.example.com", Driver: driver}}
		}
	}
	gpus := func(count int) change { return publishing(model.DriverGPU, "gpu", count) }
	rewriting := func(e *health.Evidence) { e.Slices[0].Spec.Pool.ResourceSliceCount = 2 }
	oneGPU, channel, fuse := bookedFor(model.ResourceDRAGPU), bookedFor(model.ResourceChannel), bookedFor(model.ClassResource("fuse.example.com"))
	for name, c := range map[string]struct {
		changes []change
		fault   string
	}{
		"nothing asks for any":             {nil, ""},
		"all GPUs":                         {[]change{oneGPU, gpus(8)}, ""},
		"a GPU is lost":                    {[]change{oneGPU, gpus(7)}, health.FaultMissingDevices},
		"the driver has stopped":           {[]change{oneGPU}, health.FaultPluginDown},
		"the driver is rewriting its pool": {[]change{oneGPU, gpus(4), rewriting}, health.FaultPluginDown},
		"some GPUs are divided":            {[]change{oneGPU, gpus(6), publishing(model.DriverGPU, "mig", 14)}, ""},
		"a channel":                        {[]change{channel, publishing(model.DriverChannel, "channel", 1)}, ""},
		"only the daemon's device":         {[]change{channel, publishing(model.DriverChannel, "daemon", 1)}, health.FaultPluginDown},
		"a declared class":                 {[]change{fuse, declaring("example.com"), publishing("example.com", "", 1)}, ""},
		"its driver withdraws some": {[]change{fuse, declaring("example.com"), publishing("example.com", "", 1), func(e *health.Evidence) {
			e.Claim.Spec.Devices[model.ClassResource("fuse.example.com")] = resource.MustParse("2")
		}}, health.FaultPluginDown},
		"its driver has stopped":  {[]change{fuse, declaring("example.com")}, health.FaultPluginDown},
		"its driver is not named": {[]change{fuse, declaring("")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			e := healthy()
			e.Claim.Spec.Devices = nil
			e.Claim.Spec.Allocatable = corev1.ResourceList{
				model.ResourceDRAGPU: resource.MustParse("8"), model.ResourceChannel: resource.MustParse("1"), "example.com/fuse": resource.MustParse("9"),
			}
			delete(e.Node.Status.Allocatable, gpu)
			for _, change := range c.changes {
				change(e)
			}
			got := ""
			if _, fault := table.Check(e, requeue.At(noon)); fault != nil {
				got = fault.Name
			}
			if ready, _ := table.CheckNew(e); got != c.fault || ready.IsTrue() != (c.fault == "") {
				t.Errorf("got the fault %q, and as a new node %+v; want the fault %q", got, ready, c.fault)
			}
		})
	}
}

func TestADevicePluginOnANodeWithDRAGPUsIsReported(t *testing.T) {
	e := healthy()
	e.Claim.Spec.Allocatable = corev1.ResourceList{model.ResourceDRAGPU: resource.MustParse("8")}
	if got, want := e.ExtraDevices(), "the node shows 8 nvidia.com/gpu although its GPUs are handed out through DRA"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
