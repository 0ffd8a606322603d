// Package launchspec turns a planned launch into the EFALaunch that stores it. It is pure.
package launchspec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/node/launchtemplate"
	"github.com/weft-efa/weft/internal/node/userdata"
	"github.com/weft-efa/weft/internal/scheduling/booking"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/scheduling/snapshot"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/canonical"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// A launch's name becomes a label value, so its parts add up to no more than 63 characters.
const poolInName = 50

// Builder builds the EFALaunches of one plan.
type Builder struct {
	cluster string
	objects *state.Cluster
	// earlier has the names of the launches that each requester has had.
	earlier map[requester][]string
	groups  map[requester]string
	// taken has the names of launches, and of deleted ones whose instances live on. A new launch would take those for its own.
	taken map[string]bool
	// pods is by UID, and made on first use.
	pods map[types.UID]*corev1.Pod
	// devices has what each claim's node must show before it is ready.
	devices map[string]corev1.ResourceList
}

// requester is a gang, or the pool for launches that have none.
type requester struct{ gang, pool string }

func requesterOf(gang *v1beta1.GangReference, pool string) requester {
	if gang != nil {
		return requester{gang: gang.ID}
	}
	return requester{pool: pool}
}

// NewBuilder returns a builder for a plan that was made from the given objects.
func NewBuilder(cluster string, objects *state.Cluster) *Builder {
	b := &Builder{
		cluster: cluster, objects: objects, earlier: map[requester][]string{}, groups: map[requester]string{}, taken: map[string]bool{},
		devices: map[string]corev1.ResourceList{},
	}
	for _, managed := range objects.ManagedNodes {
		b.taken[managed.Claim.Spec.Launch], b.devices[managed.Claim.Name] = true, managed.Claim.Spec.Devices
	}
	for _, launch := range objects.Launches {
		b.taken[launch.Name] = true
		key := requesterOf(launch.Spec.Gang, launch.Spec.Pool)
		b.earlier[key] = append(b.earlier[key], launch.Name)
	}
	return b
}

// Draft is a launch that lacks only its template.
type Draft struct {
	// Inherited is the template of the gang's other nodes, if the launch is to have that and not its pool's present one.
	Inherited *launchtemplate.Template

	launch  *v1beta1.EFALaunch
	planned *planner.Launch
	cluster string
}

// Start names a launch and its placement group.
//
// The name follows from the requester, its pods and its earlier launches. Two controllers that both think that they lead,
// or one that plans again before it sees its own write, come to the same name, and only one of them can store it.
func (b *Builder) Start(planned *planner.Launch) *Draft {
	spec := v1beta1.EFALaunchSpec{
		Machine: machine(planned), Count: int32(len(planned.Nodes)), AllOrNothing: planned.AllOrNothing, SubnetID: planned.SubnetID,
		Nodes: runs(planned.Nodes),
	}
	if planned.Gang != nil {
		spec.Gang = planned.Gang.DeepCopy()
	}
	if planned.SpareOf != nil {
		spec.Spares, spec.Nodes[0].Devices = true, b.devices[planned.SpareOf.ID].DeepCopy()
	}
	key := requesterOf(spec.Gang, spec.Pool)
	identity := struct {
		Gang, Pool string
		Earlier    []string
		Pod        string
		Skipped    string
	}{Gang: key.gang, Pool: key.pool, Earlier: b.earlier[key]}
	for _, node := range planned.Nodes {
		for _, fill := range node.Fills {
			if len(fill.Pods) > 0 && (spec.PendingSince == nil || fill.Pods[0].Created.Before(spec.PendingSince.Time)) {
				spec.PendingSince, identity.Pod = new(metav1.NewTime(fill.Pods[0].Created)), string(fill.Pods[0].UID)
			}
		}
	}
	name, workload := "", b.workloadOf(&spec, types.UID(identity.Pod))
	for name == "" || b.taken[name] {
		identity.Skipped = name
		name = strings.TrimRight(lo.Substring(spec.Pool, 0, poolInName), ".-") + "-" + state.LaunchSuffix(workload, canonical.Digest(identity))
	}
	b.taken[name] = true
	b.earlier[key] = append(slices.Clone(identity.Earlier), name)

	if spec.NewPlacementGroup = planned.Group.New; spec.NewPlacementGroup {
		if b.groups[key] == "" {
			b.groups[key] = fmt.Sprintf("weft-%s-%s", b.cluster, name)
		}
		spec.PlacementGroup = b.groups[key]
	}
	draft := &Draft{planned: planned, cluster: b.cluster, launch: &v1beta1.EFALaunch{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1beta1.LabelPool: spec.Pool}},
		Spec:       spec,
	}}
	b.matchMates(draft)
	return draft
}

// workloadOf names the EFAWorkload of a launch's gang, or else of its oldest pod. It is empty if no pod waits on the launch.
func (b *Builder) workloadOf(spec *v1beta1.EFALaunchSpec, oldest types.UID) string {
	switch {
	case spec.Spares || spec.Gang == nil && oldest == "":
		return ""
	case spec.Gang != nil:
		return spec.Gang.ID
	case b.pods == nil:
		b.pods = lo.KeyBy(b.objects.Pods, func(pod *corev1.Pod) types.UID { return pod.UID })
	}
	if pod := b.pods[oldest]; pod != nil {
		return demand.LooseID(demand.LooseOwner(pod))
	}
	return ""
}

// TemplateInput is what the launch's template is made from, apart from the user's base template.
func (d *Draft) TemplateInput(cluster userdata.Cluster) launchtemplate.Input {
	spec, model := &d.launch.Spec, *d.planned.Model
	model.ImageID = spec.ImageID
	return launchtemplate.Input{
		Cluster: cluster, Class: d.planned.Pool.Options.Class, Pool: d.planned.Pool.EFANodePool, Model: &model,
		CapacityType: spec.CapacityType, ReservationID: spec.ReservationID, ReservationType: spec.ReservationType,
	}
}

// Finish completes the launch with its template.
func (d *Draft) Finish(template launchtemplate.Template) *v1beta1.EFALaunch {
	spec := &d.launch.Spec
	spec.LaunchTemplate, spec.LaunchTemplateData, spec.LaunchTemplateTags = template.Name, string(canonical.JSON(template.Data)), template.Tags
	defaults := map[string]string{"Name": d.cluster + "/" + d.launch.Name}
	spec.Tags = lo.Assign(defaults, template.Tags, map[string]string{
		v1beta1.TagPool: spec.Pool, v1beta1.TagLaunch: d.launch.Name, "kubernetes.io/cluster/" + d.cluster: "owned",
	})
	return d.launch
}

func machine(planned *planner.Launch) v1beta1.Machine {
	pool, model, offering := planned.Pool, planned.Model, planned.Offering
	m := v1beta1.Machine{
		Pool: pool.Name, NodeClass: pool.Options.Class.Name, ConfigHash: snapshot.ConfigHash(pool.EFANodePool, pool.Options.Class),
		InstanceType: model.Type.Name, EFAs: int32(model.EFAs), ImageID: model.ImageID,
		Zone: offering.Zone, CapacityType: offering.CapacityType, PlacementGroup: planned.Group.Name,
		Labels: planned.Labels, Taints: v1beta1.CoreTaints(pool.Spec.Taints), StartupTaints: v1beta1.CoreTaints(pool.Spec.StartupTaints),
		Capacity: model.Capacity, Allocatable: model.Allocatable,
	}
	if offering.Price > 0 {
		m.HourlyPrice = strconv.FormatFloat(offering.Price, 'f', -1, 64)
	}
	if reservation := offering.Reservation; reservation != nil {
		m.ReservationID, m.ReservationType, m.CapacityBlockID = reservation.ID, reservation.ReservationType, reservation.CapacityBlockID
	}
	return *m.DeepCopy()
}

// runs folds neighbours that were planned alike, which keeps a launch of a thousand nodes small.
func runs(nodes []planner.PlannedNode) []v1beta1.PlannedNodes {
	var folded []v1beta1.PlannedNodes
	for _, node := range nodes {
		run := v1beta1.PlannedNodes{Count: 1, BookingID: node.BookingID, Pods: planner.Pods(node.Fills), Devices: booking.Devices(node.Fills)}
		if n := len(folded) - 1; n >= 0 && folded[n].BookingID == run.BookingID && slices.Equal(folded[n].Pods, run.Pods) {
			folded[n].Count++
		} else {
			folded = append(folded, run)
		}
	}
	return folded
}
