package pods

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

// A simulated p5 offers 1943Gi of memory. With no overhead the model expects 2003Gi, and by default 1902Gi.

func TestNodeSmallerThanItsModelIsBoughtOnce(t *testing.T) {
	// The plugin is slow, so Weft sees the real figure well before a node is ready.
	env := suite.New(t, h.Options{Scenario: "devicePluginSeconds: 3", NoController: true, ControllerEnv: []string{"MEMORY_OVERHEAD=0.001"}})
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Disruption.IdleAfter = "0s" })
	tooLarge := h.Needs("memory=1980Gi")
	pod, job := h.Pod("loose", h.WholeNode, tooLarge), h.Gang("train", 2, h.WholeNode, tooLarge)
	env.Create(pod, job)
	env.WaitForPods(3, corev1.PodPending)
	startOnceAllWait(env)

	env.WaitForEvent(pod, "TooLarge", "asks for 1980Gi memory; the largest match, p5.48xlarge")
	env.WaitForEvent(job, "TooLarge")
	env.WaitUntilEmpty()
	bought := env.Bought()
	env.Must(h.Is(fmt.Sprintf("%d instances are at most one a pod", bought), bought <= 3, true))
	env.BuysNoMore(bought)
}

func TestPodThatOutgrowsItsNodeMovesToALargerType(t *testing.T) {
	env := suite.New(t, h.Options{ControllerEnv: []string{"MEMORY_OVERHEAD=0.001"}})
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) {
		pool.Disruption.IdleAfter = "0s"
		pool.Requirements = []v1beta1.Requirement{{Key: instanceType, Operator: corev1.NodeSelectorOpIn, Values: []string{"c6i.32xlarge", "m6i.32xlarge"}}}
	})
	// A simulated c6i.32xlarge offers 212Gi, where this model expects 219Gi.
	needs := h.Needs("vpc.amazonaws.com/efa=1", "memory=216Gi")
	env.Create(h.Pod("first", needs))
	env.WaitForPods(1, corev1.PodRunning)
	env.WaitForInstances(1)
	env.Create(h.Pod("second", needs))
	env.WaitForPods(2, corev1.PodRunning)
	var types []string
	for _, instance := range env.Cloud.Instances() {
		types = append(types, instance.Type.Name)
	}
	env.Must(h.Is("types bought", fmt.Sprint(types), "[c6i.32xlarge m6i.32xlarge m6i.32xlarge]"))
}

func TestNodeLargerThanItsModelServesLargerPods(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true})
	env.UpdateClass(func(class *v1beta1.EFANodeClassSpec) {
		class.Devices = corev1.ResourceList{v1beta1.ResourceNVIDIAGPU: resource.MustParse("32")}
	})
	env.StartController()
	everyEFA := h.Needs("vpc.amazonaws.com/efa=32")
	large := h.Pod("large", h.OnType(h.P5), everyEFA, h.Needs("memory=1930Gi", "hugepages-2Mi=21000Mi"))
	env.Create(large)
	env.WaitForEvent(large, "TooLarge")
	env.Create(h.Pod("small", h.OnType(h.P5), everyEFA))
	env.WaitForPods(2, corev1.PodRunning)

	t.Log("devices follow the class, whatever it said when those nodes were bought")
	env.UpdateClass(func(class *v1beta1.EFANodeClassSpec) { class.Devices = nil })
	greedy := h.Pod("greedy", h.WholeNode, h.Needs("nvidia.com/gpu=64"))
	env.Create(greedy)
	env.WaitForEvent(greedy, "TooLarge", "has 8")
	env.Must(h.Is("instances", env.Bought(), 2))
}
