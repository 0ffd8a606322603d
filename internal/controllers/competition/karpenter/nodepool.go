// Package karpenter recognizes other autoscalers that would also buy nodes for EFA pods. It is pure.
package karpenter

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// Fix says how to keep a NodePool from competing.
const Fix = `set spec.limits["vpc.amazonaws.com/efa"] to 0 in the NodePool, or have every EFA pod select the label weft.sh/pool, as the chart's markPods does`

// NodePoolKind is Karpenter's NodePool.
func NodePoolKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "karpenter.sh", Version: "v1", Kind: "NodePool"}
}

// Competes reports whether a Karpenter NodePool could launch a node for a pod that requests EFA. Its taints and
// requirements are no defence: a pod may tolerate the first, and nearly every family has a type with an EFA.
func Competes(nodePool *unstructured.Unstructured) bool {
	// A static NodePool keeps its count, whatever pods wait.
	replicas, _, _ := unstructured.NestedFieldNoCopy(nodePool.Object, "spec", "replicas")
	if replicas != nil || nodePool.GetDeletionTimestamp() != nil {
		return false
	}
	// Every EFA node has some of each of these.
	needed := []corev1.ResourceName{v1beta1.ResourceEFA, corev1.ResourceCPU, corev1.ResourceMemory, "nodes"}
	return !slices.ContainsFunc(needed, func(name corev1.ResourceName) bool {
		limit, _, _ := unstructured.NestedFieldNoCopy(nodePool.Object, "spec", "limits", string(name))
		quantity, err := resource.ParseQuantity(fmt.Sprint(limit))
		return err == nil && quantity.IsZero()
	})
}
