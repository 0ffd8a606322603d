package selector

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// OfTerm lists a term's requirements.
func OfTerm(term corev1.NodeSelectorTerm) []corev1.NodeSelectorRequirement {
	return slices.Concat(term.MatchFields, term.MatchExpressions)
}

// OfNodeSelector lists the shape's node selector as requirements, by key.
func OfNodeSelector(shape *demand.Shape) []corev1.NodeSelectorRequirement {
	var out []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(shape.NodeSelector)) {
		out = append(out, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{shape.NodeSelector[key]}})
	}
	return out
}

// RequiredAffinity returns the shape's required node affinity, or nil.
func RequiredAffinity(shape *demand.Shape) *corev1.NodeSelector {
	if shape.Affinity == nil || shape.Affinity.NodeAffinity == nil {
		return nil
	}
	return shape.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// Requirements lists every requirement of the shape's selector and required node affinity, whatever its term.
func Requirements(shape *demand.Shape) []corev1.NodeSelectorRequirement {
	out := OfNodeSelector(shape)
	if required := RequiredAffinity(shape); required != nil {
		for _, term := range required.NodeSelectorTerms {
			out = append(out, OfTerm(term)...)
		}
	}
	return out
}

// Untolerated returns a taint that keeps the shape off a node, if there is one.
func Untolerated(shape *demand.Shape, taints []corev1.Taint) *corev1.Taint {
	for i := range taints {
		if taints[i].Effect != corev1.TaintEffectPreferNoSchedule && !Tolerates(shape, &taints[i]) {
			return &taints[i]
		}
	}
	return nil
}

// Tolerates reports whether the shape tolerates a taint.
func Tolerates(shape *demand.Shape, taint *corev1.Taint) bool {
	// The API server refuses Gt and Lt tolerations unless the cluster has them turned on.
	return schedulinghelpers.TolerationsTolerateTaint(klog.Logger{}, shape.Tolerations, taint, true)
}

// IsArchKey reports whether a label names the architecture.
func IsArchKey(key string) bool {
	return key == corev1.LabelArchStable || key == "beta.kubernetes.io/arch"
}

// NetworkLayerPrefix and a number make the label of a node's place in that layer of EC2's network.
const NetworkLayerPrefix = "topology.k8s.aws/network-node-layer-"

// IsZoneKey reports whether a label names the zone.
func IsZoneKey(key string) bool {
	switch key {
	case corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone, "topology.k8s.aws/zone-id", "topology.ebs.csi.aws.com/zone":
		return true
	}
	return false
}

// IsCapacityTypeKey reports whether a label names the capacity type.
func IsCapacityTypeKey(key string) bool {
	return key == v1beta1.LabelCapacityType || key == model.LabelKarpenterCapacityType
}
