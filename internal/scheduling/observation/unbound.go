package observation

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/scheduling/snapshot"
)

// othersKeys are the labels by which a pod picks one of another autoscaler's pools or nodes.
var othersKeys = []string{
	"karpenter.sh/nodepool", "karpenter.k8s.aws/ec2nodeclass", "eks.amazonaws.com/nodegroup", "eks.amazonaws.com/compute-type",
	"alpha.eksctl.io/nodegroup-name", corev1.LabelHostname,
}

// withoutNodes returns the snapshot as it would be if none of the pods of Weft's kind had a node.
func withoutNodes(view *snapshot.View) *planner.Snapshot {
	typeOf, typeByRequest := make(map[*corev1.Pod]string, len(view.Running)), map[string]string{}
	for _, pod := range view.Running {
		instanceType := view.NodeLabels[pod.Spec.NodeName][corev1.LabelInstanceTypeStable]
		if typeOf[pod.Pod] = instanceType; picksOthersPool(pod.Pod) {
			key := requestKey(pod.Pod)
			typeByRequest[key] = max(typeByRequest[key], instanceType)
		}
	}
	in := snapshot.DemandInput(view.Cluster, view.Owners)
	in.Pods = slices.Clone(in.Pods)
	for i, pod := range in.Pods {
		if instanceType, runs := typeOf[pod]; runs {
			in.Pods[i] = onType(unbound(pod), instanceType)
		} else if pod.Spec.NodeName == "" && picksOthersPool(pod) && demand.Wanted(pod) {
			in.Pods[i] = onType(pod.DeepCopy(), typeByRequest[requestKey(pod)])
		}
	}
	s := view.Snapshot
	s.Demand = demand.Build(in)
	s.Residents, s.Running = s.Demand.Residents, nil
	return &s
}

// requestKey is the same for pods that ask for the same of the same nodes.
func requestKey(pod *corev1.Pod) string {
	requests := lo.MapValues(demand.Requests(pod), func(q resource.Quantity, _ corev1.ResourceName) string { return q.String() })
	return fmt.Sprint(pod.Spec.NodeSelector, lo.FromPtr(pod.Spec.Affinity).NodeAffinity, requests)
}

// unbound copies a pod as one that waits.
func unbound(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.NodeName, pod.Status.Phase, pod.Status.NominatedNodeName = "", corev1.PodPending, ""
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	return pod
}

// onType changes a pod that picks another's pool, to ask for the type that it, or a pod like it, got there. Weft cannot
// see what else that pool allows, and a cheaper type of another kind would be no fair comparison.
func onType(pod *corev1.Pod, instanceType string) *corev1.Pod {
	if instanceType == "" {
		return pod
	}
	for _, key := range othersKeys {
		if _, ok := pod.Spec.NodeSelector[key]; ok {
			delete(pod.Spec.NodeSelector, key)
			pod.Spec.NodeSelector[corev1.LabelInstanceTypeStable] = instanceType
		}
	}
	for _, r := range othersRequirements(pod) {
		r.Key, r.Values = corev1.LabelInstanceTypeStable, []string{instanceType}
	}
	return pod
}

func picksOthersPool(pod *corev1.Pod) bool {
	return slices.ContainsFunc(othersKeys, func(key string) bool { return lo.HasKey(pod.Spec.NodeSelector, key) }) || len(othersRequirements(pod)) > 0
}

// othersRequirements points to the parts of a pod's required node affinity that pick another's pool.
func othersRequirements(pod *corev1.Pod) (found []*corev1.NodeSelectorRequirement) {
	required := lo.FromPtr(lo.FromPtr(pod.Spec.Affinity).NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution
	for _, term := range lo.FromPtr(required).NodeSelectorTerms {
		for i, r := range term.MatchExpressions {
			if r.Operator == corev1.NodeSelectorOpIn && slices.Contains(othersKeys, r.Key) {
				found = append(found, &term.MatchExpressions[i])
			}
		}
	}
	return found
}
