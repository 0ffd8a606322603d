package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/controllers/competition/karpenter"
	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

func (s *setup) checkAutoscalers(ctx context.Context) []check {
	return findingsOr(slices.Concat(s.karpenter(ctx), s.clusterAutoscaler(ctx)), newCheck("autoscalers", "").pass("no other would act on EFA pods"))
}

func (s *setup) karpenter(ctx context.Context) []check {
	list, kind := &unstructured.UnstructuredList{}, karpenter.NodePoolKind()
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	nodePools, err := kube.List[*unstructured.Unstructured](ctx, s.Client, list)
	if err != nil && !meta.IsNoMatchError(err) {
		return []check{newCheck("autoscalers", "").skip(err.Error(), "run weft doctor as a user who may list Karpenter's NodePools")}
	}
	// Where every EFA pod names its pool, the user has chosen the other way to keep Karpenter off.
	status := failed
	efaPods := lo.Filter(s.objects.Pods, func(pod *corev1.Pod, _ int) bool { return lo.HasKey(demand.Requests(pod), v1beta1.ResourceEFA) })
	if (len(efaPods) > 0 || s.marksPods(ctx)) && lo.EveryBy(efaPods, func(pod *corev1.Pod) bool {
		return demand.Wanted(&corev1.Pod{Spec: corev1.PodSpec{NodeSelector: pod.Spec.NodeSelector, Affinity: pod.Spec.Affinity}})
	}) {
		status = warning
	}
	return lo.FilterMap(nodePools, func(nodePool *unstructured.Unstructured, _ int) (check, bool) {
		return newCheck("autoscalers", "NodePool/"+nodePool.GetName()).with(status,
			"Karpenter would also buy nodes for an EFA pod that does not select weft.sh/pool", karpenter.Fix), karpenter.Competes(nodePool)
	})
}

// marksPods reports whether the chart's admission policy can be seen to be installed.
func (s *setup) marksPods(ctx context.Context) bool {
	mapping, err := s.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingAdmissionPolicyBinding"})
	if err != nil {
		return false
	}
	bindings := &metav1.PartialObjectMetadataList{}
	bindings.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(mapping.GroupVersionKind.Kind + "List"))
	return s.Client.List(ctx, bindings, client.MatchingLabels{"app.kubernetes.io/name": "weft"}) == nil && len(bindings.Items) > 0
}

// clusterAutoscaler only warns, since which groups it scales cannot be seen from the cluster.
func (s *setup) clusterAutoscaler(ctx context.Context) []check {
	deployments, err := kube.List[*appsv1.Deployment](ctx, s.Client, &appsv1.DeploymentList{})
	if err != nil {
		return []check{newCheck("autoscalers", "").skip(err.Error(), "run weft doctor as a user who may list Deployments")}
	}
	return lo.FilterMap(deployments, func(d *appsv1.Deployment, _ int) (check, bool) {
		runs := lo.FromPtr(d.Spec.Replicas) > 0 &&
			slices.ContainsFunc(d.Spec.Template.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, "cluster-autoscaler") })
		return newCheck("autoscalers", "Deployment/"+d.Namespace+"/"+d.Name).warn(
			"Cluster Autoscaler would also buy nodes for EFA pods, if one of its node groups has EFAs",
			"take such groups out of its discovery, or have every EFA pod select the label weft.sh/pool"), runs
	})
}
