package workload

import corev1 "k8s.io/api/core/v1"

const (
	// RequestGroup is the pods that consume one ProvisioningRequest.
	RequestGroup Kind = "ProvisioningRequest.autoscaling.x-k8s.io"
	// ProvisioningClass is the class of the requests that Weft serves.
	ProvisioningClass = "atomic.weft.sh"

	consumedRequest = "autoscaling.x-k8s.io/consume-provisioning-request"
	consumedClass   = "autoscaling.x-k8s.io/provisioning-class-name"
)

// requestOf names the ProvisioningRequest that a pod consumes, unless the pod says that it is another autoscaler's.
func requestOf(pod *corev1.Pod) string {
	name := pod.Annotations[consumedRequest]
	if name == "" {
		return ""
	}
	if class := pod.Annotations[consumedClass]; class != "" && class != ProvisioningClass {
		return ""
	}
	return name
}

// PodOf makes the pod that the API server would store for a PodTemplate.
func PodOf(template *corev1.PodTemplate) *corev1.Pod {
	var w Workload
	w.Ref.Namespace = template.Namespace
	return w.newPod(&template.Template, nil)
}
