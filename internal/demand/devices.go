package demand

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/weft-efa/weft/internal/node/model"
)

// EFADeviceClass is the DRA device class of EFAs.
const EFADeviceClass = model.ClassEFA

// Devices are the objects through which pods ask for devices by DRA, and nodes offer them.
type Devices struct {
	Claims    []*resourcev1.ResourceClaim
	Templates []*resourcev1.ResourceClaimTemplate
	Slices    []*resourcev1.ResourceSlice
}

// deviceClaims reads pods' resource claims.
type deviceClaims struct {
	claims    index[*resourcev1.ResourceClaim]
	templates index[*resourcev1.ResourceClaimTemplate]
	// users counts the waiting pods that name each claim.
	users map[types.NamespacedName]int
}

func newDeviceClaims(d Devices) *deviceClaims {
	c := &deviceClaims{users: map[types.NamespacedName]int{}}
	c.claims.objects, c.templates.objects = d.Claims, d.Templates
	return c
}

// ours reports whether a pod is Weft's to serve.
func (d *deviceClaims) ours(pod *corev1.Pod) bool {
	return asksForEFA(pod) || selectsPool(pod) || slices.ContainsFunc(pod.Spec.ResourceClaims, func(ref corev1.PodResourceClaim) bool {
		spec, _, _ := d.find(pod, ref)
		return spec != nil && slices.ContainsFunc(spec.Requests, func(r resourcev1.DeviceRequest) bool { return requestOf(&r).DeviceClassName == model.ClassEFA })
	})
}

func (d *deviceClaims) addUsers(pod *corev1.Pod, count int) {
	for _, ref := range pod.Spec.ResourceClaims {
		if ref.ResourceClaimName != nil {
			d.users[types.NamespacedName{Namespace: pod.Namespace, Name: *ref.ResourceClaimName}] += count
		}
	}
}

// constrain adds a pod's resource claims to its shape, as requests and node affinity.
func (d *deviceClaims) constrain(shape *Shape, pod *corev1.Pod) {
	if len(pod.Spec.ResourceClaims) == 0 {
		return
	}
	total := claimed{counts: map[corev1.ResourceName]int64{}}
	for _, ref := range pod.Spec.ResourceClaims {
		spec, _, problem := d.find(pod, ref)
		if spec != nil {
			problem = cmp.Or(total.add(spec), problem)
		}
		if problem != "" && shape.Problem == "" {
			shape.Problem = fmt.Sprintf("its resource claim %s %s", ref.Name, problem)
		}
	}
	shape.Requests = lo.Assign(shape.Requests)
	for name, count := range total.counts {
		shape.Requests[name] = *resource.NewQuantity(count+new(shape.Requests[name]).Value(), resource.DecimalSI)
	}
	slices.Sort(total.all)
	shape.ClaimsAll = slices.Compact(total.all)
	shape.Affinity, shape.ClaimNote = total.addTo(shape.Affinity), total.note
}

// addTo returns a copy of an affinity that also has the preferences, and the requirements in every term.
func (c *claimed) addTo(affinity *corev1.Affinity) *corev1.Affinity {
	requirements := c.requirements
	if len(requirements)+len(c.preferences) == 0 {
		return affinity
	}
	affinity = cmp.Or(affinity.DeepCopy(), &corev1.Affinity{})
	affinity.NodeAffinity = cmp.Or(affinity.NodeAffinity, &corev1.NodeAffinity{})
	preferred := &affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	*preferred = append(*preferred, c.preferences...)
	if len(requirements) == 0 {
		return affinity
	}
	required := &affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if *required == nil {
		*required = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirements}}}
		return affinity
	}
	for i := range (*required).NodeSelectorTerms {
		// An empty term matches no node, and must stay so.
		if term := &(*required).NodeSelectorTerms[i]; len(term.MatchExpressions)+len(term.MatchFields) > 0 {
			term.MatchExpressions = append(term.MatchExpressions, requirements...)
		}
	}
	return affinity
}

// find returns what one of a pod's claims asks for, and the claim itself if that exists yet.
func (d *deviceClaims) find(pod *corev1.Pod, ref corev1.PodResourceClaim) (spec *resourcev1.DeviceClaim, claim *resourcev1.ResourceClaim, problem string) {
	if ref.ResourceClaimName != nil {
		name := *ref.ResourceClaimName
		switch claim = d.claims.get(pod.Namespace, name); {
		case claim == nil:
			return nil, nil, fmt.Sprintf("names the ResourceClaim %s, which does not exist; create it", name)
		case claim.Status.Allocation != nil:
			problem = "is already allocated on another node; use a ResourceClaimTemplate"
		case d.users[types.NamespacedName{Namespace: pod.Namespace, Name: name}] > 1:
			problem = "is shared with other pods, which Weft cannot plan for; use a ResourceClaimTemplate"
		}
		return &claim.Spec.Devices, claim, problem
	}
	// The claim that was made for the pod outlives its template.
	for _, status := range pod.Status.ResourceClaimStatuses {
		if status.Name == ref.Name && status.ResourceClaimName != nil {
			if claim := d.claims.get(pod.Namespace, *status.ResourceClaimName); claim != nil {
				return &claim.Spec.Devices, claim, ""
			}
		}
	}
	if ref.ResourceClaimTemplateName == nil {
		return nil, nil, "names neither a claim nor a template"
	}
	if template := d.templates.get(pod.Namespace, *ref.ResourceClaimTemplateName); template != nil {
		return &template.Spec.Spec.Devices, nil, ""
	}
	return nil, nil, fmt.Sprintf("names the ResourceClaimTemplate %s, which does not exist; create it", *ref.ResourceClaimTemplateName)
}
