package addons

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

func TestWaitForTheCloudControllerIsNotTimedAsDevices(t *testing.T) {
	env := start(t, "topologySeconds: 3600")
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts.Devices = "1s" })
	env.Create(h.Pod("train", h.WholeNode))
	env.Eventually(func() error {
		claims := env.Claims()
		return h.Is("the claim names the wait", len(claims) == 1 &&
			strings.Contains(condition.Get(claims[0].Status.Conditions, v1beta1.ConditionReady).Message, "cloud controller"), true)
	})
	env.Consistently(h.Quiet, func() error { return undisturbed(env, 1) })

	t.Log("it has a clock all the same")
	claim := &env.Claims()[0]
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts.Join = "1s" })
	env.WaitForEvent(claim, "NeverReady", "cloud controller", "spec.timeouts.join")
}

func TestGPUOperatorWithDiscoveryFromAnotherChart(t *testing.T) {
	env := start(t, "addons: [gpu-operator]")
	discovery := daemonSet("nvidia-node-feature-discovery-worker")
	env.Update(discovery, func() { discovery.Spec.Template.Spec.ServiceAccountName = "default" })
	env.Create(h.Pod("train", h.WholeNode))
	env.Must(undisturbed(env, 1, env.WaitForPods(1, corev1.PodRunning)...))
}
