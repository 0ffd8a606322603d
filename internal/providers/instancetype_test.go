package providers_test

import (
	"context"
	"testing"

	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/providers"
	"github.com/weft-efa/weft/internal/providers/awsapi"
	"github.com/weft-efa/weft/internal/providers/awstest"
	"github.com/weft-efa/weft/internal/sandbox/awssim"
	"github.com/weft-efa/weft/internal/sandbox/scenario"
)

func TestTypesFromEC2MatchTheEmbeddedOnes(t *testing.T) {
	a := awstest.New(t, scenario.Scenario{Faults: []scenario.Fault{{Action: "DescribeInstanceTypes", Error: "UnauthorizedOperation", Times: 1}}})
	if _, err := a.InstanceTypes.List(t.Context()); err == nil {
		t.Fatal("got no error with nothing cached")
	}
	first := must(a.InstanceTypes.List(t.Context()))
	equal(t, "types", first, catalog.Embedded())
	calls := len(a.Calls("DescribeInstanceTypes"))
	if again := must(a.InstanceTypes.List(t.Context())); &again[0] != &first[0] || len(a.Calls("DescribeInstanceTypes")) != calls {
		t.Error("a second List called EC2, or returned another slice")
	}
}

func TestPrices(t *testing.T) {
	for name, test := range map[string]struct {
		isolated bool
		faults   []scenario.Fault
		price    float64
		source   string
	}{
		"live":     {price: 40, source: "pricing-api"},
		"isolated": {isolated: true, price: 55.04, source: "embedded"},
		"denied":   {faults: []scenario.Fault{{Action: "GetProducts", Error: "AccessDeniedException"}}, price: 55.04, source: "embedded"},
	} {
		t.Run(name, func(t *testing.T) {
			a := awstest.New(t, scenario.Scenario{
				InterfaceTypes: true, Faults: test.faults,
				Offerings: []scenario.Offering{{InstanceType: p5, USDPerHour: 40, SpotUSDPerHour: 20}},
			})
			a.Restart(awsapi.Options{}, providers.Options{IsolatedVPC: test.isolated})
			find := func(name string) *catalog.InstanceType {
				found, _ := lo.Find(must(a.InstanceTypes.List(t.Context())), func(it *catalog.InstanceType) bool { return it.Name == name })
				return found
			}
			before := find(p5)
			ctx, stop := context.WithCancel(t.Context())
			stopped := make(chan error)
			go func() { stopped <- a.InstanceTypes.Start(ctx) }()
			awstest.Eventually(t, "prices are read", func() bool {
				return find(p5).Price == test.price && find(p5).SpotPrices[zone] == 20 && (len(a.Calls("GetProducts")) == 0) == test.isolated
			})
			stop()
			check(t, <-stopped)
			equal(t, "the price in an earlier list", before.Price, 55.04)
			equal(t, "an unknown price", find("trn2.48xlarge").Price, 0)
			equal(t, "what card 0 of p6-b300 takes", find("p6-b300.48xlarge").Cards[0].InterfaceTypes, []string{"interface"})
			for _, source := range []string{"pricing-api", "embedded"} {
				equal(t, "has an age: "+source, metric(a, "weft_price_age_seconds", source) != 0, source == test.source)
			}
		})
	}
}

func TestCluster(t *testing.T) {
	a := awstest.NewWithCluster(t, scenario.Scenario{}, awssim.Cluster{IPFamily: "ipv6", ServiceCIDR: "fd00::/108", Version: "1.35"})
	a.Restart(awsapi.Options{}, providers.Options{ClusterEndpoint: "https://private.example"})
	must(a.Cluster.Get(t.Context()))
	got := must(a.Cluster.Get(t.Context()))
	equal(t, "cluster", []string{got.Endpoint, got.ServiceCIDR, got.Version, got.CertificateAuthority},
		[]string{"https://private.example", "fd00::/108", "1.35", a.Cloud.Cluster().CertificateAuthority})
	equal(t, "IPv6", got.IPv6, true)
	equal(t, "calls", len(a.Calls("DescribeCluster")), 1)
}
