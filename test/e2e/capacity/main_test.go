// Package capacity tests scarce capacity in the sandbox: reservations, spot, prices, ProvisioningRequests and DRA.
package capacity

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

var suite h.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// installCRDs adds the CRDs of Cluster Autoscaler and Karpenter, which then stay.
func installCRDs(env *h.Env) {
	_, err := envtest.InstallCRDs(env.Sandbox.Config, envtest.CRDInstallOptions{Paths: []string{"testdata"}, MaxTime: time.Minute})
	env.Must(err)
}

func defaultPool() *v1beta1.EFANodePool {
	return &v1beta1.EFANodePool{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
}

// allow limits a label of the default pool to some values, and waits until the controller knows.
func allow(env *h.Env, key string, values ...string) {
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) {
		pool.Requirements = append(pool.Requirements, v1beta1.Requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values})
	})
	env.Eventually(func() error {
		pool := defaultPool()
		env.Must(env.Get(pool))
		ready := meta.FindStatusCondition(pool.Status.Conditions, v1beta1.ConditionReady)
		return h.Is("the change has been seen", ready != nil && ready.ObservedGeneration == pool.Generation, true)
	})
}

// fleet counts the live instances by zone and by what pays for them, as in "b/cr-1:2 b/on-demand:1".
func fleet(env *h.Env) string {
	counts := map[string]int{}
	for _, instance := range env.LiveInstances() {
		counts[strings.TrimPrefix(instance.Zone, "us-east-1")+"/"+cmp.Or(instance.ReservationID, instance.CapacityType)]++
	}
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(counts), "map["), "]")
}

// labelled checks that there are count nodes with a label.
func labelled(env *h.Env, key, value string, count int) error {
	have := 0
	for _, node := range env.Nodes() {
		if node.Labels[key] == value {
			have++
		}
	}
	return h.Is(fmt.Sprintf("nodes with %s=%s", key, value), have, count)
}
