package health

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// wholeAccelerators are the resources that count an instance's accelerators.
var wholeAccelerators = []corev1.ResourceName{v1beta1.ResourceNVIDIAGPU, v1beta1.ResourceNeuron}

func count(list corev1.ResourceList, name corev1.ResourceName) int64 {
	return list.Name(name, resource.DecimalSI).Value()
}

// tally is what a node shows of one kind of device.
type tally struct {
	// present includes those that are tainted.
	present, tainted int64
	// where has the words for where that was read.
	where string
}

// shown counts a kind of device. It is false for a device class whose driver is not known.
func (e *Evidence) shown(name corev1.ResourceName) (t tally, known bool) {
	if name == v1beta1.ResourceEFA && UsesDRA(e.Claim) {
		name = model.ResourceDRAEFA
	}
	if !model.Claimed(name) {
		return tally{present: count(e.Node.Status.Allocatable, name), where: "the node shows"}, true
	}
	published := Publish(e.Node, e.Slices)
	present, known := published.Count(name, e.DeviceClasses)
	untainted, _ := published.Untainted().Count(name, e.DeviceClasses)
	return tally{present: present, tainted: present - untainted, where: "the node's ResourceSlices show"}, known
}

// missingDevices tells a device that is broken from a plugin that has stopped. The kubelet marks all of a stopped
// plugin's devices as unhealthy, so only a figure between none and all is evidence against the hardware.
func (e *Evidence) missingDevices() []finding {
	var all []finding
	add := func(reason, what string, have tally, want int64) {
		f := found(reason, reason, "%s %d of %d %s", have.where, have.present-have.tainted, want, what)
		if have.tainted > 0 {
			f.Message += fmt.Sprintf(", not counting %d with a taint", have.tainted)
		}
		// Weft cannot know why the driver of a declared class withdraws devices.
		declared := slices.ContainsFunc(e.DeviceClasses, func(class v1beta1.DeviceClass) bool { return class.Name == what })
		switch {
		case have.present-have.tainted >= want:
			return
		case have.present >= want:
			f.Name = FaultDevicesTainted
		case have.present > 0 && !declared || !condition.IsTrue(e.Claim.Status.Conditions, v1beta1.ConditionInitialized):
		case reason == ReasonMissingEFAs && e.lostOnlyEFA():
			f.Name, f.Message = FaultOnlyEFAUnhealthy, f.Message+", although their plugin is running"
		case e.CordonedByOthers:
			f.Name, f.Message = FaultPluginPaused, f.Message+", as it does when whoever cordoned it has stopped their plugin"
		default:
			f.Name, f.Message = FaultPluginDown, f.Message+", as it does when their plugin has stopped"
		}
		all = append(all, f)
	}
	efas, _ := e.shown(v1beta1.ResourceEFA)
	add(ReasonMissingEFAs, "EFAs", efas, int64(e.Claim.Spec.EFAs))
	wanted := e.wantedAccelerators()
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		what, _ := model.DeviceClass(name)
		if have, known := e.shown(name); known {
			add(ReasonMissingDevices, what, have, wanted[name])
		}
	}
	return all
}

// lostOnlyEFA reports whether a node's one EFA went while its plugin was, and has stayed, ready and registered.
func (e *Evidence) lostOnlyEFA() bool {
	if e.Claim.Spec.EFAs != 1 || e.EFAPlugin == nil || count(e.Node.Status.Capacity, v1beta1.ResourceEFA) != 1 {
		return false
	}
	conditions := e.Claim.Status.Conditions
	if was := e.Claim.Status.Fault; !condition.IsTrue(conditions, v1beta1.ConditionReady) && (was == nil || was.Name != FaultOnlyEFAUnhealthy) {
		return false
	}
	return slices.ContainsFunc(e.EFAPlugin.Status.Conditions, func(c corev1.PodCondition) bool {
		restarted := e.Claim.Status.Fault != nil && c.LastTransitionTime.After(e.Claim.Status.Fault.Since.Time)
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue && !restarted
	})
}

// wantedAccelerators are those that the node was planned for, those that its pods hold, those that it had before a reboot,
// and all of each kind that a plugin is reporting on. A kind that nothing needs may go, as for a change of MIG layout.
func (e *Evidence) wantedAccelerators() map[corev1.ResourceName]int64 {
	wanted := map[corev1.ResourceName]int64{}
	lists := []corev1.ResourceList{e.Claim.Spec.Devices, Accelerators(e.Node)}
	if reboot := rebootSinceHealthy(e.Claim); reboot != nil {
		lists = append(lists, reboot.Devices)
	}
	for _, list := range lists {
		for name := range list {
			wanted[name] = max(wanted[name], count(list, name))
		}
	}
	if cores := v1beta1.ResourceNeuronCore; wanted[cores] > 0 && model.PairsNeuronCores(e.Claim.Spec.Allocatable, e.Node.Status.Capacity) {
		wanted[cores] = min(wanted[cores], count(e.Node.Status.Capacity, cores))
	}
	// A DRA driver has no capacity to compare with, so the instance's own count stands in.
	if all := count(e.Claim.Spec.Allocatable, model.ResourceDRAGPU); all > 0 && Publish(e.Node, e.Slices).onlyWholeGPUs() {
		wanted[model.ResourceDRAGPU] = all
	}
	for _, name := range e.InUse {
		if _, advertised := e.Node.Status.Capacity[name]; advertised && count(e.Node.Status.Allocatable, name) == 0 {
			wanted[name] = max(wanted[name], count(e.Node.Status.Capacity, name), 1)
		}
	}
	return wanted
}

// Accelerators returns all of each kind of accelerator that a plugin is reporting on, broken ones included.
func Accelerators(node *corev1.Node) (list corev1.ResourceList) {
	for _, name := range wholeAccelerators {
		if count(node.Status.Allocatable, name) == 0 {
			continue
		}
		if list == nil {
			list = corev1.ResourceList{}
		}
		list[name] = node.Status.Capacity[name].DeepCopy()
	}
	return list
}

// ExtraDevices gives both figures for each kind of device of which the node shows more than the instance has. It is
// empty if there is none.
func (e *Evidence) ExtraDevices() string {
	var extra []string
	if shown, _ := e.shown(v1beta1.ResourceEFA); shown.present > int64(e.Claim.Spec.EFAs) {
		extra = append(extra, fmt.Sprintf("%s %d EFAs where %d are attached", shown.where, shown.present, e.Claim.Spec.EFAs))
	}
	for _, name := range wholeAccelerators {
		shown, has := count(e.Node.Status.Allocatable, name), max(count(e.Claim.Spec.Capacity, name), count(e.Claim.Spec.Allocatable, name))
		if has > 0 && shown > has && !dividesGPUs(e.Node) {
			extra = append(extra, fmt.Sprintf("the node shows %d %s where %d are attached", shown, name, has))
		}
	}
	if shown := count(e.Node.Status.Allocatable, v1beta1.ResourceNVIDIAGPU); shown > 0 && count(e.Claim.Spec.Allocatable, model.ResourceDRAGPU) > 0 {
		extra = append(extra, fmt.Sprintf("the node shows %d %s although its GPUs are handed out through DRA", shown, v1beta1.ResourceNVIDIAGPU))
	}
	return strings.Join(extra, ", and ")
}

// dividesGPUs reads the labels by which GPU Feature Discovery says that each GPU counts several times on purpose.
func dividesGPUs(node *corev1.Node) bool {
	sharing := node.Labels["nvidia.com/gpu.sharing-strategy"]
	product := node.Labels["nvidia.com/gpu.product"]
	return sharing != "" && sharing != "none" || strings.Contains(product, "-MIG-") || strings.HasSuffix(product, "-SHARED")
}
