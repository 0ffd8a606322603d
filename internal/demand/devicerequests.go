package demand

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// deviceRequest is one request of a claim, with a count of at least one.
type deviceRequest struct {
	resourcev1.ExactDeviceRequest
	// name is REQUEST, or REQUEST/ALTERNATIVE.
	name string
}

func newDeviceRequest(name string, exact resourcev1.ExactDeviceRequest) deviceRequest {
	exact.Count = min(max(exact.Count, 1), AllDevices)
	return deviceRequest{ExactDeviceRequest: exact, name: name}
}

// requestOf settles a list of alternatives on the first that is for EFAs, or else on the first.
func requestOf(request *resourcev1.DeviceRequest) deviceRequest {
	if len(request.FirstAvailable) == 0 {
		return newDeviceRequest(request.Name, lo.FromPtr(request.Exactly))
	}
	return alternative(request, max(0, slices.IndexFunc(request.FirstAvailable, func(choice resourcev1.DeviceSubRequest) bool {
		return choice.DeviceClassName == model.ClassEFA
	})))
}

func alternative(request *resourcev1.DeviceRequest, i int) deviceRequest {
	choice := &request.FirstAvailable[i]
	return newDeviceRequest(request.Name+"/"+choice.Name, resourcev1.ExactDeviceRequest{
		DeviceClassName: choice.DeviceClassName, Selectors: choice.Selectors, AllocationMode: choice.AllocationMode, Count: choice.Count, Capacity: choice.Capacity,
	})
}

// fallbacks returns the alternatives that directly follow a request's first one for GPUs, and differ from it only in
// their selectors. Whichever the scheduler takes, the pod needs the same room.
func fallbacks(request *resourcev1.DeviceRequest, first *deviceRequest, constraints []resourcev1.DeviceConstraint) (alike []deviceRequest) {
	for i := 1; i < len(request.FirstAvailable) && first.DeviceClassName == model.ClassGPU; i++ {
		next := alternative(request, i)
		constrainsOne := slices.ContainsFunc(constraints, func(c resourcev1.DeviceConstraint) bool {
			return len(coveredBy(&c, []deviceRequest{*first, next})) == 1
		})
		if constrainsOne || next.DeviceClassName != first.DeviceClassName || next.Count != first.Count || next.all() != first.all() || next.Capacity != nil {
			break
		}
		alike = append(alike, next)
	}
	return alike
}

func (r *deviceRequest) all() bool { return r.AllocationMode == resourcev1.DeviceAllocationModeAll }

func (r *deviceRequest) resource() corev1.ResourceName { return model.ClassResource(r.DeviceClassName) }

// claimed is what a waiting pod's resource claims come to.
type claimed struct {
	counts map[corev1.ResourceName]int64
	all    []corev1.ResourceName
	// requirements keep the pod to the types on which its claims can be met, and note says why.
	requirements []corev1.NodeSelectorRequirement
	note         string
	// preferences put the types of a request's alternatives in their order.
	preferences []corev1.PreferredSchedulingTerm
}

// add counts a claim's devices, and says why no new node could be expected to meet it.
func (c *claimed) add(claim *resourcev1.DeviceClaim) (problem string) {
	requests := make([]deviceRequest, len(claim.Requests))
	for i := range claim.Requests {
		requests[i] = requestOf(&claim.Requests[i])
		r := &requests[i]
		if c.counts[r.resource()] += r.Count; r.all() {
			c.all = append(c.all, r.resource())
		}
		problem = cmp.Or(problem, c.addRequest(r, fallbacks(&claim.Requests[i], r, claim.Constraints)))
	}
	groups, unmet := alignedGroups(requests, claim.Constraints)
	for _, group := range groups {
		c.counts[group.Resource()]++
	}
	return cmp.Or(problem, unmet, c.limitSize(requests))
}

func (c *claimed) addRequest(r *deviceRequest, fallbacks []deviceRequest) (problem string) {
	switch {
	case r.DeviceClassName == "":
		return "has a request with no device class; put deviceClassName under exactly"
	case r.DeviceClassName == model.ClassGPU && r.Capacity != nil && len(r.Capacity.Requests) > 0:
		return "asks for a share of a GPU's capacity, and Weft plans only whole GPUs; remove capacity, or select by memory"
	}
	families, unmatched, problem := selectedFamilies(r)
	// The scheduler tries no further alternative once a selector has failed to run.
	for i := 0; i < len(fallbacks) && problem == ""; i++ {
		more, none, unknown := selectedFamilies(&fallbacks[i])
		if unknown != "" {
			problem = lo.Ternary(unmatched != "", unknown, "")
			break
		}
		switch {
		case none != "":
		case unmatched != "":
			families, unmatched = more, ""
		case families != nil:
			// The families of an earlier alternative are in more of these terms, and so weigh more.
			c.preferences = append(c.preferences, corev1.PreferredSchedulingTerm{Weight: 1, Preference: corev1.NodeSelectorTerm{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: v1beta1.LabelInstanceFamily, Operator: corev1.NodeSelectorOpIn, Values: families}},
			}})
			families = lo.Ternary(more == nil, nil, lo.Union(families, more))
		}
	}
	if families != nil {
		c.require(v1beta1.LabelInstanceFamily, corev1.NodeSelectorOpIn, families,
			"its resource claims select GPUs that only these families have: "+strings.Join(families, ", "))
	}
	return cmp.Or(problem, unmatched)
}

func (c *claimed) require(key string, operator corev1.NodeSelectorOperator, values []string, why string) {
	if !strings.Contains(c.note+"; ", why+"; ") {
		c.requirements = append(c.requirements, corev1.NodeSelectorRequirement{Key: key, Operator: operator, Values: values})
		c.note = strings.TrimPrefix(c.note+"; "+why, "; ")
	}
}

// limitSize applies Kubernetes' limit on the devices of one claim, which the 8 GPUs and 32 EFAs of a p5 exceed.
func (c *claimed) limitSize(requests []deviceRequest) (problem string) {
	const most, mostGPUs = resourcev1.AllocationResultsMaxSize, 8
	var others int64
	allEFAs := false
	for i := range requests {
		switch r := &requests[i]; {
		case r.all() && r.DeviceClassName == model.ClassEFA:
			allEFAs = true
		case r.all() && r.DeviceClassName == model.ClassGPU:
			others += mostGPUs
		default:
			others += r.Count
		}
	}
	advice := fmt.Sprintf("Kubernetes allocates at most %d to one claim; divide them between several claims", most)
	if others > most {
		return fmt.Sprintf("asks for %d devices, and %s", others, advice)
	}
	if allEFAs && others > 0 {
		c.require(v1beta1.LabelEFACount, corev1.NodeSelectorOpLt, []string{strconv.FormatInt(most-others+1, 10)},
			fmt.Sprintf("one of its resource claims asks for all EFAs beside %d other devices, and %s", others, advice))
	}
	return ""
}

// alignedGroups returns the groups of two or more devices that a claim's constraints put on one PCIe root, and a
// constraint that Weft cannot plan for.
func alignedGroups(requests []deviceRequest, constraints []resourcev1.DeviceConstraint) (groups []model.Aligned, problem string) {
	// Constraints that share a request join their groups. Each request has the number of its group, from 1.
	groupOf := make([]int, len(requests))
	for n, constraint := range constraints {
		covered := coveredBy(&constraint, requests)
		aligns, unmet := checkConstraint(&constraint, lo.Map(covered, func(i, _ int) deviceRequest { return requests[i] }))
		if problem = cmp.Or(problem, unmet); !aligns {
			continue
		}
		for _, i := range covered {
			if groupOf[i] != 0 {
				groupOf = lo.ReplaceAll(groupOf, groupOf[i], n+1)
			}
			groupOf[i] = n + 1
		}
	}
	groups = make([]model.Aligned, len(constraints)+1)
	for i, n := range groupOf {
		if requests[i].DeviceClassName == model.ClassGPU {
			groups[n].GPUs += requests[i].Count
		} else {
			groups[n].EFAs += requests[i].Count
		}
	}
	return slices.DeleteFunc(groups[1:], func(group model.Aligned) bool { return group.GPUs+group.EFAs < 2 }), problem
}

// coveredBy returns the indices of the requests that a constraint applies to.
func coveredBy(constraint *resourcev1.DeviceConstraint, requests []deviceRequest) (covered []int) {
	for i := range requests {
		parent, _, _ := strings.Cut(requests[i].name, "/")
		if len(constraint.Requests) == 0 || slices.Contains(constraint.Requests, parent) || slices.Contains(constraint.Requests, requests[i].name) {
			covered = append(covered, i)
		}
	}
	return covered
}

// sameOnEveryGPU are the attributes in which a node's GPUs never differ.
var sameOnEveryGPU = []string{"type", "productName", "brand", "architecture", "cudaComputeCapability", "driverVersion", "cudaDriverVersion"}

// checkConstraint reports whether a constraint aligns GPUs and EFAs by PCIe root, or else why it cannot be planned for.
// One on a declared class is taken on trust, as its count is.
func checkConstraint(constraint *resourcev1.DeviceConstraint, covered []deviceRequest) (aligns bool, problem string) {
	of := func(class string) int {
		return lo.CountBy(covered, func(r deviceRequest) bool { return r.DeviceClassName == class })
	}
	attribute := string(lo.FromPtr(constraint.MatchAttribute))
	gpuAttribute, _ := strings.CutPrefix(attribute, model.DriverGPU+"/")
	switch {
	case len(covered) == 0, slices.ContainsFunc(covered, func(r deviceRequest) bool { return !model.BuiltInClass(r.DeviceClassName) }):
		return false, ""
	case of(model.ClassGPU) == len(covered) && slices.Contains(sameOnEveryGPU, gpuAttribute):
		return false, ""
	case attribute != model.AttributePCIeRoot:
		return false, fmt.Sprintf("has a constraint on %s, whose outcome Weft cannot predict for a new node; use matchAttribute: %s, or remove it",
			cmp.Or(attribute, "distinct values of "+string(lo.FromPtr(constraint.DistinctAttribute))), model.AttributePCIeRoot)
	case of(model.ClassChannel) > 0:
		return false, "aligns a ComputeDomain's channel, which has no PCIe root; leave it out of the constraint's requests"
	case slices.ContainsFunc(covered, func(r deviceRequest) bool { return r.all() }):
		return false, "has allocationMode All under a constraint on the PCIe root, which the scheduler takes to mean every such device of the node, " +
			"and cannot allocate where there are several roots; give a count, such as 4 EFAs for each GPU of a p5.48xlarge"
	}
	return true, ""
}
