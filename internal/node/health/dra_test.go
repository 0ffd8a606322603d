package health_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/node/health"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

func TestADRANodeIsReadyWhenItsSlicesShowEveryEFA(t *testing.T) {
	device := func(attribute resourcev1.QualifiedName, kind string) resourcev1.Device {
		return resourcev1.Device{Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{attribute: {StringValue: &kind}}}
	}
	efa, ena := device("dra.net/pciDevice", "Elastic Fabric Adapter (EFA)"), device("dra.net/pciDevice", "Elastic Network Adapter (ENA)")
	tainted := efa
	tainted.Taints = []resourcev1.DeviceTaint{{Key: "broken", Effect: resourcev1.DeviceTaintEffectNoSchedule}}
	slice := func(driver string, generation int64, devices ...resourcev1.Device) []*resourcev1.ResourceSlice {
		return []*resourcev1.ResourceSlice{{Spec: resourcev1.ResourceSliceSpec{
			Driver: driver, Pool: resourcev1.ResourcePool{Name: "n", Generation: generation}, Devices: devices,
		}}}
	}
	inherited := slice("dra.net", 1, efa, efa)
	inherited[0].OwnerReferences = []metav1.OwnerReference{{Kind: "Node", Name: "n", UID: "earlier"}}

	const none, half = "the node's ResourceSlices show 0 of 2 EFAs", "the node's ResourceSlices show 1 of 2 EFAs"
	for name, test := range map[string]struct {
		slices []*resourcev1.ResourceSlice
		want   string
	}{
		"all in one slice":        {slice("dra.net", 1, efa, ena, efa), ""},
		"spread over two":         {slices.Concat(slice("dra.net", 1, efa), slice("dra.net", 1, efa)), ""},
		"unqualified attribute":   {slice("dra.net", 1, efa, device("pciDevice", "Elastic Fabric Adapter (EFA)")), ""},
		"no slice":                {nil, none},
		"other interfaces":        {slice("dra.net", 1, efa, ena, resourcev1.Device{}), half},
		"another driver":          {slice("gpu.nvidia.com", 1, efa, efa), none},
		"an older generation":     {slices.Concat(slice("dra.net", 1, efa, efa), slice("dra.net", 2, efa)), half},
		"a tainted device":        {slice("dra.net", 1, efa, tainted), half + ", not counting 1 with a taint"},
		"an earlier node's slice": {inherited, none},
	} {
		t.Run(name, func(t *testing.T) {
			two := resource.MustParse("2")
			claim := &v1beta1.EFANodeClaim{}
			claim.Spec.EFAs, claim.Spec.Allocatable = 2, corev1.ResourceList{model.ResourceDRAEFA: two}
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", UID: "now"}, Status: corev1.NodeStatus{
				Allocatable: corev1.ResourceList{v1beta1.ResourceEFA: two},
				Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			}}
			if got, _ := (health.Table{}).CheckNew(&health.Evidence{Claim: claim, Node: node, Slices: test.slices}); got.Message != test.want || got.IsTrue() != (test.want == "") {
				t.Errorf("got %+v, want the message %q", got, test.want)
			}
		})
	}
}
