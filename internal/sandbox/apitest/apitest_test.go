package apitest_test

import (
	"testing"

	"k8s.io/client-go/discovery"

	"github.com/weft-efa/weft/internal/sandbox/apitest"
)

func TestServesTheGivenCRDs(t *testing.T) {
	client, err := discovery.NewDiscoveryClientForConfig(apitest.New(t, "../../../charts/weft/crds"))
	if err != nil {
		t.Fatal(err)
	}
	served, err := client.ServerResourcesForGroupVersion("weft.sh/v1beta1")
	if err != nil || len(served.APIResources) == 0 {
		t.Fatalf("weft.sh/v1beta1 serves %v, error %v", served, err)
	}
}
