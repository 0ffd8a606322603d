package health

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// The names of the faults that Weft finds itself. One that a node condition reports is named by the condition's reason.
const (
	FaultNotReady       = ReasonNotReady
	FaultImpaired       = ReasonImpaired
	FaultMissingEFAs    = ReasonMissingEFAs
	FaultMissingDevices = ReasonMissingDevices
	FaultCheckFailed    = ReasonCheckFailed
	FaultPodsRejected   = ReasonPodsRejected
	// FaultPluginDown is a node that shows none of some kind of device.
	FaultPluginDown = "DevicePluginDown"
	// FaultPluginPaused is the same on a node that someone else has cordoned, as the GPU Operator does to upgrade a driver.
	FaultPluginPaused = "DevicePluginPaused"
	// FaultDevicesTainted is a node that has its devices, but with a taint that keeps new pods from some. That proves no
	// fault, and Kubernetes itself evicts the pods if the taint calls for it.
	FaultDevicesTainted = "DevicesTainted"
	// FaultOnlyEFAUnhealthy is a node that has lost its one EFA while the plugin ran on.
	FaultOnlyEFAUnhealthy = "OnlyEFAUnhealthy"
)

// Evidence is what is known of a node.
type Evidence struct {
	Claim *v1beta1.EFANodeClaim
	Node  *corev1.Node
	// CordonedByOthers is true under a cordon that is not Weft's.
	CordonedByOthers bool
	// Slices are the node's.
	Slices []*resourcev1.ResourceSlice
	// DeviceClasses are those that the node's class declares now.
	DeviceClasses []v1beta1.DeviceClass
	// InUse are the accelerators that the node's pods hold.
	InUse []corev1.ResourceName
	// EFAPlugin is the node's pod of the EFA device plugin, if it has one.
	EFAPlugin *corev1.Pod
	// HasMonitoringAgent is true if the EKS node monitoring agent has a pod there. DCGMServer is its helper's, or nil.
	HasMonitoringAgent bool
	DCGMServer         *corev1.Pod
	// Rejections are the latest pods in a row that the kubelet has rejected, oldest first.
	Rejections []Rejection
}

// finding is a fault, with the reason that it gives the Ready condition.
type finding struct {
	v1beta1.Fault
	reason string
}

func found(reason, name, format string, args ...any) finding {
	return finding{reason: reason, Fault: v1beta1.Fault{Name: name, Message: condition.Trim(fmt.Sprintf(format, args...))}}
}

func (f *finding) ready() condition.Value { return condition.False(f.reason, f.Message) }

// findings lists all that is wrong now, so that a harmless fault cannot hide a serious one.
func (e *Evidence) findings() []finding {
	var all []finding
	if !NodeReady(e.Node) {
		all = append(all, found(ReasonNotReady, FaultNotReady, "the node is not Ready"))
	}
	if impaired := condition.Get(e.Claim.Status.Conditions, v1beta1.ConditionImpaired); impaired.IsTrue() {
		all = append(all, found(ReasonImpaired, FaultImpaired, "%s", impaired.Message))
	}
	if how, failed := e.Node.Annotations[v1beta1.AnnotationCheckFailed]; failed {
		all = append(all, found(ReasonCheckFailed, FaultCheckFailed, "a check of the node failed: %s", cmp.Or(how, "it gave no reason")))
	}
	for _, c := range e.Node.Status.Conditions {
		if reportsFault(c) && !e.lackedHelper(c) {
			f := found(ReasonFault, cmp.Or(c.Reason, string(c.Type)), "the node reports %s=%s: %s", c.Type, c.Status, c.Reason)
			f.Condition = string(c.Type)
			all = append(all, f)
		}
	}
	all = append(all, e.missingDevices()...)
	// Any other fault would explain the rejections.
	if n := len(e.Rejections); n >= rejectionLimit && len(all) == 0 {
		all = append(all, found(ReasonPodsRejected, FaultPodsRejected, "the kubelet has rejected %d pods in a row, the last with %s", rejectionLimit, e.Rejections[n-1].Reason))
	}
	return all
}

// reportsFault recognises the conditions of the EKS node monitoring agent, and the permanent ones of Node Problem Detector.
func reportsFault(c corev1.NodeCondition) bool {
	switch c.Type {
	case "AcceleratedHardwareReady", "ContainerRuntimeReady", "KernelReady", "NetworkingReady", "StorageReady":
		return c.Status == corev1.ConditionFalse
	case "KernelDeadlock", "ReadonlyFilesystem", "CorruptDockerOverlay2", "ContainerRuntimeUnhealthy", "KubeletUnhealthy":
		return c.Status == corev1.ConditionTrue
	default:
		return false
	}
}
