// Package ipv6 tests an IPv6 cluster whose pools and classes all come from the chart's lists.
package ipv6

import (
	"errors"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/sandbox"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

var suite = h.Suite{Sandbox: sandbox.Options{IPFamily: "ipv6", ChartValues: []string{
	"defaultPool.enabled=false",
	"nodeClasses[0].name=al2023", "nodeClasses[0].spec.instanceProfile=sandbox-node",
	`nodeClasses[0].spec.subnetSelectorTerms[0].tags.weft\.sh/discovery=sandbox`,
	"nodeClasses[0].spec.securityGroupSelectorTerms[0].name=sandbox",
	"nodeClasses[1].name=bottlerocket", "nodeClasses[1].spec.instanceProfile=sandbox-node",
	`nodeClasses[1].spec.subnetSelectorTerms[0].tags.weft\.sh/discovery=sandbox`,
	"nodeClasses[1].spec.securityGroupSelectorTerms[0].name=sandbox",
	"nodeClasses[1].spec.amiFamily=Bottlerocket", "nodeClasses[1].spec.network.secondaryInterfaceType=EFA",
	"nodePools[0].name=elastic", "nodePools[0].spec.nodeClassRef.name=al2023",
	"nodePools[1].name=fixed", "nodePools[1].spec.nodeClassRef.name=bottlerocket", "nodePools[1].spec.replicas=2",
	"nodePools[1].spec.requirements[0].key=weft.sh/instance-family", "nodePools[1].spec.requirements[0].operator=In",
	"nodePools[1].spec.requirements[0].values[0]=p4d",
}}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

func TestChartsPoolsLaunchIPv6Nodes(t *testing.T) {
	env := suite.New(t, h.Options{})
	env.Create(h.Gang("train", 2, h.WholeNode), h.Gang("tune", 2, h.Needs("vpc.amazonaws.com/efa=4"), h.Selects(v1beta1.LabelPool, "fixed")))
	env.WaitForPods(4, corev1.PodRunning)

	for _, instance := range env.Cloud.Instances() {
		family := map[string]string{"elastic": "AL2023", "fixed": "Bottlerocket"}[instance.Tags[v1beta1.TagPool]]
		env.Must(errors.Join(h.Is("image", instance.Image.Family, family), h.Is("has an IPv6 address", instance.IPv6 != "", true),
			h.Is("metadata over IPv6", instance.MetadataOptions.HTTPProtocolIPv6, "enabled"), h.Is("EFAs", instance.EFAs, instance.Type.MaxEFAs)))
		if family == "AL2023" {
			env.Must(h.Is("the user data has the service range", strings.Contains(instance.UserData, env.Cloud.Cluster().ServiceCIDR), true))
		}
	}
	for _, pod := range env.Pods(h.App("train")) {
		env.Must(h.Is("pods on a p5", env.NodeOf(&pod).Status.Allocatable.Pods().Value(), 110))
	}
	env.Must(h.Is("instances", env.Bought(), 4))
}
